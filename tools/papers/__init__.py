"""The two papers' results, worked out again on the CATH table."""
