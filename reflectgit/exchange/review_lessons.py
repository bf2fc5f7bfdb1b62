"""Gather the review comments that are worded as advice, for `import --from reviews`.

Whether the advice holds beyond its diff is for whoever reviews the draft, or their agent, to judge."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from markdown_it import MarkdownIt

from reflectgit.anchors.trees import committed_text
from reflectgit.base import Progress, clip, dates, ids, layout, one_line, plural, words
from reflectgit.base.errors import MalformedError, ReflectError
from reflectgit.base.text import capitalised, jaccard, split_sentences, squeezed
from reflectgit.exchange import discovery, forges, reading
from reflectgit.exchange.forges import Comment, CommentedLines, Forge
from reflectgit.exchange.history import CurrentPaths
from reflectgit.exchange.reading import Bookmark, Found, Notice, Reading, Results, Skip, SourceFile
from reflectgit.git import Repo
from reflectgit.lesson import draft_files, lesson_file, titles
from reflectgit.lesson.model import Anchor, Lesson
from reflectgit.rules.stated import with_stated_rules
from reflectgit.safety import credentials, policy
from reflectgit.search import terms
from reflectgit.store import files, places, state

_BODY_CHARS = 1_500
_LESSON_LINE = (
    r"(?im)^[ \t]*[*_]{0,2}lesson(?: learne?[dt])?[*_]{0,2}[ \t]*:(?:[*_]{1,2}(?=\s))?\s*"
)
_LEAD_IN = r"(?i)^(?:(?:also|and|btw|please|pls|hint|note|in general|in this \w+)\b[,:]? )+"
_ORDER = (
    r"(?i)^(?:we |you (?=can))?(?:never(?! mind)|always|avoid|prefer|use|(?:don't|do not|can't|cannot) use"
    r"|(?:don't|do not)(?! (?:think|know|worry|mind|see|have|need)\b)) \S"
    r"|\b(?:must(?! have been)|should (?:always|never|avoid|use))\b"
)
# Such a statement needs no other reason.
_CONVENTION = (
    r"(?i)\bwe (?:don't )?(?:usually|generally|typically|normally)\b|\bconvention (?:is|to)\b"
    r"|\b(?:is|has been) deprecated\b"
)
_REASON = r"(?i)[,;]? (?:because|since|otherwise|so that)\b|[:;] |, as "
# These only mean something beside the diff.
_POINTING = r"(?i)\b(?:this|that|these|those|it|them|there|above|below|same|I|now|anymore)\b"
_NIT = r"(?i)\W*(?:\w+[ -])?(?:nit(?:s|pick\w*)?|typo|minor|optional)\b"

_PARSER = MarkdownIt("commonmark").disable(["inline", "lheading"])
_LONGEST_COMMENT = 20_000
_HIDDEN = r"(?s)<!--.*?-->|<details\b.*?</details>|<blockquote\b.*?</blockquote>"
_GITLAB_QUOTE = r"(?ms)^>>>[ \t]*$.*?^>>>[ \t]*$"
# Below an answer that was sent by mail comes the whole of the message that it answers.
_MAIL_QUOTE = r"(?ms)^On [^\n]{5,120}\n?[^\n]{0,80}wrote:.*"

_CODE = r"(```.*?(?:```|\Z)|``[^\n]+?``|`[^`\n]+`)"

_STAND_IN = "someone"
_MENTION = r"(?<![\w/@.])@(\w[\w-]*(?:\.\w[\w-]*)*(?:/[\w-]+)?)"
_MENTIONS = rf"(?:{_MENTION}(?:,? and)?[ \t,:]*)+"
# A forge shows these as mentions too, but they are code that was typed without backticks.
_ANNOTATIONS = words("""
    Autowired Bean Before Component Deprecated Inject NonNull NotNull Nullable Override
    SuppressWarnings Test Transactional classmethod dataclass deprecated import media param property
    return returns staticmethod throws ts-expect-error ts-ignore types/node
""")
_CREDITED = (
    r"(?<=\b[Aa]s )[A-Z][a-z]+(?: [A-Z][a-z]+)?(?= (?:said|says|noted|mentioned|pointed|suggested))"
)


class Advice(NamedTuple):
    title: str
    body: str
    gist: str  # the instruction without its reason, by which two comments are compared
    has_reason: bool
    is_stated: bool = False  # on a `Lesson:` line


class CommentBlock(NamedTuple):
    """A paragraph, a list item or a block of code, which has no `sentences`."""

    text: str
    sentences: tuple[str, ...] = ()
    is_item: bool = False


def stated_in(blocks: Sequence[CommentBlock]) -> list[Advice]:
    """List the `Lesson:` lines. The rest of the comment is the body of each."""
    lines, rest = [], []
    for block in blocks:
        before, *stated = re.split(_LESSON_LINE, block.text) if block.sentences else [block.text]
        rest.append(block._replace(text=before))
        for text in stated:
            # A line that was wrapped goes on in lower case.
            line, *after = re.split(r"(?<=[.!?])[ \t]*\n|\n(?![a-z`])", text, maxsplit=1)
            lines.append(one_line(line))
            rest += [CommentBlock(more, (more,)) for more in after]
    found = []
    for line in filter(None, lines):
        title, more = titles.title_and_body(line)
        body = f"{more}\n\n{_joined(rest)}".strip()
        found.append(Advice(titles.plain(title), body, title, has_reason=True, is_stated=True))
    return found


def advice_in(blocks: Sequence[CommentBlock]) -> Advice | None:
    """Find a comment's first sentence that is worded as an order or a convention, and stands alone."""
    for index, block in enumerate(blocks):
        for at, sentence in enumerate(block.sentences):
            text = re.sub(_LEAD_IN, "", sentence.replace("\u2019", "'"))
            gist, *reason = re.split(_REASON, text, maxsplit=1)
            prose = re.sub(_CODE, "code", gist)
            is_convention = re.search(_CONVENTION, prose)
            is_advice = is_convention or re.search(_ORDER, prose)
            if "?" in text or not is_advice or re.search(_POINTING, prose):
                continue
            title = clip(titles.plain(capitalised(text)), titles.SHORT_TITLE_CHARS)
            is_whole = len(text) <= titles.SHORT_TITLE_CHARS
            rest = block._replace(text=" ".join(block.sentences[at + is_whole :]))
            has_reason = bool(is_convention or reason or block.sentences[at + 1 :])
            return Advice(title, _joined([rest, *blocks[index + 1 :]]), gist, has_reason)
    return None


def _joined(blocks: Sequence[CommentBlock]) -> str:
    texts = (("- " if b.is_item else "") + b.text.strip() for b in blocks if b.text.strip())
    body = ""
    for text in texts:
        if body and len(body + text) > _BODY_CHARS:
            break
        body += f"{text}\n\n"
    return clip(body.strip(), 2 * _BODY_CHARS)


def blocks_of(body: str) -> list[CommentBlock]:
    """Split a comment, and leave out what it quotes or hides."""
    text = body[:_LONGEST_COMMENT]
    for pattern in (_MAIL_QUOTE, _GITLAB_QUOTE, _HIDDEN):
        text = re.sub(pattern, "", text)
    blocks, quotes, items = [], 0, 0
    for token in _PARSER.parse(_without_address(text)):
        quotes += token.nesting if token.tag == "blockquote" else 0
        items += token.nesting if token.tag == "li" else 0
        if quotes:
            continue
        if token.type == "inline":
            blocks.append(CommentBlock(token.content, _sentences_of(token.content), items > 0))
        elif token.type in ("fence", "code_block") and token.content.strip():
            fence = token.markup or "```"
            language = "" if token.info.startswith("suggestion") else token.info
            blocks.append(CommentBlock(f"{fence}{language}\n{token.content.rstrip()}\n{fence}"))
    return blocks


def _sentences_of(paragraph: str) -> tuple[str, ...]:
    lines = map(one_line, re.split(r"\n(?=[A-Z][a-z]+\b)", paragraph))
    return tuple(sentence for line in lines if line for sentence in split_sentences(line))


def _without_address(text: str) -> str:
    """Remove the mentions that only say whom a comment is for, at the start or end of a line."""
    text = re.sub(rf"(?im)^[ \t]*(?:hi|hey|hello)?[ ,]*{_MENTIONS}(?:- )?", _unless_code, text)
    return re.sub(rf"(?i)\(?/?\b(?:cc|fyi|ping):? {_MENTIONS}\)?\.?", "", text)


def _unless_code(mentions: re.Match[str]) -> str:
    is_code = mentions[1] in _ANNOTATIONS or mentions.string.count("```", 0, mentions.start()) % 2
    return mentions[0] if is_code else ""


class Names:
    """The people who wrote or were mentioned in some comments."""

    def __init__(self, authors: Iterable[str], texts: Iterable[str]) -> None:
        mentioning = (text for text in texts if "@" in text)
        prose = (part for text in mentioning for part in re.split(_CODE, text, flags=re.S)[::2])
        mentioned = {name for part in prose for name in re.findall(_MENTION, part)} - _ANNOTATIONS
        parts = {part for name in authors for part in name.split() if len(part) > 1}
        self._authors = {part.lower() for part in parts}
        self._known = self._authors | {name.lower() for name in mentioned}

    def removed_from(self, text: str) -> str:
        parts = re.split(_CODE, text, flags=re.S)
        parts[::2] = map(self._from_prose, parts[::2])
        parts[1::2] = map(self._from_code, parts[1::2])
        return "".join(parts)

    def _from_prose(self, text: str) -> str:
        text = re.sub(_MENTION, lambda at: at[0] if at[1] in _ANNOTATIONS else _STAND_IN, text)
        text = re.sub(_CREDITED, _STAND_IN, text)
        text = re.sub(r"https?://[^\s<>)\]]*[\w/]|\w+(?:[-.]\w+)*", self._unless_name, text)
        return re.sub(rf"{_STAND_IN}(?: {_STAND_IN})+", _STAND_IN, text)

    def _unless_name(self, word: re.Match[str]) -> str:
        text = word[0]
        if "://" in text:
            return "(link)" if self._known & set(re.split(r"[/~=?&#]", text.lower())) else text
        if text.lower() not in self._known:
            return text
        # A login can be a plain word, such as `test`. That is a name only with a capital mid-sentence.
        is_plain = text.isalpha() and terms.EVERYDAY.issuperset(terms.of_text(text))
        is_named = text.istitle() and re.search(r"[a-z,] $", word.string[: word.start()][-2:])
        return text if is_plain and not is_named else _STAND_IN

    def _from_code(self, code: str) -> str:
        def replaced(word: re.Match[str]) -> str:
            name = word[2].lower()
            is_person = name in self._authors or (word[1] == "TODO(" and name in self._known)
            return word[1].strip("@") + _STAND_IN if is_person else word[0]

        return re.sub(r"(@|TODO\(|FIXME\(|\.com/|/home/|/Users/)([\w-]+)", replaced, code)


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


def from_files(repo: Repo, paths: Sequence[str], progress: Progress) -> Results:
    url = project.url if (project := forges.project_of(repo)) else ""
    comments: list[Comment] = []
    for typed in paths:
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
    found = discovery.at(repo, typed, "jsonl")
    return [each.file for each in found if isinstance(each, SourceFile)]


def _saved_in(file: str, project_url: str) -> Iterator[Comment | None]:
    try:
        for value in forges.json_values(files.read_text(file, reading.LINES_BYTES) or ""):
            yield from forges.comments_in(value, project_url)
    except MalformedError as error:
        raise ReflectError(str(error.at(file.removeprefix(os.getcwd() + os.sep)))) from None


def from_forge(repo: Repo, progress: Progress, *, again: bool) -> Results:
    forge = Forge(repo)
    key = ids.digest(forge.project.url.lower())
    saved = {} if again else state.get(repo, "reviews", key) or {}
    forge.since, topics = str(saved.get("since") or ""), Topics(saved.get("topics"))
    comments: list[Comment] = []
    try:
        for comment in progress("Reading comments", forge):
            comments.append(comment)  # what came before a failure is kept
    except ReflectError as error:
        if not comments and not isinstance(error, forges.RateLimitError):
            raise
        yield Notice(f"stopped after {plural(len(comments), 'comment')}, which are kept: {error}")
    yield from _lessons_in(repo, comments, topics, progress)
    reached = {"since": forge.since, "topics": topics.all}
    yield Bookmark(lambda: state.put(repo, "reviews", key, credentials.scrubbed(reached)))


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
            yield from (Skip(s.comment.where, "advice given once, with no reason") for s in group)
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
    opening = next((block.text for block in blocks if block.sentences), "")
    if stated := stated_in(blocks):
        yield from stated
    elif re.match(_NIT, opening):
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
        path = lesson_file.tree_path(place.path)
    except MalformedError:
        return None
    if layout.in_store(path) or path.startswith(".git/"):
        return None
    text = code.tree.text(path := code.of(path))
    lines = _find(_ending_at(code.repo, place), place.length, text) if text else None
    return Anchor(path, lines=lines)


def _ending_at(repo: Repo, place: CommentedLines) -> list[str]:
    """List the lines as the reviewer saw them, up to the last commented one."""
    if place.hunk:
        hunk = place.hunk.rstrip("\n").split("\n")
        lines = [line for line in hunk if not line.startswith(("@", "\\"))]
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
