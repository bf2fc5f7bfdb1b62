"""Spell a path as git does, where the file system takes many spellings for one name."""

import os
from contextlib import suppress
from unicodedata import normalize


def folded(text: str) -> str:
    """Drop what the file systems of macOS and Windows ignore: case, and how accents are made."""
    return normalize("NFC", text).lower()


def as_stored(path: str, root: str) -> str:
    """Respell an absolute path below `root` with the names on disk. Any other is left alone."""
    top, names = path, []
    while not _is_same(top, root):
        top, name = os.path.split(top)
        if not name:
            return path
        names.append(name)
    stored = root
    for name in reversed(names):
        stored = os.path.join(stored, normalize("NFC", _stored_name(stored, name)))
    return stored


def _is_same(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except (OSError, ValueError):
        return False


def _stored_name(folder: str, name: str) -> str:
    with suppress(OSError):
        if os.path.lexists(os.path.join(folder, name)) and name not in (
            names := os.listdir(folder)
        ):
            return next((each for each in names if folded(each) == folded(name)), name)
    return name
