"""Residue names, as the wwPDB and force fields spell them."""

from functools import lru_cache

STANDARD = dict(
    zip(
        "ALA CYS ASP GLU PHE GLY HIS ILE LYS LEU MET ASN PRO GLN ARG SER THR VAL TRP TYR SEC PYL ASX GLX UNK".split(),  # noqa: SIM905
        "ACDEFGHIKLMNPQRSTVWYUOBZX",
        strict=True,
    )
)
_PROTONATION_STATES = {
    "HIS": "HID HIE HIP HSD HSE HSP HSH HISA HISB HISD HISE HISH HISP HIS1 HIS2",
    "CYS": "CYX CYM CYN CYS1 CYS2 CYSH",
    "ASP": "ASH AS4 ASPH ASPP",
    "GLU": "GLH GL4 GLUH GLUP",
    "LYS": "LYN LSN LYP LYSH LYSN",
    "ARG": "ARN ARGN",
    "ASN": "ASN1",
    "TYR": "TYM",
}
_STATES = {name: parent for parent, names in _PROTONATION_STATES.items() for name in names.split()}
_TERMINI = {end + name: _STATES.get(name, name) for name in [*STANDARD, *_STATES] if len(name) == 3 for end in "NC"}
FORCE_FIELD = _STATES | _TERMINI
NOT_RESIDUES = frozenset({"CA", "CAL", "CA2", "CA+", "ION", "ACE", "NME", "NMA", "NAC"})  # calcium and caps have a CA


@lru_cache(maxsize=4096)
def letter_of(name: str) -> str | None:
    """The letter of an amino acid or of its parent; None for a name that is not known as one."""
    import gemmi

    name = name.upper()
    if letter := STANDARD.get(FORCE_FIELD.get(name, name)):
        return letter
    known = gemmi.find_tabulated_residue(name)
    if known is None or not known.is_amino_acid():
        return None
    return known.one_letter_code.upper().strip() or "X"
