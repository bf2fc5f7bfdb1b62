"""Read the English of a page: what a heading, a lead-in or an item says about the text around it,
and which instructions always hold, so that rules may be read from them.
"""

import re
from collections.abc import Callable, Sequence

from reflectgit.base import globs, one_line, words
from reflectgit.exchange.reading import Found
from reflectgit.lesson.model import Lesson
from reflectgit.lesson.titles import plain
from reflectgit.rules.stated import with_stated_rules

SENTENCE_WORDS = 4

# No word here may name a place, a time or a reader, since a heading of these alone is left out.
_GENERIC = words("""
    a added additional agent agents ai all always and architecture are assistant auto basic best
    code coding common constraints conventions core critical custom decision decisions do dos facts
    file follow following for general golden gotchas guidance guide guidelines hard here important
    in index instructions key knowledge learned learnings lessons log md memories memory mind misc
    my notes of other our overview patterns pitfalls please practices preferences principles
    project reminders repo repository reusable rules standards style team the these things this
    tips to
""")
_VERBS = words("""
    add always ask avoid be call check commit do don't ensure follow format keep make must never
    no only pin prefer put read remove return run squash test update use validate write
""")
_BANS = r"never|do not|don['\u2019]?ts?|avoid|must not"
_NEGATIVE = (
    rf"(?i)\b(?:{_BANS}|not|no-nos?|forbidden|prohibited|banned|disallowed|discouraged|off.limits"
    r"|anti[- ]?patterns?|bad|wrong|incorrect|mistakes|smells|red flags|deprecated|obsolete"
    r"|outdated|rejected|none of|verboten|niemals|nie|nicht|interdits?|jamais|nunca|prohibido"
    r"|proibido|evitar|vietato|нельзя|запрещено)\b|[❌🚫⛔✗]|禁止|不要|금지"
)
_BARE_BAN = (
    rf"(?i)\W*(?:you )?(?:should |must )?(?:{_BANS})(?: ever)?"
    r"(?: do(?: any of)?(?: this| these| the following)?(?: things)?)?\W*$"
)
_CONDITION = (
    r"(?i)\b(?:when(?:ever)?|if|unless|while|during|only|except\w*|until|after|before|in case)\b"
)
_POINTS_AHEAD = (
    r"(?i)\b(?:the following|as follows|what follows|below|these|this (?:section|list)|here (?:are|is))\b"
    r"|^\W*(?:things|what)\b|\bare (?:all |strictly )?(?:forbidden|banned|prohibited|not allowed)\W*$"
)
_GOVERNS_REST = (
    r"(?i)\b(?:the following|what follows|below|these|this (?:section|file|document|page))\b"
)
_POINTS_BACK = (
    r"(?i)\W*(?:(?:all|none|any|each|both) of )?(?:these|those|they|the above|except\w*|unless)\b"
    r"|.*\b(?:(?:of|all) (?:these|this)|above)\b"
)
_LEANS_BACK = (
    r"(?:It|Its|They|That|These|Those|Otherwise|However|Instead(?! of)|Then|So|But|Or|For example"
    r"|Except|Exceptions?|Unless|Because|This(?! (?:project|repo\w*|codebase|app|package)))\b"
    r"|\W*(?:Examples?|Why|How to apply|Reason|Rationale|Good|Bad|Wrong|Right|Correct|Incorrect)"
    r"\W{0,2}(?::|$)"
)
_NAMED_ENTRY = (
    r"(?:`[^`]+`|[\w.-]*[/.][\w./-]+)\s*(?:: |[#(]|$)|(?:`[^`]+`|[\w./-]+) ?[-\u2013\u2014] "
)
_ENGLISH = words("the is are we of to and with for this it all every each our you") | _VERBS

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
_FORBIDDEN = r"(?i)\W*(?:forbidden|banned|prohibited)(?: commands)?\W*$"


def is_generic(heading: str) -> bool:
    """Whether it names no subject, like "Important notes"."""
    return not subject_words(heading) and not is_negative(heading)


def subject_words(heading: str) -> list[str]:
    heading = re.sub(r"^\W*\d+[.)\d]*\s|\b\w+\.md\b", "", heading.lower())
    return [word for word in re.findall(r"[^\W_][\w+#'\u2019]*", heading) if word not in _GENERIC]


def is_negative(text: str) -> bool:
    """Whether it forbids what is under it. Under "Do's and don'ts" each item says which."""
    return bool(re.search(_NEGATIVE, text)) and not is_both_ways(text)


def is_both_ways(heading: str) -> bool:
    return bool(re.search(r"(?i)\bdo['\u2019]?s? ?(?:and|&|/) ?don", heading))


def is_bare_ban(text: str) -> bool:
    """Whether it says "Never" and nothing more, so that each item completes the sentence."""
    return bool(re.match(_BARE_BAN, text))


def opens_with_ban(text: str) -> bool:
    return bool(re.match(rf"(?i)\W*(?:{_BANS}|no)\b", text))


def has_condition(text: str) -> bool:
    return bool(re.search(_CONDITION, text))


def limits(text: str) -> bool:
    """Whether it forbids something or sets a condition."""
    return is_negative(text) or has_condition(text)


def is_order(text: str) -> bool:
    terms = text.lower().split()
    return len(terms) > 1 and terms[0] in _VERBS


def introduces(paragraph: str) -> bool:
    """Whether the list below completes it. In a language that we cannot read, it may well."""
    if re.search(r"(?m)^> *[-*] ", paragraph):  # it has a list of its own
        return False
    text = one_line(paragraph).rstrip("*_ ")
    is_english = not _ENGLISH.isdisjoint(text.lower().split())
    is_sentence = text.endswith((".", "!", "`", ")"))
    return bool(re.search(_POINTS_AHEAD, text)) or not is_sentence or not is_english


def governs_rest(sentence: str) -> bool:
    """Whether it limits all that follows, like "These rules hold only during an incident"."""
    is_limit = limits(sentence) or re.search(r"\bappl(?:y|ies) ", sentence)
    return bool(is_limit and re.search(_GOVERNS_REST, sentence))


def points_back(paragraph: str) -> bool:
    """Whether it is about the whole list above it."""
    return bool(re.match(_POINTS_BACK, one_line(paragraph)))


def leans_back(text: str) -> bool:
    """Whether it only makes sense after what is before it."""
    return bool(re.match(_LEANS_BACK, text.lstrip("*_> ")))


def stands_alone(item: str) -> bool:
    """Whether it is a sentence, and not a name or an entry such as "`src/`: the code"."""
    text = plain(item.partition("\n")[0])
    terms = text.lower().split()
    is_strict = re.search(rf"(?i)\b(?:{_BANS}|must|always)\b", text)
    if not terms or (re.match(_NAMED_ENTRY, text) and not is_strict):
        return False
    if is_order(text) or re.match(rf"(?i)\W*(?:{_BANS}|always): \S", text):
        return True
    label, colon, rest = text.partition(": ")
    if colon and len(label.split()) < SENTENCE_WORDS and "\n" not in item:
        terms = rest.lower().split()
        return len(terms) >= SENTENCE_WORDS or not _VERBS.isdisjoint(terms[:1])
    unspaced = len(re.findall(r"[\u3040-\u9fff]", text)) // 2
    return len(terms) + unspaced >= SENTENCE_WORDS or "\n" in item


def as_order(lesson: Lesson, context: Sequence[str]) -> str:
    """Word a lesson as an order. It is empty if a heading limits it as no rule can."""
    title, occasion = re.sub(r"(?i)^[^\w`]*(never|always|don't): ", r"\1 ", lesson.title), ""
    for heading in context:
        if is_bare_ban(heading) or re.match(_FORBIDDEN, heading):
            if not opens_with_ban(title):
                title = f"Never use {title}" if title[:1] == "`" else f"Never {_lowered(title)}"
        elif before := re.match(_BEFORE, heading):
            occasion = f" {_lowered(before[1])}"
        elif _is_condition(heading):
            return ""
    if occasion and title.startswith("`") and title.endswith("`"):
        title = f"Run {title}"
    return f"{title}{occasion}.\n{lesson.body}".strip()


def with_ordered_rules(found: Found, exists: Callable[[str], bool]) -> Lesson:
    """Add the rules that an order states, as far as they can keep to the lesson's anchors."""
    lesson = found.lesson
    if not found.order:
        return lesson
    ruled = with_stated_rules(lesson, found.order, exists)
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


def names_a_case(title: str) -> bool:
    """Whether a page's title is like "Rules for releases", and not just a project's name."""
    has_one_subject = len(subject_words(title)) == 1 and len(title.split()) > 1
    return has_one_subject and bool(re.search(_CASE, title))


def _is_condition(heading: str) -> bool:
    if is_generic(heading) or is_both_ways(heading):
        return False
    return limits(heading) or bool(re.search(_CASE, heading) or re.match(_PLACE, heading))


def _lowered(text: str) -> str:
    return text[:1].lower() + text[1:]
