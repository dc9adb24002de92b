"""Compiled loops over plain arrays. Importing any module here imports numba, so callers import them late."""
