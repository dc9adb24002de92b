import shutil

import numpy as np
import pytest

import fragindex
from fragindex.errors import InputError
from fragindex.models.loading import model_digest
from fragindex.training import corpus
from fragindex.training.description import describe_model
from fragindex.training.judging import draw_trials
from fragindex.training.relatives import Relatives
from fragindex.training.trainer import train
from fragindex.work import silent

QUICK = {"k": 5, "classes": 40, "starts": 1, "clusters": 15}


@pytest.fixture(scope="module")
def chains(examples):
    return corpus.read_corpus([examples], 5, 0, silent).chains


@pytest.fixture(scope="module")
def trained(chains, tmp_path_factory):
    return train(tmp_path_factory.mktemp("trained") / "model", chains, threads=1, **QUICK).folder


def test_a_model_from_unlabelled_structures_finds_relatives(trained, examples, tmp_path):
    index = fragindex.Index(tmp_path / "own.idx")
    index.add(examples, model=trained, threads=1)
    hits = {hit.target: hit.evalue for hit in index.search(examples / "1ldm_A.pdb.gz", threads=1) if hit.range == 1}
    dehydrogenases = {"1a5z", "1b8p", "1ceq", "1emd", "1hyg", "1i10", "1ldm"}
    assert {name[:4] for name in list(hits)[:7]} == dehydrogenases
    assert max(list(hits.values())[:7]) < 1
    shown = describe_model(index.layout.folder, "structure")
    assert (shown.mixture.size, shown.clusters) == (5, 15)


def test_the_command_replaces_a_model_with_the_same_one_on_more_threads(trained, examples, tmp_path, cli):
    folder = shutil.copytree(trained, tmp_path / "again")
    (folder / "stc.npz").write_text("stale")
    words = [word for name, value in QUICK.items() for word in (f"--{name}", value)]
    status, _, messages = cli("train", folder, examples, "--threads", 2, *words)
    assert status == 0
    assert "too short to train on" in messages
    assert "Gap costs keep their starting values" in messages
    (folder / "model.json").write_bytes((trained / "model.json").read_bytes())  # it counts the chains that were read
    assert model_digest(folder) == model_digest(trained)
    assert list(tmp_path.iterdir()) == [folder]


def test_a_folder_that_is_not_just_a_model_is_left_alone(trained, examples, tmp_path, cli):
    folder = shutil.copytree(trained, tmp_path / "mine")
    (folder / "notes.txt").write_text("mine")
    for taken in (folder, folder / "notes.txt"):
        status, _, messages = cli("train", taken, examples)
        assert status == 1
        assert "not just a trained model" in messages
    assert (folder / "notes.txt").read_text() == "mine"


def test_the_model_of_an_index_is_left_alone(index, chains):
    with pytest.raises(InputError, match="inside an index"):
        train(index.layout.model, chains)


def test_too_few_structures_are_refused_and_nothing_is_left(chains, tmp_path):
    for few in (chains[:1], chains[:5]):
        with pytest.raises(InputError, match="pairs of unrelated chains"):
            train(tmp_path / "model", few)
    with pytest.raises(InputError, match="training needs coordinates"):
        train(tmp_path / "model", fragindex.Chain("bare", "ACDEFGHIKL" * 5))
    with pytest.raises(InputError, match="No label"):
        train(tmp_path / "model", chains, labels={"other": "1.10.10.10"})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("words", ["--k 0", "--classes 513", "--clusters 21", "--alphabet 4.6", "--torsion-error nan"])
def test_options_out_of_range_are_refused(words, examples, tmp_path, cli):
    status, _, messages = cli("train", tmp_path / "model", examples, *words.split())
    assert (status, messages.count("\n")) == (2, 1)


def test_too_many_chains_are_sampled_whatever_their_order(chains, monkeypatch):
    monkeypatch.setattr(corpus, "MOST_RESIDUES", 2000)
    forward, backward = (corpus.read_corpus(some * 2, 6, 1, silent).chains for some in (chains, chains[::-1]))
    assert forward == backward
    assert 1000 < sum(map(len, forward)) <= 2000


def test_labels_tell_what_is_unrelated_and_shapes_do_where_there_are_none(chains):
    some = [next(c for c in chains if c.name.startswith(name)) for name in ("1ldm", "1i10", "1gbt")]

    def unrelated(labels):
        trials = draw_trials(Relatives(some), labels, np.random.default_rng(0), silent)
        return {int(n) for trial in trials if trial.query is some[0] for n in trial.targets[trial.unrelated]}

    assert unrelated({}) == {2}
    assert unrelated({some[0].name: "a", some[1].name: "b", some[2].name: "a"}) == {1}
