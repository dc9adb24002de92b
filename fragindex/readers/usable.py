"""Which chains are worth keeping, and the reasons given for the others."""

from fragindex.chain import LONGEST, SHORTEST

Skipped = list[tuple[str, str]]  # chain, record or domain id ("" for the whole file), and reason


def length_problem(length: int) -> str | None:
    if length < SHORTEST:
        return f"too short: {length} of at least {SHORTEST} residues"
    if length > LONGEST:
        return f"too long: {length:,} residues, and the limit is {LONGEST:,}"
    return None
