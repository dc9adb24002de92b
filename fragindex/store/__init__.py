"""An index on disk. This is the only package that knows DuckDB."""
