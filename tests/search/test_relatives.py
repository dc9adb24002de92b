"""What a search finds."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import fragindex
from fragindex.readers.superposed import write_superposed

TRYPSINS = {"1gbt_A", "4zhl_U", "1A0J_A_A", "1AU8_A_A", "1DAN_H_H", "1DSU_A_A", "1EAI_A_A", "1FIW_A_A"}


@pytest.fixture(scope="module")
def chains(example_index):
    return {chain.name: chain for chain in example_index.chains()}


def hits(index, query, **options):
    return list(index.search(query, store=False, **options))


def fused(name, *pieces):
    backbones, edge = [], 0
    for piece in pieces:
        backbones.append(piece.backbone - piece.ca.mean(0) + np.float32([edge + 22, 0, 0]))
        edge = backbones[-1][:, 1, 0].max()
    return fragindex.Chain(name, "".join(piece.sequence for piece in pieces), np.concatenate(backbones), chain="A")


def mutated(chain, name, rng, share=0.1):
    letters = np.where(rng.random(len(chain)) < share, rng.choice(list("ADEKLSV"), len(chain)), list(chain.sequence))
    return replace(chain, name=name, sequence="".join(letters), backbone=shaken(chain, rng))


def shaken(chain, rng):
    return (chain.backbone + rng.normal(0, 0.05, chain.backbone.shape)).astype(np.float32)


def indexed(folder, chains):
    (folder / "files").mkdir(parents=True)
    for chain in chains:
        write_superposed(replace(chain, chain="A"), None, np.eye(3, 4), folder / "files" / f"{chain.name}.pdb")
    index = fragindex.Index(folder / "index")
    index.add(folder / "files", threads=1)
    return index


@pytest.mark.parametrize("options", [{}, {"mode": "structure"}, {"prefilter": "stc"}, {"prefilter": "none"}])
def test_relatives_are_significant_and_others_are_not(example_index, options):
    found = hits(example_index, "1gbt_A", evalue=0.001, **options)
    assert found[0].target == "1gbt_A"
    assert {hit.target for hit in found} == TRYPSINS


def test_every_chain_is_its_own_best_hit(example_index):
    best = [hit for hit in hits(example_index, example_index.chains("length > 25")) if hit.rank == hit.range == 1]
    assert len(best) > 35
    assert all(hit.query == hit.target and hit.fident == 1 for hit in best)


def test_structure_mode_ignores_amino_acids(example_index, chains):
    glycines = replace(chains["d1cih__"], sequence="G" * len(chains["d1cih__"]))
    real, designed = (hits(example_index, query, mode="structure") for query in (chains["d1cih__"], glycines))
    assert [(h.target, h.evalue, h.cigar) for h in real] == [(h.target, h.evalue, h.cigar) for h in designed]
    assert hits(example_index, glycines)[0].bits < hits(example_index, "d1cih__")[0].bits


def test_hits_depend_on_neither_threads_nor_the_batch(example_index):
    together = hits(example_index, example_index.chains(), threads=3)
    for name in ("1gbt_A", "1ard_D", "7cfn_R"):
        for threads in (1, 2):
            assert hits(example_index, name, threads=threads) == [hit for hit in together if hit.query == name]


def test_a_stricter_cut_off_gives_a_subset(example_index):
    assert hits(example_index, "6wqa_A", evalue=0.1) == [h for h in hits(example_index, "6wqa_A") if h.evalue <= 0.1]


@pytest.mark.parametrize("names", ["d1cih__ d1lfma_ 1gbt_A", "d1m60a_ d2pcbb_ 1DSU_A_A", "d1kyow_ d1cih__ 1AU8_A_A"])
def test_every_repeat_and_every_separate_domain_has_its_own_range(chains, tmp_path, names):
    heme, other, protease = (chains[name] for name in names.split())
    index = indexed(tmp_path, [fused("long", other, chains["4zhl_U"], chains["4cup_A"], other, other)])
    starts = np.cumsum([1, len(other), len(chains["4zhl_U"]), len(chains["4cup_A"]), len(other)])
    found = hits(index, fused("query", protease, chains["1a7g_E"], heme), evalue=1e-4)
    assert sorted(hit.tstart for hit in found) == pytest.approx(starts[[0, 1, 3, 4]], abs=8)
    assert all(hit.tend - hit.tstart < len(chains["4zhl_U"]) + 8 for hit in found)


@pytest.mark.parametrize("seed", range(3))
def test_no_domain_is_lost_when_two_long_chains_hold_them_in_another_order(chains, seed):
    names = [
        "1gbt_A",
        "d1cih__",
        "1ldm_A_A",
        "4cup_A",
        "1a7g_E",
        "1a8o_A",
        "2xhe_B",
        "6wqa_A",
        "7cfn_B",
        "7cfn_N",
        "7cfn_A",
        "1lcd_A",
    ]
    pieces = [chains[name] for name in np.random.default_rng(seed).permutation(names)]
    ranges = fragindex.align(fused("query", *pieces), fused("target", *pieces[::-1])).ranges
    for piece, end in zip(pieces, np.cumsum([len(piece) for piece in pieces]), strict=True):
        own = [hit for hit in ranges if hit.fident > 0.6 and hit.qend - hit.qstart < len(piece) + 60]
        assert max(min(hit.qend, end) - max(hit.qstart - 1, end - len(piece)) for hit in own) > 0.9 * len(piece)


def test_a_hinge_does_not_cost_a_relative_its_rank(chains, tmp_path):
    def pair(name, first, second, turn):
        backbone = Rotation.from_rotvec([0, turn, 0]).apply(chains[second].backbone.reshape(-1, 3)).reshape(-1, 3, 3)
        return fused(name, chains[first], replace(chains[second], backbone=backbone.astype(np.float32)))

    targets = [
        pair("bent", "1gbt_A", "d1cih__", 1.5),
        pair("remote", "1DSU_A_A", "d1m60a_", 0),
        replace(chains["1gbt_A"], name="half"),
    ]
    found = hits(indexed(tmp_path, targets), pair("query", "1gbt_A", "d1cih__", 0))
    assert (found[0].target, found[0].cigar) == ("bent_A", f"{found[0].qlen}M")


def test_the_prefilter_widens_past_a_crowd_of_near_copies(chains, tmp_path, monkeypatch):
    rng, finger = np.random.default_rng(0), chains["1ard_D"]
    crowd = [mutated(finger, f"copy{n}", rng) for n in range(150)]
    pieces = [c.take(np.arange(n, n + 40), f"{c.name}{n}") for c in chains.values() for n in range(0, len(c) - 40, 12)]
    index = indexed(tmp_path, [*crowd, *pieces, replace(chains["1sp1_L"], name="remote")])
    monkeypatch.setattr("fragindex.search.screening.KEYS", 10)
    found = {hit.target for hit in hits(index, finger, evalue=1)}
    assert found >= {"remote_A", *(f"{chain.name}_A" for chain in crowd)}


def test_copies_of_a_sequence_do_not_raise_e_values(chains, tmp_path):
    rng, small = np.random.default_rng(0), [chain for chain in chains.values() if len(chain) < 110]
    copies = [
        replace(chain, name=f"{chain.name}-{n}", backbone=shaken(chain, rng)) for chain in small for n in range(5)
    ]
    once, often = indexed(tmp_path / "once", small), indexed(tmp_path / "often", small + copies)
    evalues = {hit.target: hit.evalue for hit in hits(often, chains["1ard_D"])}
    assert all(evalues[hit.target] == hit.evalue for hit in hits(once, chains["1ard_D"]))


def test_clustered_keys_find_what_exact_ones_do(chains, tmp_path, monkeypatch):
    pieces = [c.take(np.arange(n, n + 60), f"{c.name}{n}") for c in chains.values() for n in range(0, len(c) - 60, 9)]
    index, query = indexed(tmp_path, pieces), chains["1gbt_A"].take(np.arange(20, 80), "query")
    monkeypatch.setattr("fragindex.search.screening.KEYS", 10)
    exact = hits(index, query, evalue=0.001, prefilter="none")
    for name, value in {"EXACT_KEYS": 10, "CLUSTER": 16}.items():
        monkeypatch.setattr(f"fragindex.search.prefilter.{name}", value)
    clustered = hits(fragindex.Index(index.layout.folder), query, evalue=0.001)
    assert list(index.layout.cache.glob("*/*-clusters/keys.faiss"))
    assert len(exact) > 15
    assert len({h.target for h in clustered} & {h.target for h in exact}) >= 0.9 * len(exact)


@pytest.fixture(scope="module")
def real(entries, tmp_path_factory):
    index = fragindex.Index(tmp_path_factory.mktemp("entries") / "index")
    assert index.add(entries, threads=1).skipped == 1  # the entry that is RNA alone
    return index


@pytest.mark.parametrize(("query", "target"), [("1tim", "8tim_A"), ("1gbt", "4zhl_U"), ("1lzh", "1aki_A")])
def test_real_entries_find_their_relatives(real, query, target):
    assert target in {hit.target for hit in hits(real, query, evalue=1e-6)}


def test_a_light_chain_finds_each_domain_of_a_heavy_chain(real):
    found = [hit for hit in hits(real, "1ncb_L", evalue=1e-3) if hit.target == "1igy_B"]
    for first, last in ((1, 114), (115, 216), (226, 330), (331, 434)):
        assert any(min(hit.tend, last) - max(hit.tstart, first) > 80 for hit in found)


def test_unsure_stretches_of_a_prediction_find_nothing(real):
    (chain,) = real.chains("name = 'AF-P05067-F1'")
    found = hits(real, chain)
    assert found[0].fident == 1
    assert all(chain.plddt[hit.qstart - 1 : hit.qend].mean() > 55 for hit in found if hit.target != chain.name)
    with pytest.raises(fragindex.InputError, match="pLDDT"):
        hits(real, "AF-P05067-F1:215-280")


def test_a_search_with_compiled_kernels_does_not_wait_for_scipy(example_index):
    """A numpy function in a kernel can make numba import it, which takes as long as the rest of the start."""
    search = f"fragindex.Index({str(example_index.layout.folder)!r}).search('1gbt_A', store=False)"
    command = [sys.executable, "-c", f"import sys, fragindex; {search}; print('scipy.linalg' in sys.modules)"]
    hits(example_index, "1gbt_A")
    assert subprocess.run(command, capture_output=True, text=True).stdout == "False\n"
