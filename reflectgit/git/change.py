"""One file's part in a diff."""

from typing import NamedTuple

BLOB_DIGITS = 12
NO_BLOB = "0" * BLOB_DIGITS


class FileChange(NamedTuple):
    """A changed file. `status` is git's letter, and `old_path` differs only in a rename."""

    path: str
    status: str = "M"
    blob: str = NO_BLOB
    old_path: str = ""
    old_blob: str = NO_BLOB
    added: int = 0
    deleted: int = 0
    is_submodule: bool = False

    @property
    def paths(self) -> tuple[str, ...]:
        """Both sides of a rename, or the one path."""
        return (self.old_path, self.path) if self.status == "R" else (self.path,)
