"""The catalogue's tables that follow from its labels."""

from dataclasses import asdict

import numpy as np

from fragindex.accuracy.lineage import Lineages, lineage
from fragindex.accuracy.options import COMPARED, MIN_MEMBERS
from fragindex.accuracy.profiles import fair_shares, profile_superfamilies
from fragindex.store import database
from fragindex.store.database import Connection
from fragindex.store.rows import Row


def rate_superfamilies(cursor: Connection) -> None:
    """Fills `lineages` and `superfamilies` in the catalogue that the cursor uses."""
    cursor.execute("DELETE FROM lineages; DELETE FROM superfamilies")
    if not database.value_of(cursor, "SELECT count(*) FROM given_labels"):
        return
    levels = {label: lineage(label) for (label,) in cursor.execute("SELECT DISTINCT label FROM labels").fetchall()}
    rows = [{"label": label, "superfamily": level[1], "fold": level[2]} for label, level in sorted(levels.items())]
    database.insert(cursor, "lineages", rows)
    cursor.execute(database.script("superfamilies"))
    if rated := _rated(cursor):
        with database.registered(cursor, "rated", database.columns_of(rated)):
            cursor.execute(
                """UPDATE superfamilies SET tested = rated.tested, integrity = round(rated.integrity, 4),
                acc1 = round(rated.acc1, 4), acc3 = round(rated.acc3, 4)
                FROM rated WHERE rated.superfamily = superfamilies.superfamily"""
            )


def _rated(cursor: Connection) -> list[Row]:
    large = cursor.execute("SELECT members FROM superfamilies WHERE members >= ?", [MIN_MEMBERS]).fetchnumpy()
    if len(large["members"]) < 2:
        return []
    share = int(fair_shares(large["members"], COMPARED).max())
    drawn = cursor.execute(
        """SELECT superfamily, stc FROM drawn_members JOIN chains USING (name)
        WHERE members >= ? AND draw <= ? ORDER BY superfamily, draw""",
        [MIN_MEMBERS, share],
    ).fetchnumpy()
    rated = profile_superfamilies(np.stack(drawn["stc"].tolist()), Lineages(drawn["superfamily"].tolist()), 2)
    return [{"superfamily": name, **asdict(figures)} for name, figures in rated.items()]
