"""Labels of domains, and descriptions of labels."""

from dataclasses import dataclass
from pathlib import Path

from fragindex.errors import InputError
from fragindex.readers import listings
from fragindex.readers.content import naming
from fragindex.readers.names import as_description, as_name


@dataclass(frozen=True)
class Classification:
    labels: dict[str, str]  # by domain or chain name
    names: dict[str, str]  # descriptions, by label or label prefix


def read_classification(path: str | Path) -> Classification:
    labels: dict[str, str] = {}
    names: dict[str, str] = {}
    with naming(path):
        for row in listings.rows(path):
            if row.label and (earlier := labels.setdefault(as_name(row.name), row.label)) != row.label:
                raise InputError(
                    f'line {row.line}: {row.name} has two labels, "{earlier}" and "{row.label}". Keep one.'
                )
            for label, text in row.descriptions:
                if label not in names and (description := as_description(text)):
                    names[label] = description
        if not (labels or names):
            raise InputError("holds no labels. Use a CATH, SCOPe or ECOD list, or a table of names and labels.")
    return Classification(labels, names)


def read_labels(path: str | Path) -> dict[str, str]:
    return read_classification(path).labels
