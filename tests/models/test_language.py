import math
import subprocess
import sys
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from fragindex.alphabet import letters_of
from fragindex.errors import FragindexError
from fragindex.kernels.attention import gelu
from fragindex.kernels.likely import ALONG, likely_surroundings
from fragindex.kernels.products import product, rounded_weights
from fragindex.models import weights
from fragindex.models.language import WAVE_NUMBERS, LanguageModel
from fragindex.models.prediction import OVERLAP, WINDOW, stretches, windows
from fragindex.work import silent

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"


@pytest.fixture(scope="module")
def weights_file():
    try:
        return weights.find_weights(silent)
    except FragindexError:
        pytest.skip("needs the ESM-2 weights")


@pytest.fixture(scope="module")
def language(weights_file):
    return LanguageModel(weights.read_weights(weights_file))


@pytest.fixture
def nothing_cached(monkeypatch, tmp_path):
    monkeypatch.delenv(weights.VARIABLE, raising=False)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))


@pytest.mark.parametrize("rows", [1, 13, 200])
def test_integer_products_match_floats(rows):
    rng = np.random.default_rng(rows)
    x, matrix, bias, gain, shift = (rng.normal(size=s).astype("f4") for s in ((rows, 50), (64, 50), 64, 50, 50))
    found = product(x, rounded_weights(matrix, bias, gain, shift))
    np.testing.assert_allclose(found, (x * gain + shift) @ matrix.T + bias, atol=5e-3)


def test_integer_products_survive_the_largest_sums_and_zeros():
    matrix = np.vstack([np.ones((16, 1920), "f4"), np.eye(16, 1920, dtype="f4")])
    x = np.vstack([matrix[[0, 16]] * -1e6, np.zeros((1, 1920), "f4")])
    found = product(x, rounded_weights(matrix, np.zeros(32, "f4"), np.ones(1920, "f4"), np.zeros(1920, "f4")))
    np.testing.assert_allclose(found, x @ matrix.T, rtol=2e-3)


def test_gelu_is_the_exact_one():
    x = np.linspace(-40, 40, 801, dtype="f4")
    np.testing.assert_allclose(gelu(x[None].copy())[0], [v * (1 + math.erf(v / 2**0.5)) / 2 for v in x], atol=1e-5)


def test_states_and_contacts_match_transformers(language, weights_file):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    config = transformers.EsmConfig(
        vocab_size=33, mask_token_id=32, pad_token_id=1, hidden_size=480, num_attention_heads=20,
        intermediate_size=1920, position_embedding_type="rotary", layer_norm_eps=1e-5, token_dropout=True,
        emb_layer_norm_before=False,
    )  # fmt: skip
    theirs = transformers.EsmModel.from_pretrained(weights_file.parent, config=config, attn_implementation="eager")
    sequence, arrays = UBIQUITIN + "XCW", weights.read_weights(weights_file)
    tokens = torch.tensor([[0, *("....LAGVSERTIDPKQNFYMHWCX".index(letter) for letter in sequence), 2]])
    with torch.no_grad():
        output = theirs(tokens, torch.ones_like(tokens), output_attentions=True)
        contacts = theirs.predict_contacts(tokens, torch.ones_like(tokens))[0].numpy()
    (reading,) = language.read([letters_of(sequence)])
    gain, shift = (arrays[f"esm.encoder.emb_layer_norm_after.{part}"] for part in ("weight", "bias"))
    np.testing.assert_allclose(reading.states[-1] * gain + shift, output.last_hidden_state[0, 1:-1], atol=1e-2)
    np.testing.assert_allclose(1 / (1 + np.exp(-reading.contacts)), contacts, atol=1e-2)
    places = np.arange(len(sequence))
    angles = (places[:, None] - places)[..., None] * WAVE_NUMBERS
    attention = output.attentions[-1][0, :, 1:-1, 1:-1].numpy()
    where = np.einsum("hij,ijw->ihw", attention, np.concatenate((np.cos(angles), np.sin(angles)), 2))
    np.testing.assert_allclose(reading.where[-1], where.reshape(len(sequence), -1), atol=1e-2)


def test_a_reading_does_not_depend_on_its_batch(language):
    letters = letters_of(UBIQUITIN)
    alone, among = language.read([letters])[0], language.read([letters[:9], letters, letters[::-1]])[1]
    assert np.array_equal(alone.states[-1], among.states[-1])
    assert np.array_equal(alone.contacts, among.contacts)


def test_neighbours_are_those_along_the_chain_and_the_likeliest_contacts():
    contacts = np.random.default_rng(0).normal(-4, 2, (40, 40)).astype("f4")
    near = likely_surroundings(contacts)[1][20]
    remote = [j for j in np.argsort(-contacts[20]) if abs(j - 20) > 4]
    assert near.tolist() == [20 + step for step in ALONG] + remote[:8]
    assert set(likely_surroundings(contacts[:6, :6].copy())[1][0]) == set(range(6))


@pytest.mark.parametrize("length", [6, 160, 451, WINDOW, WINDOW + 1, 1500, 50_000])
def test_windows_overlap_and_parts_cover_the_chain(length):
    spans = windows(length, WINDOW, OVERLAP)
    assert (spans[0].start, spans[-1].stop) == (0, length)
    assert all(span.stop - span.start == min(WINDOW, length) for span in spans)
    assert all(before.stop - after.start >= OVERLAP for before, after in pairwise(spans))
    assert set(stretches(length)[0]) == set(range(length))


def test_cached_weights_need_no_hub_client(weights_file):
    code = "import sys, fragindex.models.weights as w; w.find_weights(print); print('huggingface_hub' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.usefixtures("nothing_cached")
def test_a_failed_download_says_how_to_get_the_weights_and_how_to_do_without(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setitem(sys.modules, "huggingface_hub", SimpleNamespace(hf_hub_download=refuse))
    with pytest.raises(FragindexError, match=r"^[^\n]*model\.safetensors.*FRAGINDEX_WEIGHTS.*--model classic"):
        weights.find_weights(silent)


@pytest.mark.usefixtures("nothing_cached")
def test_a_download_reports_its_progress_and_prints_nothing(monkeypatch, capfd):
    def download(*_, tqdm_class, **__):
        with tqdm_class(total=136e6, unit="B", mininterval=0) as bar:
            for _ in range(2):
                bar.update(68e6)
        return "somewhere"

    pytest.importorskip("tqdm")
    monkeypatch.setitem(sys.modules, "huggingface_hub", SimpleNamespace(hf_hub_download=download))
    told = set()
    weights.find_weights(lambda _, done, total: told.add((done, total)))
    assert told == {(0, 136), (68, 136), (136, 136)}
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("content", "cause"), [(None, "holds no model"), (b"", "SHA-256"), (b"other", "SHA-256")])
def test_a_named_folder_has_to_hold_the_very_weights(monkeypatch, tmp_path, content, cause):
    monkeypatch.setenv(weights.VARIABLE, str(tmp_path))
    if content is not None:
        (tmp_path / weights.FILE).write_bytes(content)
    with pytest.raises(FragindexError, match=cause):
        weights.read_weights(weights.find_weights(silent))
