"""Lessons in commit messages: reverts, and fixes that say what the cause was."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from reflectgit.anchors.trees import WorkTree
from reflectgit.base import Progress, clip, dates, ids, layout, one_line
from reflectgit.base.text import split_sentences
from reflectgit.exchange.reading import Found, Notice, Reading, Skip
from reflectgit.git import FileChange, Repo, history
from reflectgit.git.messages import after_revert_prefix, is_revert, may_explain_fix, reverted
from reflectgit.git.revisions import Commit, is_shallow
from reflectgit.lesson.model import Anchor, Lesson
from reflectgit.lesson.titles import SHORT_TITLE_CHARS
from reflectgit.risks.file_kinds import role_of
from reflectgit.safety import policy

_MOST_ANCHORS = 5
_WIDE_FILES = 30
_BODY_CHARS = 4_000
_ACCOUNT_WORDS = 12
_AT_ONCE = 200

_FIX_PREFIX = r"(?i)^(?:[^\w\s]{1,2} )?(?:bug)?fix(?:\(([^)]*)\))?!?: *"
_TRIVIAL = (
    r"(?i)\b(?:typos?|spelling|lint(?:er|ing)?|whitespace|formatting|changelog|readme|bump"
    r"|merge conflicts?)\b|^(?:docs?|style|fixup!|squash!|wip)\b"
)
_NAMES_CAUSE = (
    r"(?i)\bcaused by\b|\broot cause\b|\bcause(?::| was| is)|\bbecause\b|\bdue to\b|\bturns? out\b"
    r"|\bthe (?:problem|issue|bug|reason|culprit) (?:here )?(?:is|was)\b"
)
_NAMES_EFFECT = (
    r"(?i)\bcaus(?:e[sd]?|ing)\b|\b(?:leads?|led|leading) to\b|\bresult(?:s|ed|ing)? in\b"
    r"|\bas a result\b|\botherwise\b|\bwhich (?:made|makes|meant|means|broke|breaks|left)\b"
    r"|[,;] so (?!that\b)|\bsince (?:the|it|we|they|a|an)\b|\btherefore\b"
)
# Many explanations have no word for the cause: they tell what happened, and when.
_TELLS_FAULT = (
    r"(?i)\b(?:when(?:ever)?|if|however|but|so|previously|used to|never|without|instead of"
    r"|(?:was|were|did|does|is)(?:n't| not))\b"
)
_BOILERPLATE = (
    r"(?im)^[ \t]*(?:this reverts commit [0-9a-f]+(?:,\s+reversing\s+changes made to [0-9a-f]+)?[.,]?"
    r"|\(cherry picked from .*|reverts \S*#\d+$|(?:fix(?:es)?|closes|resolves|refs?):? \S*\d$"
    r"|(?:[\w-]+-(?:by|id|on|to|url)|author|cc|link|fixes|git-svn-id|differential revision): .*"
    r"|(?:# )?conflicts:(?:\n#?\t.*)+|.{0,3}generated with \[.*|-{3,}$|reason for revert:)"
)


def lesson_of_revert(commit: Commit, changes: list[FileChange]) -> Lesson:
    """Say what was undone, and why if the message says."""
    reason = _explanation(commit)
    rest = after_revert_prefix(commit.subject)
    named, undone = rest is not None, rest or commit.subject
    if quoted := re.match(r'"(.+)"(.*)', undone):
        undone, remark = quoted[1], re.sub(r"\(#\d+\)", "", quoted[2]).strip(" :,-")
        reason = f"{remark}\n\n{reason}".strip()
    title = f'"{clip(policy.redact(undone), 100)}" was reverted' if named else undone
    if reason and named:
        title += ": " + split_sentences(one_line(reason.partition("\n\n")[0]))[0]
    commits = ", ".join(earlier.id[:12] for earlier in reverted(commit.message) if earlier.id)
    body = [reason or "The revert gives no reason.", commits and f"Reverted: {commits}."]
    return _lesson(commit, changes, title, "\n\n".join(filter(None, body)), "revert")


def lesson_of_fix(commit: Commit, changes: list[FileChange]) -> Lesson:
    title = re.sub(_FIX_PREFIX, lambda m: f"Fix in {m[1]}: " if m[1] else "Fix: ", commit.subject)
    return _lesson(commit, changes, title, _explanation(commit), "fix")


def read(repo: Repo, limit: int, progress: Progress) -> Iterator[Found | Skip | Notice]:
    """Yield the best lessons first. `limit` counts known ones too, so a rerun adds nothing."""
    if is_shallow(repo):
        yield Notice("this clone is shallow. For all of its history, `git fetch --unshallow`")
    if repo.head:
        newest_first = history.commits(repo, "--no-merges", "--topo-order", repo.head, "--")
        yield from _best(repo, progress("Reading commits", newest_first), limit)


def _best(repo: Repo, commits: Iterable[Commit], limit: int) -> Reading:
    candidates = []
    undone: set[str] = set()
    for commit in commits:
        holds = not any(commit.id[:digits] in undone for digits in range(7, len(commit.id) + 1))
        if holds:
            undone.update(earlier.id for earlier in reverted(commit.message))
        if not is_revert(commit.message) and not may_explain_fix(commit.message):
            continue
        if reason := _why_unfit(commit) if holds else "reverted later":
            yield Skip(_where(commit), reason)
        else:
            candidates.append(commit.id)
    current, ranked = CurrentPaths(repo), []
    for commit, changes in _with_changes(repo, candidates):
        lesson = (lesson_of_revert if is_revert(commit.message) else lesson_of_fix)(commit, changes)
        paths = dict.fromkeys(current.of(anchor.path) for anchor in _anchors(changes)[:_WIDE_FILES])
        anchors = tuple(Anchor(path) for path in paths if current.tree.has(path))
        if len(changes) > _WIDE_FILES and not is_revert(commit.message):
            yield Skip(_where(commit), "too wide to anchor")
        elif anchors or (is_revert(commit.message) and any(c.status == "D" for c in changes)):
            rank = _score(commit, changes), commit.time, commit.id
            found = Found(lesson._replace(anchors=anchors), _where(commit), touched=True)
            ranked.append((rank, found))
        else:
            yield Skip(_where(commit), "its files are gone")
    for index, (_, found) in enumerate(sorted(ranked, key=lambda each: each[0], reverse=True)):
        yield found if index < limit else Skip(found.where, f"not among the best {limit} (see -n)")


def _why_unfit(commit: Commit) -> str:
    if re.match(r'(?i)reapply |reland|revert "revert ', commit.subject):
        return "restores a reverted change"
    explained = _explanation(commit)
    if is_revert(commit.message):
        return "trivial" if not explained and re.search(_TRIVIAL, commit.subject) else ""
    if re.search(_TRIVIAL, commit.subject):
        return "trivial"
    tells = len(explained.split()) >= _ACCOUNT_WORDS and re.search(_TELLS_FAULT, explained)
    return "" if tells or _causes(f"{commit.subject}\n{explained}") else "a fix that gives no cause"


def _causes(text: str) -> int:
    text = one_line(text)
    return 2 * len(re.findall(_NAMES_CAUSE, text)) + len(re.findall(_NAMES_EFFECT, text))


def _score(commit: Commit, changes: list[FileChange]) -> float:
    """Rank a commit: by a stated cause, then words to learn from, then a narrow change to code."""
    explained = _explanation(commit)
    code = [change for change in changes if _is_code(change.path)]
    return (
        min(_causes(f"{commit.subject}\n{explained}"), 4)
        + min(len(explained.split()) / 30, 2)
        + (3 if is_revert(commit.message) and explained else 0)
        + (1 / len(code) if code else -2)
    )


def _lesson(commit: Commit, changes: list[FileChange], title: str, body: str, tag: str) -> Lesson:
    title = one_line(policy.redact(title)).rstrip(".") or f"Commit {commit.id[:12]}"
    if len(title) > SHORT_TITLE_CHARS and tag == "fix":
        body = f"{title}\n\n{body}".strip()
    return Lesson(
        id=ids.id_from(f"commit {commit.id}".encode()),
        title=clip(title, SHORT_TITLE_CHARS),
        body=clip(body, _BODY_CHARS),
        tags=(tag,),
        created=dates.day(commit.time),
        anchors=_anchors(changes)[:_MOST_ANCHORS],
        source=_where(commit),
    )


def _anchors(changes: list[FileChange]) -> tuple[Anchor, ...]:
    """Anchor to the code that changed most, or to the folders of deleted files."""
    ours = [change for change in changes if not any(map(layout.in_store, change.paths))]
    ours.sort(key=lambda change: (-change.added - change.deleted, change.path))
    kept = [change.path for change in ours if change.status != "D"]
    folders = (posixpath.dirname(change.path) for change in ours)
    paths = list(filter(_is_code, kept)) or kept or [f"{name}/" for name in folders if name]
    return tuple(map(Anchor, dict.fromkeys(paths)))


def _is_code(path: str) -> bool:
    return not layout.in_store(path) and role_of(path) not in ("docs", "test")


def _explanation(commit: Commit) -> str:
    """The body without trailers and quoted messages. It is redacted before anything cuts it."""
    body = commit.message.partition("\n")[2].partition("Original change's description:")[0]
    squashed = re.sub(r" \(#\d+\)$", "", commit.subject)  # a squash lists its first subject again
    body = body.lstrip("\n").removeprefix(f"* {squashed}\n")
    body = re.sub(r"(?m)^[ \t]+$", "", re.sub(_BOILERPLATE, "", body.replace("\r", "")))
    return policy.redact(re.sub(r"\n{3,}", "\n\n", body).strip())


def _where(commit: Commit) -> str:
    return f"commit {commit.id[:12]}"


def _with_changes(repo: Repo, ids: list[str]) -> Iterator[tuple[Commit, list[FileChange]]]:
    for start in range(0, len(ids), _AT_ONCE):
        yield from history.changes(repo, "--no-walk", *ids[start : start + _AT_ONCE], "--")


class CurrentPaths:
    """Where the files of old commits are now."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.tree = WorkTree(repo, {})

    def of(self, path: str) -> str:
        return path if self.tree.has(path) else self._renamed.get(path, path)

    @cached_property
    def _renamed(self) -> dict[str, str]:
        latest: dict[str, str] = {}
        renames = history.changes(self.repo, "--diff-filter=R", "HEAD", "--", lines=False)
        for _, changes in renames if self.repo.head else ():
            for change in changes:
                latest.setdefault(change.old_path, latest.get(change.path, change.path))
        return latest
