"""Markdown tables and small SVG charts."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from fragindex.arrays import Floats

LEFT, TOP, WIDE, HIGH = 60, 16, 380, 220
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{text}</text>'


def _save(path: Path, shapes: Sequence[str]) -> None:
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="600" height="284" font-family="sans-serif" font-size="13">'
    path.write_text("\n".join([head, '<rect width="600" height="284" fill="#fff"/>', *shapes, "</svg>\n"]), "utf-8")


def bars(path: Path, about: str, values: Mapping[str, float]) -> None:
    """Of values between -1 and 1, by their size."""
    shapes, step = [_text(330, 272, about)], 240 / len(values)
    for n, (name, value) in enumerate(values.items()):
        y, length = TOP + n * step, abs(value) * WIDE
        shapes.append(f'<rect x="160" y="{y:.0f}" width="{length:.0f}" height="24" fill="{COLOURS[0]}"/>')
        shapes += _text(152, y + 17, name, "end"), _text(166 + length, y + 17, f"{value:.2f}", "start")
    _save(path, shapes)


def curves(path: Path, about: str, lines: Mapping[str, tuple[Floats, Floats]]) -> None:
    """Both axes start at zero."""
    right, top = (max(round(float(max(np.max(line[axis]) for line in lines.values())), 1), 1) for axis in (0, 1))
    shapes = [f'<rect x="{LEFT}" y="{TOP}" width="{WIDE}" height="{HIGH}" fill="none" stroke="#999"/>']
    for share in (0, 0.5, 1):
        shapes.append(_text(LEFT + share * WIDE, TOP + HIGH + 17, f"{share * right:g}"))
        shapes.append(_text(LEFT - 6, TOP + (1 - share) * HIGH + 5, f"{share * top:g}", "end"))
    for n, (name, (xs, ys)) in enumerate(lines.items()):
        places = zip(LEFT + xs / right * WIDE, TOP + (1 - ys / top) * HIGH, strict=True)
        points = " ".join(dict.fromkeys(f"{x:.0f},{y:.0f}" for x, y in places))
        shapes.append(f'<polyline points="{points}" fill="none" stroke="{COLOURS[n]}" stroke-width="2"/>')
        shapes.append(_text(LEFT + WIDE + 10, TOP + 14 + 20 * n, name, "start", COLOURS[n]))
    _save(path, [*shapes, _text(LEFT + WIDE / 2, 274, about)])
