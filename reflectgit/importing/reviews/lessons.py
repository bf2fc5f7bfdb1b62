"""Choose the comments that teach something, and make a lesson of each piece of advice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reflectgit.base import dates
from reflectgit.base.progress import Progress
from reflectgit.git.repo import Repo
from reflectgit.guardrails.stated.read import with_stated_rules
from reflectgit.importing.model import Found, Reading, Skip
from reflectgit.importing.reviews import wording
from reflectgit.importing.reviews.advice import Advice, advice_in, stated_in
from reflectgit.importing.reviews.commented_code import CommentedCode
from reflectgit.importing.reviews.comments import Comment
from reflectgit.importing.reviews.names import Names
from reflectgit.importing.reviews.prose import blocks_of
from reflectgit.importing.reviews.recurrence import Topic, Topics
from reflectgit.lesson import text_key
from reflectgit.lesson.model import Lesson
from reflectgit.safety import policy

_MOST_ANCHORS = 5


class _Said(NamedTuple):
    comment: Comment
    advice: Advice


def lessons_in(
    repo: Repo, comments: Sequence[Comment], topics: Topics, progress: Progress
) -> Reading:
    """Yield a lesson, best first, for each piece of advice that is stated, explained or repeated."""
    comments = sorted(dict.fromkeys(comments), key=lambda comment: comment.created)
    withdrawn = _withdrawn(comments)
    groups: dict[str, list[_Said]] = defaultdict(list)
    pulls: dict[str, Topic] = {}
    for comment in progress("Looking for advice", comments):
        for item in _read(comment, comment in withdrawn):
            if isinstance(item, Skip):
                yield item
                continue
            id_ = text_key.id_of(item.title)
            if not item.is_stated:
                topic = topics.note(item.gist, id_, comment.pull)
                id_, pulls[topic.id] = topic.id, topic
            groups[id_].append(_Said(comment, item))
    names = Names([name for each in comments for name in each.names], (c.body for c in comments))
    code, ranked = CommentedCode(repo), []
    for id_, group in groups.items():
        group.sort(key=lambda said: (said.advice.has_reason, said.advice.score), reverse=True)
        times, best = len(pulls[id_].pulls) if id_ in pulls else 1, group[0]
        if times < 2 and not best.advice.has_reason:
            yield from (
                Skip(said.comment.where, "advice given once, with no reason") for said in group
            )
            continue
        yield from (Skip(said.comment.where, "a duplicate") for said in group[1:])
        found = Found(_lesson(id_, group, times, names, code), best.comment.where)
        ranked.append((best.advice.score + times, found))
    yield from (found for _, found in sorted(ranked, key=lambda each: -each[0]))


def _read(comment: Comment, is_withdrawn: bool) -> Iterator[Advice | Skip]:
    if comment.is_bot:
        yield Skip(comment.where, "a bot's comment")
        return
    blocks = blocks_of(comment.body)
    if stated := stated_in(blocks):
        yield from stated
    elif any(wording.is_nit(block.text) for block in [b for b in blocks if b.sentences][:1]):
        yield Skip(comment.where, "a nit")
    elif not (advice := advice_in(blocks, is_reply=comment.is_reply)):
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
        if comment.is_reply and wording.takes_back(comment.body):
            taken_back.add(voice)
    return found


def _lesson(id_: str, group: list[_Said], times: int, names: Names, code: CommentedCode) -> Lesson:
    comment, advice = group[0]
    recurs = f"Reviewers asked for this in {times} pull requests." if times > 1 else ""
    anchors = filter(None, (code.anchor(said.comment.place) for said in group[:_MOST_ANCHORS]))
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
