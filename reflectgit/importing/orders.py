"""Say which imported instructions always hold, so that rules may be read from them."""

import re
from collections.abc import Callable, Sequence

from reflectgit.base import globs
from reflectgit.guardrails.stated.read import with_stated_rules
from reflectgit.importing import fields, wording
from reflectgit.importing.model import Found
from reflectgit.importing.outline import Block
from reflectgit.lesson.model import Lesson

# A heading that names an occasion, a place or a reader, where others name a topic.
_CASE = (
    r"(?i)\b(?:releas\w+|hotfix\w*|deploy\w*|publishing|debugging|upgrading|migrating|incidents?"
    r"|emergenc\w+|prod|production|staging|local(?:ly)?|ci|sandbox|containers?|windows|macos|linux"
    r"|legacy|old|prototyp\w+|spikes?|experiment\w*|optional|examples?|exceptions?|allowed"
    r"|front.?end|back.?end|mobile|ios|android|branch(?:es)?|maintainers?|humans?|reviewers?"
    r"|services?|apps?|website|contributors|subagents?|mode)\b|\w/"
)
# A heading that names one part of the code. A command is still banned everywhere.
_PART = r"(?i)\b(?:test(?:s|ing)?|migrations?|scripts?|docs|documentation|handlers|controllers|views|cli)\b"
_PLACE = r"(?i)^\W*(?:in|on|for|inside|within|with|without|working|writing|adding|editing)\b"
_BEFORE = (
    r"(?i)\W*(?:(?:run|required|checks?) )*(before (?:you |every |each |a |any )?(?:commit|push|finish)\w*)"
    r"(?:,? (?:always )?run)?\W*$"
)
# A heading under which a command is text in a file, and not one that the agent runs.
_SCRIPTS = r"(?i)\b(?:dockerfiles?|makefiles?|(?:shell|bash) script(?:s|ing)|github actions)\b"
# A later sentence that allows some of what was banned. One with code in it names a replacement.
_EXCEPTION = (
    r"(?im)(?:^\W*|\. )(?:(?:the (?:only|one) )?exceptions?(?:\W{0,2}:| is | are )|except |unless "
    r"|[^`.\n]* (?:may (?:use|call|run|print|still)|(?:is|are) (?:fine|ok|okay|allowed|exempt))\b"
    r"[^`.\n]*(?:\.|$))"
)
_FORBIDDEN = r"(?i)\W*(?:forbidden|banned|prohibited)(?: commands)?\W*$"


def of(lesson: Lesson, context: Sequence[str]) -> str:
    """Word a lesson as an order. It is empty if a heading or an exception limits it as no rule can."""
    if re.search(_EXCEPTION, lesson.body):
        return ""
    title, occasion = re.sub(r"(?i)^[^\w`]*(never|always|don't): ", r"\1 ", lesson.title), ""
    for heading in context:
        if _is_ban(heading):
            if not wording.opens_with_ban(title):
                title = f"Never use {title}" if title[:1] == "`" else f"Never {_lowered(title)}"
        elif before := re.match(_BEFORE, heading):
            occasion = f" {_lowered(before[1])}"
        elif _is_condition(heading):
            return ""
    if occasion and title.startswith("`") and title.endswith("`"):
        title = f"Run {title}"
    stop = ":" if re.match(r"[-*] |```|\d\. ", lesson.body) else "."
    return f"{title}{occasion}{stop}\n{lesson.body}".strip()


def of_list(blocks: Sequence[Block], context: Sequence[str]) -> str:
    """Word as orders the items of a list that stays whole. A procedure's steps are for its occasion."""
    is_checklist = any(re.match(_BEFORE, each) or _is_ban(each) for each in context)
    items = (b for b in blocks if b.kind == "bullet" or (b.kind == "step" and is_checklist))
    if any(block.kind == "paragraph" and wording.limits(block.text) for block in blocks):
        return ""
    lessons = (fields.statement(item.text) for item in items)
    return "\n\n".join(filter(None, (of(lesson, context) for lesson in lessons if lesson.title)))


def with_rules(found: Found, exists: Callable[[str], bool]) -> Lesson:
    """Add the rules that an order states, as far as they can keep to the lesson's anchors."""
    lesson = found.lesson
    ruled = with_stated_rules(lesson, found.order, exists, lasting=True)
    if re.search(_SCRIPTS, found.context):
        ruled = ruled._replace(forbid_command=lesson.forbid_command)
    if not ruled.anchors and re.search(_PART, found.context):
        return ruled._replace(forbid=())
    if not lesson.anchors:
        return ruled
    if ruled.anchors != lesson.anchors:  # one more anchor would widen the scope, and not narrow it
        return lesson
    # These two hold everywhere, whatever the anchors.
    inside = (p for p in ruled.protect if any(globs.matches(a.path, p) for a in lesson.anchors))
    return ruled._replace(forbid_command=(), protect=tuple(inside))


def _is_ban(heading: str) -> bool:
    return wording.is_bare_ban(heading) or bool(re.match(_FORBIDDEN, heading))


def names_a_case(title: str) -> bool:
    """Whether a page's title is like "Rules for releases", and not just a project's name."""
    has_one_subject = len(wording.subject_words(title)) == 1 and len(title.split()) > 1
    return has_one_subject and bool(re.search(_CASE, title))


def _is_condition(heading: str) -> bool:
    if wording.is_generic(heading) or wording.is_both_ways(heading):
        return False
    return wording.limits(heading) or bool(re.search(_CASE, heading) or re.match(_PLACE, heading))


def _lowered(text: str) -> str:
    return text[:1].lower() + text[1:]
