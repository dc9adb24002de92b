"""Line charts as SVG that needs no script or style sheet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from math import log10
from typing import NamedTuple

Points = Sequence[tuple[float, float]]

LEFT, TOP, SIDE = 58, 12, 280  # pixels, of the square that is drawn in
COLOURS = {"composition": "#8a8f98", "stc": "#d9730d", "profile": "#009e73", "search": "#1f6fb5"}


class Axis(NamedTuple):
    title: str
    ticks: Sequence[float] = (0, 0.2, 0.4, 0.6, 0.8, 1)  # the first and last are its ends
    logarithmic: bool = False

    def place(self, value: float) -> float:
        """In pixels from its start. What lies past an end is drawn there."""
        low, high = self.ticks[0], self.ticks[-1]
        value = min(max(value, low), high)
        return SIDE * (log10(value / low) / log10(high / low) if self.logarithmic else (value - low) / (high - low))


def _line(pixels: Iterable[tuple[float, float]], style: str) -> str:
    points = " ".join(f"{LEFT + x:.1f},{TOP + SIDE - y:.1f}" for x, y in pixels)
    return f'<polyline points="{points}" fill="none" {style}/>'


def _text(x: float, y: float, text: str, style: str = 'text-anchor="middle"') -> str:
    return f'<text x="{LEFT + x:.1f}" y="{TOP + SIDE - y:.1f}" {style}>{escape(text)}</text>'


def _axes(across: Axis, up: Axis) -> Iterator[str]:
    for tick in across.ticks:
        yield _line([(x := across.place(tick), 0), (x, SIDE)], 'stroke="#dde2e9"') + _text(x, -16, f"{tick:g}")
    for tick in up.ticks:
        yield _line([(0, y := up.place(tick)), (SIDE, y)], 'stroke="#dde2e9"')
        yield _text(-6, y - 4, f"{tick:g}", 'text-anchor="end"')
    yield _text(SIDE / 2, -34, across.title)
    turned = f'text-anchor="middle" transform="rotate(-90 {LEFT - 45} {TOP + SIDE / 2})"'
    yield _text(-45, SIDE / 2, up.title, turned)


def chart(title: str, across: Axis, up: Axis, lines: Mapping[str, Points]) -> str:
    """A line for each method, and a dashed one where both coordinates are equal."""
    shapes = list(_axes(across, up))
    equal = (across.ticks[0], min(across.ticks[-1], up.ticks[-1]))
    shapes.append(_line([(across.place(end), up.place(end)) for end in equal], 'stroke="#667085" stroke-dasharray="4"'))
    for n, (method, points) in enumerate(lines.items()):
        style, height = f'stroke="{COLOURS.get(method, "black")}" stroke-width="2"', SIDE - 10 - 18 * n
        shapes.append(_line([(across.place(x), up.place(y)) for x, y in points], style))
        shapes.append(
            _line([(SIDE + 10, height), (SIDE + 26, height)], style) + _text(SIDE + 31, height - 4, method, "")
        )
    width, height = LEFT + SIDE + 110, TOP + SIDE + 42
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    return f'<svg {size} role="img" font-size="12"><title>{escape(title)}</title>{"".join(shapes)}</svg>'
