"""Make lessons of the review comments that teach something, for `import --from reviews`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from reflectgit.anchors.trees import committed_text
from reflectgit.base import dates, ids
from reflectgit.base.errors import MalformedError, ReflectError
from reflectgit.base.layout import in_store
from reflectgit.base.progress import Progress
from reflectgit.base.text import jaccard, plural, squeezed, words
from reflectgit.exchange import discovery, forges
from reflectgit.exchange.forges import Comment, CommentedLines, Download
from reflectgit.exchange.history import CurrentPaths
from reflectgit.exchange.model import (
    LINES_BYTES,
    Bookmark,
    Found,
    ImportRequest,
    Notice,
    Reading,
    Results,
    Skip,
    SourceFile,
)
from reflectgit.exchange.review_advice import Advice, Names, advice_in, blocks_of, is_nit, stated_in
from reflectgit.git.repo import Repo
from reflectgit.lesson import draft_files
from reflectgit.lesson.lesson_file import tree_path
from reflectgit.lesson.model import Anchor, Lesson
from reflectgit.rules.stated import with_stated_rules
from reflectgit.safety import policy
from reflectgit.safety.credentials import scrubbed
from reflectgit.search import terms
from reflectgit.store import files, places, state

_MOST_ANCHORS = 5

_CONTEXT_LINES = 3
_TELLING_CHARS = 8  # fewer, as in `} else {`, could be any code

_TAKEN_BACK = (
    r"(?i)\b(?:never ?mind|nvm|my (?:bad|mistake)|I was wrong|I misread|you(?:'re| are) right)\b"
)
_ALIKE = 0.6
_FILLER = frozenset(
    terms.of_text("always never avoid prefer please instead rather use here make sure")
)
_NEGATIONS = words("never avoid don't not cannot can't shouldn't mustn't")
_SWAP = r"(?i)\b(?:instead of|rather than|over|, not)\b"


class _Said(NamedTuple):
    comment: Comment
    advice: Advice


class _Topic(NamedTuple):
    """One piece of advice. It holds digests of its words, so that a bookmark keeps no text."""

    id: str  # its lesson's, which comes from the first comment that gave it
    wanted: list[str]
    unwanted: list[str]
    pulls: list[str]


def read(repo: Repo, request: ImportRequest, progress: Progress) -> Results:
    return (_from_files if request.paths else _from_forge)(repo, request, progress)


def _from_files(repo: Repo, request: ImportRequest, progress: Progress) -> Results:
    project = forges.project_of(repo)
    comments: list[Comment] = []
    for typed in request.paths:
        url = project.url if project else ""
        items = [item for file in _files_at(repo, typed) for item in _saved_in(file, url)]
        if items and not any(items):
            raise ReflectError(
                f"{typed} holds no review comments",
                "Save them with `gh api --paginate 'repos/{owner}/{repo}/pulls/comments'`",
            )
        if others := items.count(None):
            yield Notice(f"{typed}: passed over {plural(others, 'item')} with no comment in it")
        comments += filter(None, items)
    yield from _lessons_in(repo, comments, Topics(), progress)


def _files_at(repo: Repo, typed: str) -> list[str]:
    if os.path.isdir(typed):
        entries = (entry for entry in places.walk(typed) if entry.is_file(follow_symlinks=False))
        return sorted(entry.path for entry in entries if entry.name.endswith(".json"))
    return [
        each.file for each in discovery.at(repo, typed, "jsonl") if isinstance(each, SourceFile)
    ]


def _saved_in(file: str, project_url: str) -> Iterator[Comment | None]:
    try:
        for value in forges.json_values(files.read_text(file, LINES_BYTES) or ""):
            yield from forges.comments_in(value, project_url)
    except MalformedError as error:
        raise ReflectError(str(error.at(file.removeprefix(os.getcwd() + os.sep)))) from None


def _from_forge(repo: Repo, request: ImportRequest, progress: Progress) -> Results:
    forge = forges.forge_of(repo)
    key = ids.digest(forge.project.url.lower())
    saved = {} if request.again else state.get(repo, "reviews", key) or {}
    download, topics = Download(forge, str(saved.get("since") or "")), Topics(saved.get("topics"))
    comments: list[Comment] = []
    try:
        for comment in progress("Reading comments", download):
            comments.append(comment)  # what came before a failure is kept
    except ReflectError as error:
        if not comments and not isinstance(error, forges.RateLimitError):
            raise
        yield Notice(f"stopped after {plural(len(comments), 'comment')}, which are kept: {error}")
    yield from _lessons_in(repo, comments, topics, progress)
    reached = {"since": download.since, "topics": topics.all}
    yield Bookmark(lambda: state.put(repo, "reviews", key, scrubbed(reached)))


def _lessons_in(
    repo: Repo, comments: Sequence[Comment], topics: "Topics", progress: Progress
) -> Reading:
    """Yield a lesson, best first, for each piece of advice that is stated, explained or repeated."""
    comments = sorted(dict.fromkeys(comments), key=lambda comment: comment.created)
    withdrawn = _withdrawn(comments)
    groups: dict[str, list[_Said]] = defaultdict(list)
    pulls: dict[str, _Topic] = {}
    for comment in progress("Looking for advice", comments):
        for item in _advice_of(comment, comment in withdrawn):
            if isinstance(item, Skip):
                yield item
                continue
            id_ = draft_files.id_of(item.title)
            if not item.is_stated:
                topic = topics.note(item.gist, id_, comment.pull)
                id_, pulls[topic.id] = topic.id, topic
            groups[id_].append(_Said(comment, item))
    names = Names([name for each in comments for name in each.names], (c.body for c in comments))
    code, ranked = CurrentPaths(repo), []
    for id_, group in groups.items():
        group.sort(key=lambda said: (said.advice.is_stated, said.advice.has_reason), reverse=True)
        times, best = len(pulls[id_].pulls) if id_ in pulls else 1, group[0]
        if times < 2 and not best.advice.has_reason:
            yield from (
                Skip(said.comment.where, "advice given once, with no reason") for said in group
            )
            continue
        yield from (Skip(said.comment.where, "a duplicate") for said in group[1:])
        found = Found(_lesson(id_, group, times, names, code), best.comment.where)
        ranked.append(((best.advice.is_stated, times), found))
    yield from (found for _, found in sorted(ranked, key=lambda each: each[0], reverse=True))


def _advice_of(comment: Comment, is_withdrawn: bool) -> Iterator[Advice | Skip]:
    if comment.is_bot:
        yield Skip(comment.where, "a bot's comment")
        return
    blocks = blocks_of(comment.body)
    if stated := stated_in(blocks):
        yield from stated
    elif is_nit(blocks):
        yield Skip(comment.where, "a nit")
    elif not (advice := advice_in(blocks)):
        yield Skip(comment.where, "no advice that stands alone")
    elif is_withdrawn:
        yield Skip(comment.where, "taken back in its thread")
    else:
        yield advice


def _withdrawn(comments: Sequence[Comment]) -> set[Comment]:
    """Find the comments whose author later wrote "never mind" or the like in the same thread."""
    taken_back, found = set(), set()
    for comment in reversed(comments):
        voice = comment.thread, comment.names
        if voice in taken_back:
            found.add(comment)
        if comment.is_reply and re.search(_TAKEN_BACK, comment.body):
            taken_back.add(voice)
    return found


def _lesson(id_: str, group: list[_Said], times: int, names: Names, code: CurrentPaths) -> Lesson:
    comment, advice = group[0]
    recurs = f"Reviewers asked for this in {times} pull requests." if times > 1 else ""
    anchors = filter(None, (_anchor(code, said.comment.place) for said in group[:_MOST_ANCHORS]))
    created = dates.seconds_of(comment.created)
    lesson = Lesson(
        id=id_,
        title=names.removed_from(policy.redact(advice.title)),
        body=f"{names.removed_from(policy.redact(advice.body))}\n\n{recurs}".strip(),
        type="correction",
        tags=("review",),
        created=dates.day(created) if created else "",
        source=comment.where,
        held=True,
    )
    # Only the advice itself makes rules: the rest of a comment is about one diff.
    lesson = with_stated_rules(lesson, lesson.title, code.tree.has)
    return lesson._replace(anchors=tuple(dict.fromkeys((*anchors, *lesson.anchors))))


def _anchor(code: CurrentPaths, place: CommentedLines) -> Anchor | None:
    """Anchor to the commented lines if they are still there, and otherwise to their file."""
    try:
        path = tree_path(place.path)
    except MalformedError:
        return None
    if in_store(path) or path.startswith(".git/"):
        return None
    text = code.tree.text(path := code.of(path))
    lines = _find(_ending_at(code.repo, place), place.length, text) if text else None
    return Anchor(path, lines=lines)


def _ending_at(repo: Repo, place: CommentedLines) -> list[str]:
    """List the lines as the reviewer saw them, up to the last commented one."""
    if place.hunk:
        lines = [
            line for line in place.hunk.rstrip("\n").split("\n") if line[:1] not in ("@", "\\")
        ]
        other_side = "+" if lines and lines[-1].startswith("-") else "-"
        return [line[1:] for line in lines if not line.startswith(other_side)]
    if not place.line or not re.fullmatch(r"[0-9a-f]{7,64}", place.commit):
        return []
    text = committed_text(repo, f"{place.commit}:{place.path}")
    return text.split("\n")[: place.line] if text else []


def _find(seen: list[str], length: int, text: str) -> tuple[int, int] | None:
    """Find the last `length` lines of `seen`, taking in lines above until only one place fits."""
    wanted, lines = list(map(squeezed, seen)), list(map(squeezed, text.split("\n")))
    for size in range(min(length, len(wanted)), min(length + _CONTEXT_LINES, len(wanted)) + 1):
        passage = wanted[-size:]
        if len("".join(passage)) < _TELLING_CHARS:
            continue
        starts = [at for at, line in enumerate(lines) if line == passage[0]]
        starts = [at for at in starts if lines[at : at + size] == passage]
        if len(starts) == 1:
            return starts[0] + 1, starts[0] + size
    return None


class Topics:
    """Groups the comments that give the same advice, also across imports."""

    def __init__(self, saved: object = None) -> None:
        self.all: list[_Topic] = []
        self._by_term: dict[str, list[_Topic]] = defaultdict(list)
        with suppress(TypeError, ValueError):
            for id_, *lists in saved if isinstance(saved, list) else ():
                self._add(_Topic(str(id_), *(list(map(str, each)) for each in lists)))

    def note(self, gist: str, id_: str, pull: str) -> _Topic:
        """Find the topic that this advice repeats, or else start one with `id_`."""
        new = _Topic(id_, *_sides(gist), [])
        near = (topic for term in new.wanted + new.unwanted for topic in self._by_term[term])
        topic = next((topic for topic in near if _alike(topic, new)), None) or self._add(new)
        if pull and pull not in topic.pulls:
            topic.pulls.append(pull)
        return topic

    def _add(self, topic: _Topic) -> _Topic:
        self.all.append(topic)
        for term in topic.wanted + topic.unwanted:
            self._by_term[term].append(topic)
        return topic


def _sides(gist: str) -> tuple[list[str], list[str]]:
    """Split advice into the words for what to do, and those for what not to do."""
    first, *rest = re.split(_SWAP, gist, maxsplit=1)
    if _NEGATIONS.intersection(first.lower().split()):
        first, *rest = re.split(r"(?i), (?=use|prefer)", gist, maxsplit=1)
        return _digests("".join(rest)), _digests(first)
    return _digests(first), _digests("".join(rest))


def _digests(text: str) -> list[str]:
    return sorted({ids.digest(term, 8) for term in terms.of_text(text) if term not in _FILLER})


def _alike(one: _Topic, other: _Topic) -> bool:
    """Whether they want or forbid the same, and differ on neither side that both have."""
    pairs = ((one.wanted, other.wanted), (one.unwanted, other.unwanted))
    shares = [jaccard(set(ours), set(theirs)) for ours, theirs in pairs if ours and theirs]
    return bool(shares) and sum(shares) / len(shares) >= _ALIKE and all(shares)
