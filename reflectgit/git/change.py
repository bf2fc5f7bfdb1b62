"""One file's part in a diff."""

from typing import NamedTuple

BLOB_DIGITS = 12
NO_BLOB = "0" * BLOB_DIGITS


class FileVersion(NamedTuple):
    """A file's content: a blob, or what is on disk. With neither, the file is absent."""

    path: str
    blob: str = ""
    on_disk: bool = False

    @property
    def is_blob(self) -> bool:
        return not self.on_disk and bool(self.blob.strip("0"))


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

    @property
    def alters_content(self) -> bool:
        """Whether any line may differ: not so in a submodule, a pure rename or a change of mode."""
        return not self.is_submodule and (self.status == "A" or self.blob != self.old_blob)

    def versions(self, on_disk: bool = False) -> tuple[FileVersion, FileVersion]:
        """Return the file before and after the change."""
        old = FileVersion(self.old_path or self.path, self.old_blob)
        return old, FileVersion(self.path, self.blob, on_disk and self.status != "D")
