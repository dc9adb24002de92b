"""Prefilter, align, refine and judge."""
