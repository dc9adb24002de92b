"""Clusters of an index's chains, from a search of all against all."""
