"""The lines of CATH, SCOPe and ECOD lists and of plain tables, in one form."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from fragindex.errors import InputError
from fragindex.readers.content import read_lines
from fragindex.readers.tables import Line, delimited, is_header, labelled_rows


class Row(NamedTuple):
    """What a line says of one domain, or of one label; each list fills only some fields."""

    line: int
    name: str = ""
    label: str = ""
    entry: str = ""
    region: str | None = None  # as SCOPe writes it
    descriptions: tuple[tuple[str, str], ...] = ()  # of a label, or of prefixes of one


_CATH_LIST = re.compile(r"(\S+)((?:\s+\d+){4})(?:\s+\d+){6}\s+[\d.]+")
_CATH_B = re.compile(r"(\S+)\s+(?:v[\d_.]+|putative)\s+(\d+(?:\.\d+){3})\s+(\S+:\S*)")
_CATH_NAMES = re.compile(r"(\d+(?:\.\d+){0,3})\s+\w+\s+:(.*)")
_CATH_B_NAMES = re.compile(r"([1-6](?:\.\d+){0,3})(?: +([^\t]*))?")
_CATH_BOUNDARIES = re.compile(r"(\w{5,})\s+D(\d+)\s+F\d+\s+(.*)")
_SCOP_CLASSES = re.compile(r"(\S+)\s+(\w{4,})\s+(\S+)\s+([a-z](?:\.\d+){3})\s+\d+(?:\s+cl=.*)?")
_SCOP_NAMES = re.compile(r"\d+\s+(cl|cf|sf|fa|dm|sp|px)\s+([a-z](?:\.\d+){0,3})\s+(\S+)\s+(.*)")
_ECOD_NAMES = ("x_name", "h_name", "t_name", "f_name")
_ECOD_UNNAMED = re.compile(r"NO_._NAME|._UNCLASSIFIED|")


def rows(path: str | Path) -> Iterator[Row]:
    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if line.strip(' \t,;"')]
    body = [(number, line) for number, line in lines if not line.lstrip('" ').startswith("#")]
    if not body:
        raise InputError("the file is empty, or holds only comments")
    if headers := [line for line in lines[:100] if "ecod_domain_id" in line[1].lower()]:
        return _ecod(headers[-1], [line for line in body if line[0] > headers[-1][0]])
    if pattern := _pattern_of(body):
        return _matched(body, pattern)
    if pattern := _pattern_of(resaved := [(number, "\t".join(cells)) for number, cells in delimited(body)]):
        return _matched(resaved, pattern)  # a published list that went through a spreadsheet
    above = [(number, line.replace("#", "", 1)) for number, line in lines if number < body[0][0]][-1:]
    return (Row(*row) for row in labelled_rows(above + body if above and is_header(above[0]) else body))


Parse = Callable[[int, re.Match[str]], Iterator[Row]]


def _pattern_of(lines: list[Line]) -> re.Pattern[str] | None:
    for pattern in _LISTS:
        sample = lines[: 1 if pattern is _CATH_B_NAMES else 5]  # that form is too plain to be told by one stray line
        if any(pattern.fullmatch(line.strip()) for _, line in sample if not line.startswith('"')):
            return pattern
    return None


def _matched(lines: list[Line], pattern: re.Pattern[str]) -> Iterator[Row]:
    for number, line in lines:
        if not (match := pattern.fullmatch(line.strip())):
            raise InputError(f"line {number} is cut short, or not in the form of the others: {line.strip()[:60]!r}")
        yield from _LISTS[pattern](number, match)


def _cath_list(number: int, match: re.Match[str]) -> Iterator[Row]:
    yield Row(number, match[1], ".".join(match[2].split()))


def _cath_b(number: int, match: re.Match[str]) -> Iterator[Row]:
    region = ",".join(":".join(segment.split(":")[::-1]) for segment in match[3].split(","))
    yield Row(number, match[1], match[2], match[1][:-3], region)


def _cath_names(number: int, match: re.Match[str]) -> Iterator[Row]:
    yield Row(number, descriptions=((match[1], match[2] or ""),))


def _cath_boundaries(number: int, match: re.Match[str]) -> Iterator[Row]:
    """CATH numbers a domain 00 when it is the whole chain, with no fragments beside it."""
    chain, count, words = match[1], int(match[2]), iter(match[3].split())
    whole = count == 1 and re.search(r"\sF0+\s", match[0])
    for domain in range(1, count + 1):
        try:
            segments = [_cath_segment(*[next(words) for _ in range(6)]) for _ in range(int(next(words)))]
        except (StopIteration, ValueError):
            raise InputError(f"line {number} does not hold the {count} domains that it announces") from None
        yield Row(number, f"{chain}{0 if whole else domain:02}", entry=chain[:-1], region=",".join(segments))


def _cath_segment(chain: str, first: str, first_code: str, _: str, last: str, last_code: str) -> str:
    return f"{chain}:{int(first)}{first_code.strip('-')}-{int(last)}{last_code.strip('-')}"


def _scop_classes(number: int, match: re.Match[str]) -> Iterator[Row]:
    yield Row(number, match[1], match[4], match[2], match[3])


def _scop_names(number: int, match: re.Match[str]) -> Iterator[Row]:
    if match[1] in ("cl", "cf", "sf", "fa"):
        yield Row(number, descriptions=((match[2], match[4]),))


_LISTS: dict[re.Pattern[str], Parse] = {
    _CATH_LIST: _cath_list,
    _CATH_B: _cath_b,
    _CATH_NAMES: _cath_names,
    _CATH_BOUNDARIES: _cath_boundaries,
    _SCOP_CLASSES: _scop_classes,
    _SCOP_NAMES: _scop_names,
    _CATH_B_NAMES: _cath_names,
}


def _ecod(header: Line, lines: list[Line]) -> Iterator[Row]:
    (_, titles), *table = delimited([header, *lines])
    columns = [title.lstrip("# ").lower() for title in titles]
    if not {"f_id", "t_id"} & set(columns):
        raise InputError(f"line {header[0]}: the ECOD header has no f_id or t_id column")
    for number, cells in table:
        row = dict(zip(columns, cells, strict=False))
        name, label = row.get("ecod_domain_id"), row.get("f_id") or row.get("t_id")
        if not (name and label):
            raise InputError(f"line {number} is cut short, or has no domain id or family id")
        label = f"ecod:{label}"  # its bare numbers would read as CATH's, whose levels differ
        levels = label.split(".")
        names = [row.get(column, "") for column in _ECOD_NAMES[: len(levels)]]
        described = tuple(
            (".".join(levels[:depth]), text) for depth, text in enumerate(names, 1) if not _ECOD_UNNAMED.fullmatch(text)
        )
        yield Row(number, name, label, row.get("pdb") or name[1:5], row.get("pdb_range") or None, described)
