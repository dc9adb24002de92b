import os
import subprocess
import sys

import numpy as np
import pytest
from llvmlite import binding, ir

from fragindex.kernels.dots import emit_dots
from fragindex.kernels.gotoh import BARRED, SHORT_LIMIT, Gaps, best_scores, box_scores, lay_out
from fragindex.kernels.paths import BLOCK_CELLS, Guide, band_around, band_of_box, best_path, plain_path, whole_band
from tests.kernels import plain

NO_POINTS, NO_FLAGS, NO_COLUMN = np.empty((0, 3), np.float32), np.empty(0, np.uint8), np.empty(0, np.int16)
UNGUIDED = Guide(NO_POINTS, 0.0, 1.0, 0, NO_FLAGS, NO_COLUMN)
AVX2 = "+sse2,+ssse3,+sse4.1,+sse4.2,+avx,+avx2,+fma"
LOWERED = {"portable": "+sse2", "avx2": AVX2, "avxvnni": f"{AVX2},+avxvnni", "avx512bw": f"{AVX2},+avx512f,+avx512bw"}


def score_along(path, scores, opening, extension):
    gaps = np.diff(path, axis=0).ravel() - 1
    assert (gaps >= 0).all()
    return scores[tuple(path.T)].sum() - (opening + (gaps[gaps > 0] - 1) * extension).sum()


@pytest.mark.parametrize("kind", plain.KINDS)
def test_scores_equal_the_plain_reference(kind):
    plain.check_scores(*kind)


@pytest.mark.parametrize("path", LOWERED)
def test_each_x86_path_gives_the_same_scores(path):
    host = binding.get_host_cpu_features()
    if not all(host.get(feature[1:]) for feature in LOWERED[path].split(",")):
        pytest.skip(f"this processor cannot run the {path} path")
    lowered = os.environ | {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": LOWERED[path]}
    done = subprocess.run([sys.executable, plain.__file__], env=lowered, capture_output=True, text=True)
    assert done.stdout.strip() == path, done.stderr


@pytest.mark.parametrize(
    ("path", "features", "instruction"), [("dotprod", "+dotprod", "sdot"), ("portable", "", "mla")]
)
def test_dot_products_compile_for_neon(path, features, instruction):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        target = binding.Target.from_triple("aarch64-unknown-linux-gnu")
    except RuntimeError:
        pytest.skip("this LLVM has no Arm back end")
    module, byte = ir.Module(), ir.IntType(8)
    kind = ir.FunctionType(ir.VectorType(ir.IntType(16), 32), [byte.as_pointer(), ir.VectorType(byte, 32)])
    function = ir.Function(module, kind, "dots")
    builder = ir.IRBuilder(function.append_basic_block())
    builder.ret(emit_dots(builder, path, *function.args))
    machine = target.create_target_machine(features=features)
    assert instruction in machine.emit_assembly(binding.parse_assembly(str(module)))


@pytest.mark.parametrize("most_cells", [BLOCK_CELLS, 500, 1])
def test_the_traced_path_has_the_best_score_however_little_memory_there_is(most_cells):
    for seed in range(25):
        ours, targets, table, costs, query = plain.case(seed, 32, 64)
        scores = plain.pair_scores(ours, targets[0], 64, table)
        score, path = best_path(query, *targets[0], UNGUIDED, whole_band(query, scores.shape[1]), most_cells)
        assert score == plain.gotoh(scores, *costs) == score_along(path, scores, *costs)


def test_a_box_and_a_stride_are_traced_as_they_are_scored():
    for seed in range(25):
        ours, (theirs, _), table, costs, query = plain.case(seed, 32, 64)
        box = np.array([0, query.length // 70 * 32, query.length, 3, len(theirs[1])])
        scores = plain.pair_scores(ours, theirs, 64, table)[box[1] :, 3:]
        stride = plain.stride_for(scores, 3)
        score, path = best_path(query, *theirs, UNGUIDED, band_of_box(query, box, 3), 300)
        assert score == plain.gotoh(scores, *costs, stride)
        assert box_scores(query, plain.encoded([theirs]), np.stack((box, box)), 3).tolist() == [score, score]
        assert (np.diff(path, axis=0) >= stride).all()
        assert stride * scores[tuple((path - (box[1], 3)).T)].sum() >= score


@pytest.mark.parametrize("most_cells", [BLOCK_CELLS, 100])
def test_a_band_gives_the_best_path_among_its_cells(most_cells):
    for seed in range(25):
        ours, (theirs, _), table, costs, query = plain.case(seed, 32, 64)
        scores, rough = plain.pair_scores(ours, theirs, 64, table), plain_path(query, *theirs)[::5].copy()
        band = band_around(rough, np.array([0, 0, query.length, 0, len(theirs[1])]), Gaps(1, *costs, costs[1]))
        score, path = best_path(query, *theirs, UNGUIDED, band, most_cells)
        assert score == score_along(path, scores, *costs)
        assert score_along(rough, scores, *costs) <= score <= plain.gotoh(scores, *costs)
        assert score == plain.gotoh(scores, *costs) or query.length > 64


def test_a_guide_adds_its_pull_and_its_bars():
    for seed in range(15):
        ours, (theirs, _), table, costs, query = plain.case(seed, 32, 64)
        rng, ca = np.random.default_rng(seed), query.points.reshape(3, -1)[:, : query.length].T
        moved = ca[rng.integers(0, len(ca), len(theirs[1]))] + np.float32(0.37)
        rows, taken, barrier = rng.random(len(ca)) < 0.3, rng.random(len(moved)) < 0.3, np.zeros_like(query.bias)
        barrier[np.flatnonzero(rows)] = BARRED
        gains = (70 / (1 + np.square(ca[:, None] - moved).sum(2) / 9)).astype(int) - 12
        scores = plain.pair_scores(ours, theirs, 64, table) + gains + BARRED * np.outer(rows, taken)
        score, path = best_path(
            query,
            *theirs,
            Guide(moved, 70.0, 3.0, 12, taken.view(np.uint8), barrier),
            whole_band(query, len(moved)),
            BLOCK_CELLS,
        )
        assert score == pytest.approx(plain.gotoh(scores, *costs), abs=2)  # a gain may round the other way
        assert not (rows[path[:, 0]] & taken[path[:, 1]]).any()


def test_long_chains_do_not_overflow():
    rng, table = np.random.default_rng(0), np.full((22, 22), -20, np.int16)
    ours = plain.residues(rng, 620, 32, 64)
    theirs = tuple(np.delete(side, slice(300, 310), 0) for side in ours)
    query, scores = lay_out(*ours, NO_POINTS, 64, table, 60, 4), plain.pair_scores(ours, theirs, 64, table)
    expected = plain.gotoh(scores, 60, 4)
    score, path = best_path(query, *theirs, UNGUIDED, whole_band(query, 610), 40_000)
    assert expected > SHORT_LIMIT
    assert best_scores(query, plain.encoded([theirs]), np.arange(1))[0] == expected
    assert score == score_along(path, scores, 60, 4) == expected
