"""Pin an anchor to the code as it is, and later recover what that was."""

import os
from copy import copy

from reflectgit.anchors import fingerprints, passages, symbols
from reflectgit.anchors.passages import Baseline
from reflectgit.anchors.trees import SOURCE_BYTES, WorkTree, committed_text
from reflectgit.base.errors import ReflectError
from reflectgit.git.change import BLOB_DIGITS
from reflectgit.git.repo import Repo
from reflectgit.lesson.model import Anchor


def pin(repo: Repo, anchor: Anchor) -> Anchor:
    """The anchor with its blob and digest. A folder, a glob or a file yet to come has neither."""
    tree = WorkTree(repo, {})
    blob, text = tree.blob(anchor.path), tree.text(anchor.path)
    if anchor.narrow:
        if text is None:
            raise _unreadable(repo, anchor)
        _require_passage(anchor, text)
    if not blob:
        return anchor
    if anchor.narrow and repo.attempt("check-ignore", "-q", "--", anchor.path).returncode:
        # Keep this version, which may never be committed, to diff against.
        blob = repo.ask("hash-object", "-w", "--", anchor.path) or blob
    digest = "" if text is None else passages.baseline_in(anchor, text).digest
    return anchor._replace(blob=blob[:BLOB_DIGITS], digest=digest)


def recover(repo: Repo, anchor: Anchor, lesson_path: str, tip: str) -> Baseline | None:
    """Read the old code from the anchor's blob, or else from its lesson's last commit.

    `None` for an anchor that was typed by hand and is not committed yet: it means today's code.
    """
    if anchor.blob and (text := _read(repo, anchor.blob)) is not None:
        return passages.baseline_in(anchor, text)
    commit = _last_written(repo, lesson_path, tip)
    text = _read(repo, f"{commit}:{anchor.path}") if commit else None
    if not anchor.digest:
        return None if text is None else passages.baseline_in(anchor, text)
    bare = Baseline(anchor.digest)
    if text is None:
        return bare
    if not anchor.narrow:
        return bare._replace(text=text)
    then = passages.find_in(anchor, bare, anchor.path, text)  # a squash may have kept it whole
    return Baseline(anchor.digest, text, then.lines) if then.state == "fresh" else bare


def was_twin(
    repo: Repo, anchor: Anchor, old: Baseline, lesson_path: str, tip: str, path: str
) -> bool:
    """Whether `path` had its own copy of the passage while the anchor's file still had it too."""
    commit = _last_written(repo, lesson_path, tip) or tip
    texts = ((name, _read(repo, f"{commit}:{name}")) for name in (path, anchor.path))
    return bool(commit) and all(
        text and passages.copy_in(anchor, old, name, text) for name, text in texts
    )


def _last_written(repo: Repo, lesson_path: str, tip: str) -> str:
    return repo.ask("--literal-pathspecs", "rev-list", "-1", tip, "--", lesson_path) if tip else ""


def _read(repo: Repo, name: str) -> str | None:
    offline = copy(repo)
    offline.env = {**repo.env, "GIT_NO_LAZY_FETCH": "1"}
    return committed_text(offline, name)


def _unreadable(repo: Repo, anchor: Anchor) -> ReflectError:
    file, hint = repo.path(anchor.path), "Anchor to the path alone"
    if not os.path.lexists(file):
        why, hint = "does not exist", "Check the path"
    elif os.path.islink(file):
        why, hint = "is a symbolic link", "Anchor to the file that it leads to"
    elif os.path.isdir(file):
        why = "is a folder"
    elif os.path.getsize(file) > SOURCE_BYTES:
        why = f"is larger than the limit of {SOURCE_BYTES >> 20} MiB for lines and symbols"
    elif not os.access(file, os.R_OK):
        why, hint = "cannot be read", "Check its permissions"
    else:
        why = "is not a text file"
    return ReflectError(f"cannot anchor to {anchor}: {anchor.path} {why}", hint)


def _require_passage(anchor: Anchor, text: str) -> None:
    if anchor.lines and not anchor.symbol:
        count = text.count("\n") + (not text.endswith("\n"))
        if anchor.lines[1] > count or not fingerprints.cut(text, anchor.lines).strip():
            why = f"the file has {count} lines" if anchor.lines[1] > count else "they are blank"
            raise ReflectError(f"cannot anchor to {anchor}: {why}", "Check the line numbers")
        return
    if not symbols.is_supported(anchor.path):
        raise ReflectError(
            f"cannot anchor to {anchor}: reflectgit does not know this language's symbols",
            f"Anchor to lines, like {anchor.path}:10-24",
        )
    named = symbols.named(anchor.path, text, anchor.symbol)
    if not named:
        from difflib import get_close_matches

        known = [definition.names[-1] for definition in symbols.definitions(anchor.path, text)]
        close = get_close_matches(anchor.symbol, known, 1)
        hint = f"Did you mean `{close[0]}`?" if close else "Check the name, or anchor to lines"
        raise ReflectError(f"{anchor.path} does not define `{anchor.symbol}`", hint)
    if named[1:] and len(named[0].names) == len(named[1].names):
        choices = " or ".join(f"`{definition}`" for definition in named[:4])
        raise ReflectError(f"`{anchor.symbol}` is ambiguous in {anchor.path}", f"Write {choices}")
