"""Find the instructions in a text that a rule can check."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from reflectgit.base import globs
from reflectgit.base.errors import MalformedError
from reflectgit.lesson import rule_syntax
from reflectgit.lesson.model import EXISTING, UNSCOPED_KINDS, Lesson, Moment, Rule
from reflectgit.rules.stated import clauses, patterns, phrases, programs
from reflectgit.rules.stated.clauses import Demand, Reading
from reflectgit.rules.stated.instruction import Exists, Instruction, may_state_a_rule
from reflectgit.rules.stated.sentences import Skeleton, sentences, skeleton

_MOST_SENTENCES = 80
_DETAIL_SENTENCES = 2


class _Sentence(NamedTuple):
    text: str
    skeleton: Skeleton
    is_for_the_record: bool  # the person asked to have it written down


def with_stated_rules(lesson: Lesson, text: str, exists: Exists, *, lasting: bool = True) -> Lesson:
    """Copy a lesson, with the rules that a text states.

    In an instructions file every imperative is `lasting`. In a prompt it has to look so.
    """
    # A lesson has one set of anchors and one `before`, so the first rule that needs them sets them.
    scopes: list[tuple[str, ...]] = []
    moments: list[tuple[Moment, ...]] = []
    for found in instructions(text, exists, lasting=lasting):
        kinds = {rule.kind for rule in found.rules}
        scope = [found.scope] if kinds - UNSCOPED_KINDS else []
        moment = [found.before] if "require_command" in kinds else []
        if len({*scopes, *scope}) <= 1 and len({*moments, *moment}) <= 1:
            lesson = found.added_to(lesson)
            scopes += scope
            moments += moment
    return lesson


def instructions(text: str, exists: Exists, *, lasting: bool = False) -> list[Instruction]:
    """List the lasting instructions in a text, each with its rules."""
    typed = list(sentences(text))[:_MOST_SENTENCES] if may_state_a_rule(text) else []
    if not any(_is_candidate(one, last) for last, one in pairwise(["", *typed])):
        return []
    said = list(_sentences(typed))
    readings = [_reading(said, at, exists) for at in range(len(said))]
    if not any(each.demands or each.chosen for each in readings):
        return []
    for at, (reading, following) in enumerate(pairwise(readings)):
        # "npm is deprecated. Use pnpm."
        if following.chosen and len(reading.disliked) == len(said[at].skeleton.groups) == 1:
            readings[at] = reading._replace(demands=[*reading.disliked], chosen=following.chosen)
    spared = _recommended(said, readings)
    names_a_ban = any(d.action in ("run", "use") for each in readings for d in each.demands)
    rules = []
    for at, reading in enumerate(readings):
        is_lasting = lasting or _looks_lasting(said, at)
        demands = reading.demands
        may_exclude = is_lasting and reading.chosen and not demands and not names_a_ban
        if may_exclude and re.search(phrases.EXCLUSIVE, f"{said[at].skeleton.text} "):
            rivals = patterns.rivals([each.text for each in reading.chosen])
            demands = [Demand("run", reading.chosen[0]._replace(text=rival)) for rival in rivals]
        if lasting or not reading.chosen:  # "prefer rg to grep" is not about `git log | grep`
            demands = [d for d in demands if not (d.is_swap and d.about.text in programs.FILTERS)]
        if not is_lasting:
            is_plain = demands and _is_about_no_task(said, at)
            demands = [each for each in demands if is_plain and _lasts_unmarked(each, reading)]
        rules.append(_rules(demands, reading, spared, text))
    return [_instruction(said, readings[at], rules, at) for at in range(len(said)) if rules[at]]


def _is_candidate(sentence: str, previous: str) -> bool:
    """Tell cheaply whether a sentence is worth reading. Of questions, only a request can be."""
    is_request = any(
        f"{verb} " in sentence.lower()[:20] for verb in ("can", "could", "would", "will")
    )
    is_tagged = sentence.lower().endswith((", ok?", ", okay?", ", remember?"))
    if sentence.endswith("?") and not (is_request or is_tagged):
        return False
    return may_state_a_rule(sentence, after=previous)


def _sentences(typed: list[str]) -> Iterator[_Sentence]:
    for sentence, following in pairwise([*typed, ""]):
        if not re.search(phrases.MAY_ASK, f"{sentence} {following}"):
            yield _Sentence(sentence, skeleton(sentence), is_for_the_record=False)
            continue
        plain = re.sub(phrases.ASKS_AFTERWARDS, "", sentence)
        asks = (phrases.ASKS_TO_RECORD, phrases.ASKS_WITH_QUOTE)
        if match := next(filter(None, (re.match(ask, plain) for ask in asks)), None):
            plain = re.sub(r"^([\"'])(.*)\1\.?$", r"\2", match["after"])
            plain = re.sub(r"^not (?!to )", "do not ", plain)
        is_asked = plain != sentence or bool(re.match(phrases.ASKS_AFTERWARDS, following))
        if plain:
            yield _Sentence(plain, skeleton(plain), is_asked)


def _reading(said: list[_Sentence], at: int, exists: Exists) -> Reading:
    """Read a sentence, unless it asks, reports, is about the moment or is taken back."""
    text = said[at].skeleton.text
    if not _is_candidate(said[at].text, said[at - 1].text if at else ""):
        return clauses.NOTHING
    following = said[at + 1].skeleton.text if at + 1 < len(said) else ""
    is_question = re.match(phrases.QUESTION, text) or (
        text.endswith("?") and not re.search(rf"{phrases.POLITE}|, (?:ok|okay|remember) \?", text)
    )
    main = re.split(r" because | since |[,;] (?=i |it |you |that |they )", text)[0]
    is_narrowed = re.match(
        r"(?:but |only |just )*(?:unless|except|until|at least)\b", following
    ) or (len(following.split()) <= 5 and re.search(phrases.PASSING, following))
    if is_question or is_narrowed or re.search(phrases.PASSING, main):
        return clauses.NOTHING
    if re.search(phrases.TAKEN_BACK, f"{text} {following}") or re.search(phrases.REPORTED, main):
        return clauses.NOTHING
    if re.match(phrases.QUOTES_NEXT, text):
        return clauses.NOTHING
    match = re.search(phrases.GENERATED, f"{text} , {following}") if "generated" in text else None
    if match and match.end("what") < len(text):
        ban = said[at].skeleton._replace(text=f"never edit {match['what']}")
        return clauses.read(ban, Skeleton("", []), exists)
    previous = said[at - 1].skeleton if at else Skeleton("", [])
    sentence = said[at].skeleton
    if re.search(r"\byou (?:\w+ )?(?:hand-)?(?:edited|changed|modified|touched) @", previous.text):
        sentence = sentence._replace(text=re.sub(r"\bdo(ing)? that\b", r"edit\1 that", text))
    if not previous.groups and (
        folder := re.search(r"\b(\w+) (?:folder|directory)", previous.text)
    ):
        previous = skeleton(f"{folder[1]}/")
    return clauses.read(sentence, previous, exists)


def _looks_lasting(said: list[_Sentence], at: int) -> bool:
    nearby = " ".join(each.skeleton.text for each in said[max(at - 1, 0) : at + 2])
    # "Don't run it, it never ends" has its "never" in the reason.
    reason = r"(?:because|since|[,;] (?:i|it|they)) [^,;]*"
    is_marked = re.search(phrases.LASTING, re.sub(reason, "", said[at].skeleton.text))
    is_explained = re.search(phrases.EXPLAINS, nearby)
    return bool(said[at].is_for_the_record or is_marked or is_explained)


def _is_about_no_task(said: list[_Sentence], at: int) -> bool:
    """Whether a bare "don't" stands by itself, and is not part of a piece of work."""
    whole = " . ".join(each.skeleton.text for each in said)
    if len(said) > 4 or re.search(phrases.BUSY, whole) or re.search(phrases.PASSING, whole):
        return False
    every = [clause for each in said for clause in clauses.clauses_of(each.skeleton.text)]
    if any(re.match(phrases.OTHER_TASK, each) and "instead" not in each for each in every):
        return False
    earlier = [clause for each in said[:at] for clause in clauses.clauses_of(each.skeleton.text)]
    opening = clauses.clauses_of(said[at].skeleton.text)[:1]
    return not any(
        re.match(phrases.TASK, clauses.without_noise(each)) for each in earlier + opening
    )


def _lasts_unmarked(demand: Demand, reading: Reading) -> bool:
    """Whether people seldom ask this for the moment only."""
    text = demand.about.text
    if demand.action in ("edit", "edit existing"):
        return not re.search(r"\.(?:py|[jt]sx?|go|rs|rb|java|c|cpp|cs|php|md|css|html)$", text)
    if demand.action in ("require", "change", "import"):
        return True
    if patterns.is_command(text, is_run=demand.action == "run"):
        last = text.split()[-1]
        return last not in programs.LOOKS and (
            bool(reading.chosen) or last not in programs.EVERYDAY
        )
    is_name = re.fullmatch(r"[\w.]+(?:\(\))?", text)  # so it may be one of the project's own
    return patterns.is_well_known(text) or not is_name


def _recommended(said: list[_Sentence], readings: list[Reading]) -> list[str]:
    """List all that the text recommends or requires, which no rule from it may stop."""
    found = [each.text for reading in readings for each in reading.chosen]
    demands = [demand for reading in readings for demand in reading.demands]
    found += [each.about.text for each in demands if each.action in ("require", "change")]
    banned = {each.about.text for each in demands}
    for sentence in said:
        permitted = " ".join(re.findall(phrases.PERMITS, sentence.skeleton.text))
        found += [each.text for each in sentence.skeleton.named_in(permitted)]
        for clause in clauses.clauses_of(sentence.skeleton.text):
            is_other = re.match(r"(?:never|not|no|why|you (?!can|may|should|must))\b", clause)
            if not is_other and re.search(phrases.RECOMMENDS, clause):
                named = sentence.skeleton.named_in(clause)
                found += [each.text for each in named if each.text not in banned]
    return [each for each in found if each]


def _rules(demands: list[Demand], reading: Reading, spared: list[str], text: str) -> list[Rule]:
    rules = []
    for demand in demands:
        with suppress(MalformedError):
            for rule in _rules_for(demand, reading, spared, text):
                rule_syntax.validate(rule)
                rules.append(rule)
    return list(dict.fromkeys(rules))


def _rules_for(demand: Demand, reading: Reading, spared: list[str], text: str) -> list[Rule]:
    action, named = demand.action, demand.about.text
    if action == "change":
        return [Rule("require_change", named)]
    if action == "require":
        is_run = patterns.is_command(named, is_run=not re.fullmatch(r"\S+\.\w+", named))
        return [Rule("require_command", each) for each in patterns.required(named) if is_run]
    if action in ("edit", "edit existing"):
        # "Add a new one instead" needs the folder to stay open.
        is_added_to = named.endswith(("/", "*")) and re.search(phrases.ADDS_A_FILE, text.lower())
        prefix = EXISTING if is_added_to or action == "edit existing" else ""
        is_needed = any(globs.matches(named, path) for path in spared)
        return [] if is_needed else [Rule("protect", prefix + named)]
    if action != "import" and patterns.is_command(named, is_run=action == "run"):
        # A command is stopped wherever it runs, so "not in web/" cannot be kept to.
        banned = [] if reading.scope else patterns.banned(named, spared)
        return [Rule("forbid_command", each) for each in banned]
    if named.startswith("-") or action == "run" or (action == "use" and patterns.is_path(named)):
        return []
    pattern = patterns.for_code(named, spared, imported=action == "import")
    return [Rule("forbid", pattern)] if pattern else []


def _instruction(
    said: list[_Sentence], reading: Reading, rules: list[list[Rule]], at: int
) -> Instruction:
    start = at - 1 if reading.points_back else at
    nearby = range(max(start - 1, 0), min(at + 1 + _DETAIL_SENTENCES, len(said)))
    # Before the instruction, only a sentence that names something can be its replacement or reason.
    detail = [
        said[n].text
        for n in nearby
        if not rules[n] and (n > at or (n < start and said[n].skeleton.groups))
        if not said[n].text.endswith("?")
    ]
    is_required = any(rule.kind == "require_command" for rule in rules[at])
    before = (reading.before,) if is_required and reading.before not in (None, "commit") else ()
    return Instruction(
        " ".join(each.text for each in said[start : at + 1]),
        " ".join(detail),
        tuple(rules[at]),
        tuple(moment for moment in before if moment),
        tuple(reading.scope),
    )
