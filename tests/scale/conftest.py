import pytest


@pytest.fixture(scope="session")
def hits_of():
    """A search's hits, in a form that two searches can be compared by."""

    def search(index, queries, **options):
        results = index.search(queries, **{"store": False, "threads": 1} | options)
        return [(h.query, h.target, h.rank, h.range, h.evalue, h.cigar, h.tlabel, h.alntmscore) for h in results]

    return search
