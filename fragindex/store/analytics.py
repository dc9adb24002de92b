"""A user's SQL, over the catalogue, the record of searches and the stored vectors."""

from contextlib import ExitStack

from fragindex.store import database
from fragindex.store.database import Relation
from fragindex.store.history import History, ResultsHeldError
from fragindex.store.snapshot import Snapshot


def answer(snapshot: Snapshot, query: str, parameters: object = None) -> Relation:
    """The answer is worked out at once, so that no file stays locked while the relation lives."""
    cursor, held = snapshot.cursor(), None
    with ExitStack() as stack:
        try:
            stack.enter_context(History(snapshot).viewed(cursor))
        except ResultsHeldError as error:
            held = error
        with database.explained("SQL"):
            if not held:
                cursor.execute(database.script("columns", temporary=True))
            try:
                database.select(cursor, query, parameters).query("asked", "CREATE TEMP TABLE answer AS FROM asked")
            except database.DatabaseError as error:
                raise held if held and "does not exist" in str(error) else error from None
    return cursor.sql("FROM answer")
