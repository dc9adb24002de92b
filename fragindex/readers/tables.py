"""A table of names and labels, as a spreadsheet saves it."""

import csv
import re
from collections.abc import Iterator

from fragindex.errors import InputError

Line = tuple[int, str]  # its number in the file, and its text
Cells = tuple[int, list[str]]

_NAME_TITLE = re.compile(r"(?:(?:domain|chain|protein|structure|target|query) ?)?(?:name|id)s?|domain|chain|sid|target")
_LABEL_TITLE = re.compile(r"labels?|sccs|class(?:ification)?|(?:super)?family|fold|group|category|annotation")
_SAMPLE = 200  # lines


def labelled_rows(lines: list[Line]) -> Iterator[tuple[int, str, str]]:
    """Line number, name and label. Without a header that names them, they are the first two columns in use."""
    table = delimited(lines := [line for line in lines if not line[1].lower().startswith("sep=")])
    start, name, label = _layout(table)
    if _delimiter(lines) == " " and len({len(cells) for _, cells in table[start:] if len(cells) > 1}) > 1:
        raise InputError("its rows have different numbers of words. Part the columns with tabs or commas.")
    for number, cells in table[start:]:
        cells += [""] * (max(name, label) + 1 - len(cells))
        if cells[label] and not cells[name]:
            raise InputError(f'line {number} has the label "{cells[label]}" but no name')
        if cells[label] and not (start and cells == table[start - 1][1]):
            yield number, cells[name], cells[label]


def is_header(line: Line) -> bool:
    titles = _titles(re.split(r"[\t;,]", line[1].replace('"', "")))
    return bool(_columns(titles, _NAME_TITLE, "name") and _columns(titles, _LABEL_TITLE, "label"))


def _delimiter(lines: list[Line]) -> str:
    return max("\t;, ", key=lambda mark: _lines_split(lines[:_SAMPLE], mark))


def delimited(lines: list[Line]) -> list[Cells]:
    delimiter = _delimiter(lines)
    if delimiter == " ":
        lines = [(number, line.strip()) for number, line in lines]
    reader = csv.reader((line + "\n" for _, line in lines), delimiter=delimiter, skipinitialspace=True, strict=False)
    table, read = [], 0
    try:
        for cells in reader:
            if reader.line_num == len(lines) and cells and cells[-1].endswith("\n"):
                raise InputError(f"line {lines[read][0]} opens a quotation mark that is never closed")
            table.append((lines[read][0], [" ".join(cell.split()) for cell in cells]))
            read = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {lines[read][0]} is not a row of a table ({error})") from None
    return table


def _lines_split(lines: list[Line], mark: str) -> float:
    """Marks inside quotes split nothing; spaces count only where no other mark is in wide use."""
    count = sum(mark in re.sub(r'"[^"]*"', "x", line).strip(" ") for _, line in lines)
    return count * {"\t": 1.5, " ": 0.3}.get(mark, 1)


def _layout(table: list[Cells]) -> tuple[int, int, int]:
    """The first row of data, and the columns of names and of labels."""
    wide = [place for place, (_, cells) in enumerate(table[:_SAMPLE]) if sum(map(bool, cells)) > 1]
    if not wide:
        raise InputError("is not a CATH, SCOPe or ECOD list, nor a table with a column of names and one of labels")
    for place in wide[:5]:
        titles = _titles(table[place][1])
        names, labels = _columns(titles, _NAME_TITLE, "name"), _columns(titles, _LABEL_TITLE, "label")
        if names and (labels or place == wide[0]):
            others = [column for column, title in enumerate(titles) if title and column != names[0]]
            return place + 1, names[0], (labels or [column for column in others if column > names[0]] or others)[0]
        if labels and place == wide[0] and titles[labels[0]] in ("label", "labels"):
            return place + 1, next(c for c, title in enumerate(titles) if title and c != labels[0]), labels[0]
    name, label, *_ = (column for column, cell in enumerate(table[wide[0]][1]) if cell)
    return 0, name, label


def _titles(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s_-]+", " ", cell.lower()).strip() for cell in cells]


def _columns(titles: list[str], pattern: re.Pattern[str], preferred: str) -> list[int]:
    found = [column for column, title in enumerate(titles) if pattern.fullmatch(title)]
    return sorted(found, key=lambda column: titles[column] != preferred)
