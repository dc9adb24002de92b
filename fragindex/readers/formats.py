"""What kind of file an item is, by its content and its name."""

import codecs
import re

from fragindex.errors import InputError
from fragindex.readers import foldcomp
from fragindex.readers.content import plain_causes, read_unpacked, refuse_utf16, unpacked
from fragindex.readers.items import Item
from fragindex.readers.names import FASTA_SUFFIX, STRUCTURE_SUFFIX, without_compression

_HEAD = 1 << 16  # bytes that tell the format
_INPUT_NAME = re.compile(rf"(?:{STRUCTURE_SUFFIX}|{FASTA_SUFFIX}|\.(?:bcif|mmtf|zip|tar|tgz))$", re.I)
_FASTA_NAME = re.compile(rf"{FASTA_SUFFIX}$", re.I)
_OTHER_NAME = re.compile(
    r"^\._|^(?:readme|licen[cs]e)(?:\.txt)?$|\.(?:md|rst|html?|json|log|py|sh|a3m|sto|hhr|png|jpe?g|pdf)$", re.I
)
_COMMENTS = rb"(?:\s|[#;][^\r\n]*+)*+"
_MMCIF = re.compile(_COMMENTS + rb"(?:data_|loop_\s+_atom_site\.)", re.I)
_FASTA = re.compile(_COMMENTS + rb">")
_FASTA_RECORD = re.compile(rb">[^\r\n]*+[\r\n]\s*+[A-Za-z*.-]{6,}+[ \t]*+(?:[\r\n]|$)")
_PDB = re.compile(rb"(?:^|[\r\n])(?:ATOM [ \d*A-Za-z]{6}|HETATM[ \d*A-Za-z]{5}).{15,23}\d\.\d|^HEADER    ")
_PDB_HEADER = re.compile(rb"\s*(?:HEADER|TITLE |COMPND|REMARK|CRYST1|MODEL |ATOM  |HETATM)")
_UNSUPPORTED = {
    re.compile(rb"PK\x03\x04"): "is a zip archive. Unpack it, or use tar.",
    re.compile(rb".{257}ustar", re.S): "is a tar archive in a pipe, in another archive or not named .tar. Unpack it.",
    re.compile(rb"\x28\xb5\x2f\xfd|\x1f\x9d|\x1f\x8b"): "is compressed twice, or not by gzip, bzip2 or xz. Unpack it.",
    re.compile(rb"[\x80-\x8f\xde].*(?:dataBlocks|mmtfVersion)", re.S): "is BinaryCIF or MMTF. Convert it to mmCIF.",
    re.compile(rb"\s*<(?:!doctype|html|head|body)", re.I): "is a web page, not a structure file. Download it again.",
    re.compile(rb"version https://git-lfs"): "is a Git LFS pointer, not a structure file. Run git lfs pull.",
}


def load(item: Item) -> tuple[str, bytes]:
    """The format and the unpacked content; no format for a file that nobody named and that is plainly not input."""
    name = without_compression(item.file_name)
    if item.is_container or (not item.explicit and _OTHER_NAME.search(name) and (item.member or not item.problem)):
        return "", b""
    with plain_causes(), item.open() as file:
        if not (item.explicit or _INPUT_NAME.search(name) or _looks_like_input(unpacked(file).read(_HEAD))):
            return "", b""
        data = read_unpacked(file)
    if data.startswith(foldcomp.MAGIC):
        return "pdb", foldcomp.decompress(data)
    refuse_utf16(data)
    data = data.removeprefix(codecs.BOM_UTF8)
    return _format_of(data, name), data


def _looks_like_input(head: bytes) -> bool:
    head = head.removeprefix(codecs.BOM_UTF8)
    if head[257:262] == b"ustar":  # refused by name, as it may hold structures
        return True
    if _FASTA.match(head):
        return bool(_FASTA_RECORD.search(head))
    return head.startswith(foldcomp.MAGIC) or bool(_MMCIF.match(head) or (b"\0" not in head and _PDB.search(head)))


def _format_of(data: bytes, name: str) -> str:
    if _PDB_HEADER.match(data):
        return "pdb"
    if _MMCIF.match(data):
        return "mmcif"
    if _FASTA.match(data):
        return "fasta"
    if not data or data.isspace():
        raise InputError("the file is empty")
    for pattern, cause in _UNSUPPORTED.items():
        if pattern.match(data, 0, _HEAD):
            raise InputError(cause)
    if b"\0" in data[:_HEAD]:
        raise InputError("is not a structure file or FASTA: it is binary, or text that is not UTF-8")
    if _PDB.search(data, 0, 16 * _HEAD):
        return "pdb"
    if _FASTA_NAME.search(name) or _FASTA_RECORD.search(data, 0, _HEAD):
        raise InputError("is not FASTA: it must begin with a line such as >name")
    raise InputError("is not a structure file (PDB, mmCIF) or FASTA")
