"""Turn a file's bytes into text, and back without damage."""

from typing import NamedTuple

from reflectgit.base.errors import MalformedFileError

UTF_8 = "utf-8"

_MARK = "\ufeff"
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_WINDOWS = ("cp1250", "cp1251", "cp1252", "cp1253", "cp932", "gb18030", "cp949", "big5")
# Added to the library's confidence. An accent or two in English fits any of the code pages.
_PREFERRED = {"cp1252": 0.06}


class Decoded(NamedTuple):
    text: str
    encoding: str


def decoded(data: bytes) -> Decoded:
    """Read text, less any byte-order mark. A byte that means nothing is read as U+FFFD."""
    encoding = _encoding_of(data)
    return Decoded(data.decode(encoding, "replace").lstrip(_MARK), encoding)


def exactly(data: bytes) -> Decoded:
    """Read text that encodes to the same bytes again, byte-order mark and all, or refuse."""
    encoding = _encoding_of(data)
    text = data.decode(encoding, "replace")
    if text.encode(encoding, "replace") != data:
        line = text.count("\n", 0, max(text.find("\ufffd"), 0)) + 1
        message = f"is not valid {encoding.upper()}: line {line} has a byte that would be lost"
        raise MalformedFileError(message, "Save it as UTF-8", line)
    return Decoded(text, encoding)


def encoded(text: str, encoding: str) -> bytes:
    """Encode a file's new text, or refuse if its encoding lacks one of the characters."""
    try:
        return text.encode(encoding, "surrogateescape")
    except UnicodeEncodeError as error:
        lacking = f"U+{ord(text[error.start]):04X}"
        raise MalformedFileError(
            f"is not in UTF-8, so it cannot hold the character {lacking}", "Save it as UTF-8"
        ) from None


def saved_like(old: bytes, text: str) -> bytes:
    """Encode the text that replaces `old`, with its encoding, byte-order mark and line ends."""
    before, encoding = exactly(old)
    text = text.replace("\n", "\r\n") if "\r\n" in before else text
    return encoded(_MARK + text if before.startswith(_MARK) else text, encoding)


def _encoding_of(data: bytes) -> str:
    # Every hook reads some UTF-8, and the library costs several interpreter starts. It would also
    # garble a whole UTF-8 file for one stray byte, so a few of those are let pass.
    text = data.decode(errors="ignore")
    stray_bytes = len(data) - len(text.encode())
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if 2 * stray_bytes <= beyond_ascii and "\0" not in text:
        return UTF_8
    import chardet

    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data),
        compat_names=False,
        include_encodings=(UTF_8, *_WIDE, *_WINDOWS),
    )
    best = max(guesses, key=lambda g: g["confidence"] + _PREFERRED.get(g["encoding"] or "", 0))
    if best["encoding"] in ("utf-16", "utf-32"):  # these codecs would forget the byte order
        return f"{best['encoding']}-{'le' if data[0] == 0xFF else 'be'}"
    return best["encoding"] or UTF_8
