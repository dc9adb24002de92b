import pytest

from tools.scoring import Labelled


def test_scores_of_a_table_worked_out_by_hand(tmp_path):
    labels = {
        "q": "a.1.1.1",
        "family": "a.1.1.1",
        "kin": "a.1.1.2",
        "far": "a.1.1.3",
        "fold": "a.1.2.1",
        "x": "b.1.1.1",
    }
    (tmp_path / "labels.tsv").write_text("".join(f"{name}\t{label}\n" for name, label in labels.items()))
    (tmp_path / "queries.txt").write_text("q\n")
    ranked = {"q": 0, "family": 1e-9, "kin_A": 1e-3, "x": 0.5, "far": 2, "fold": 3}
    (tmp_path / "hits").write_text("".join(f"q.pdb\t{name}" + "\t0" * 8 + f"\t{e}\t0\n" for name, e in ranked.items()))
    figures = Labelled(tmp_path).score(tmp_path / "hits")
    assert list(figures.values()) == pytest.approx([1, 0.5, 0, 1, 1, 0, 0, 1, 1])
