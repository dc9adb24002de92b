"""The shell that every report shares: one file, which fetches nothing and runs only its own scripts."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from fragindex import __version__


def asset(name: str) -> str:
    return (Path(__file__).parent / "assets" / name).read_text("utf-8")


def _permit(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def shell(title: str, scripts: Sequence[str] = (), style: str = "") -> tuple[str, str]:
    """What comes before a page's body, and after it."""
    permits = " ".join(map(_permit, scripts)) or "'none'"
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src {permits}"
    head = (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">\n'
        f"<title>{escape(title)}</title>\n<style>{asset('page.css')}{style}</style></head>\n"
        f"<body><header><h1>{escape(title)}</h1><span>fragindex {__version__}</span></header>\n<main>\n"
    )
    return head, "\n</main>\n" + "".join(f"<script>{script}</script>\n" for script in scripts) + "</body></html>\n"


def page(title: str, body_html: str, scripts: Sequence[str] = (), style: str = "") -> str:
    """The title is text. The body is HTML, so users' text in it must be escaped."""
    head, foot = shell(title, scripts, style)
    return head + body_html + foot


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return f'<td class="number">{value:{".3g" if isinstance(value, float) else ","}}</td>'
    return f"<td>{'' if value is None else escape(str(value))}</td>"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Every value is escaped."""
    names = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return f"<table><thead><tr>{names}</tr></thead><tbody>{body}</tbody></table>"
