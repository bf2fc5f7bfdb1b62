"""Find credentials in what is about to be committed under `.reflect/`."""

from collections.abc import Iterable

from reflectgit.base import MalformedError, Problem, layout
from reflectgit.git import FileChange, Repo, objects
from reflectgit.safety.credentials import credential_fault, find_credentials
from reflectgit.store import files, places

# Far above the limit on a lesson: being too long to serve must not let a credential through.
_SCANNED_BYTES = 64 * 1024 * 1024


def in_changes(repo: Repo, changes: Iterable[FileChange]) -> list[Problem]:
    blobs = {c.path: c.blob for c in changes if layout.in_store(c.path) and c.status != "D"}
    return [p for file in objects.read_files(repo, blobs).items() for p in in_data(*file)]


def in_files(repo: Repo, paths: Iterable[str]) -> list[Problem]:
    real = (path for path in paths if not places.first_link(repo.root, path))
    contents = ((path, files.read_bytes(repo.path(path), _SCANNED_BYTES) or b"") for path in real)
    return [problem for path, data in contents for problem in in_data(path, data)]


def in_data(path: str, data: bytes) -> list[Problem]:
    try:
        text = files.decode(data, len(data))
    except MalformedError:
        text = data.decode("latin-1")
    # Only a lesson may declare a value harmless: no other file shows its reviewer a warning.
    in_lesson = path.startswith(f"{layout.LESSONS}/") and path.endswith(".md")
    return [
        Problem(path, span.line(text), credential_fault(span.kind, in_lesson=in_lesson))
        for span in find_credentials(text, None if in_lesson else ())
    ]
