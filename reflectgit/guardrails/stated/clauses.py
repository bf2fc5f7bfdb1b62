"""Work out what one sentence asks for."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from reflectgit.base.text import words
from reflectgit.guardrails.stated import path_patterns, programs, wording
from reflectgit.guardrails.stated.model import Exists
from reflectgit.guardrails.stated.skeleton import Mention, Skeleton
from reflectgit.lesson.model import Moment

Action = Literal["run", "use", "import", "edit", "edit existing", "require", "change"]
_BREAK = (
    r"(?:^| )(?:[,;:()!?\u2013\u2014]|--?)(?= |$)| (?=(?:because|since|as it|as they|so|but"
    r"|otherwise|or else)\b)"
    r"| and (?=(?:never|not|do not|always|use|stop)\b)|(?<=\d) (?=(?:not|never|use) (?:\w+ )?@)"
)
_REASON = r"(?:because|since|as it|as they|otherwise|or else)\b"
_NAMED_MOMENTS: dict[str, Moment] = {"git commit": "commit", "git push": "push"}


class Demand(NamedTuple):
    action: Action
    about: Mention


class Reading(NamedTuple):
    demands: list[Demand]
    chosen: list[Mention]  # what it says to use
    before: Moment | None
    scope: list[str]  # the paths where it holds
    points_back: bool = False


NOTHING = Reading([], [], None, [])


def clauses_of(text: str) -> list[str]:
    """Split a skeleton's text. Each clause that forbids starts with "never", or "not" in a swap."""
    for clue, pattern, replacement in wording.REWORDINGS:
        if clue in text.split():
            text = re.sub(pattern, replacement, text)
    text = re.sub(wording.SWAPS, ", not", text)
    text = re.sub(r"(not @\d+) (?=(?:always )?use\b)", r"\1 , ", text)
    text = text.replace(" , then ", " then ")
    parts = (re.sub(wording.OPENING, "", part.strip()) for part in re.split(_BREAK, text))
    return [re.sub(wording.NEGATION, "never ", part).strip() for part in parts if part]


def without_noise(text: str) -> str:
    return " ".join(re.sub(wording.NOISE, "", re.sub(wording.POLITE, "", text)).split())


def read(sentence: Skeleton, earlier: list[Mention], exists: Exists) -> Reading:
    """Read a sentence. `earlier` is what the one before it named."""
    return _Reader(sentence, earlier, exists).read()


class _Reader:
    def __init__(self, sentence: Skeleton, earlier: list[Mention], exists: Exists) -> None:
        self.sentence, self.earlier, self.exists = sentence, earlier, exists
        self.text = without_noise(sentence.text)
        self.before: Moment | None = None
        self.scope: list[str] = []
        self.is_triggered = False
        self.points_back = False

    def read(self) -> Reading:
        self._take_times()
        parts = clauses_of(self.text)
        is_directing = any(_may_direct(part) or _may_choose(part) for part in parts)
        if not (self.before or self.is_triggered or is_directing):
            return NOTHING
        demands: list[Demand] = []
        chosen: list[Mention] = []
        rejected: list[Demand] = []
        has_choice = in_reason = False
        plain = ""
        for whole in parts:
            clause = self._resolved(_bare(whole))
            previous, plain = plain, re.sub(wording.OBLIGATION, "", clause)
            if (
                found := self._duties(plain, previous)
                or self._protections(clause)
                or self._bans(clause)
            ):
                demands += found
            elif "@" in clause and (match := _first(wording.REJECTIONS, self._core(clause))):
                rejected += self._demands("run" if match["run"] else "use", match["what"])
            elif match := _first((wording.CHOICE, wording.BARE_CHOICE), self._core(plain)):
                has_choice = True
                chosen += self.sentence.named_in(match["what"] or "")
            elif re.fullmatch(r"it is @\d+", clause):  # but "it is docker, not npm" lays blame
                has_choice |= self.sentence.named_in(clause)[0].text in programs.PREFERRED
                chosen += self.sentence.named_in(clause)
            elif re.match(_REASON, clause):
                in_reason = True
            elif not in_reason and self._limits(clause):
                return NOTHING
        if not chosen:  # "use red, not black" is about no program
            rejected = [
                d for d in rejected if d.about.quoted or d.about.text not in programs.ALSO_ENGLISH
            ]
        demands += rejected if has_choice or demands else []
        return Reading(demands, chosen, self.before, self.scope, self.points_back)

    def _take_times(self) -> None:
        """Take out the words that say when something is due."""
        if _has(
            self.text,
            "without until unless before only then preceded pass passing green clean sync date",
        ):
            self._reword()
        if _has(self.text, "whenever when if after time every each any all change changes edits"):
            self._take_trigger()
        if _has(self.text, "before prior ahead time whenever done finished"):
            self._take_moment()

    def _limits(self, clause: str) -> bool:
        """Whether a clause that was not understood could narrow the others."""
        is_setting = re.match(wording.SETTING, clause) and not re.fullmatch(wording.PURPOSE, clause)
        return bool(is_setting or re.match(wording.CONDITION, clause))

    def _reword(self) -> None:
        for clause in clauses_of(self.text):
            if match := _first(wording.STEPS_IN_OTHER_WORDS, clause):
                self.text = f"run {match['what']} before {match['act']}"
            elif match := _first(wording.CHANGES_IN_OTHER_WORDS, clause):
                self.text = f"when you change {match['first']} , update {match['second']}"

    def _take_trigger(self) -> None:
        """Take out "whenever you change src/"."""
        for pattern in wording.TRIGGER:
            if match := re.search(pattern, self.text):
                place = match.groupdict().get("place")
                self.scope = self._paths(place) if place else []
                if self.scope or place in (None, "code", "anything"):
                    self.is_triggered = True
                    self.text = self.text.replace(match[0], " , ")
                    return

    def _take_moment(self) -> None:
        """Take out "before you commit"."""
        if match := re.search(wording.MOMENT, self.text):
            moments: tuple[Moment, ...] = ("commit", "push", "stop")
            named = self.sentence.named_in(match["named"] or "")
            self.before = next((moment for moment in moments if match[moment]), None)
            self.before = self.before or _NAMED_MOMENTS.get(named[0].text)
            if self.before:
                self.text = self.text.replace(match[0], " , ")

    def _resolved(self, clause: str) -> str:
        """Put the one thing that was named before in the place of "it"."""
        may_point = "@" not in clause and clause.startswith(("never ", "leave "))
        match = re.match(wording.POINTS_BACK, clause) if may_point else None
        if not match:
            return clause
        here = self.sentence.named_in(self.text.partition(clause.rpartition("never ")[2])[0])
        # In "uv.lock is made by uv, never edit it", the subject is meant.
        is_subject = re.match(r"@\d+ (?:is|are) \w+ed (?:by|from) ", self.text)
        named = here[:1] if is_subject else here or self.earlier
        if len(named) != 1:
            return clause
        self.points_back = not here
        self.sentence.groups.append(named)
        return f"{match[1] or match[2]} @{len(self.sentence.groups) - 1}{clause[match.end() :]}"

    def _core(self, clause: str) -> str:
        """Take out "in src/", which is remembered, and a purpose such as "for searching"."""
        if not _has(clause, "in under inside within from for to when as"):
            return clause
        match = re.search(wording.SCOPE, clause)
        if match and (paths := self._paths(match["place"])):
            self.scope = self.scope or paths
            clause = clause.replace(match[0], "").strip() or "use it"
        return _bare(re.sub(wording.PURPOSE, "", _bare(clause)))

    def _duties(self, clause: str, previous: str) -> list[Demand]:
        # In "run the linter (`make lint`)", the command does what the clause before it says.
        is_aside = re.fullmatch(r"@\d+", clause) and not re.match(r"run\b|@|$", previous)
        if is_aside or not (self.before or self.is_triggered):
            return []
        if match := _first(wording.COMPANION, clause):
            return [Demand("change", Mention(path)) for path in self._paths(match["place"])]
        if match := re.fullmatch(wording.STEP, clause.removeprefix("then ")):
            self.before = self.before or "stop"
            return self._demands("require", match["what"])
        return []

    def _protections(self, clause: str) -> list[Demand]:
        if self.before or self.is_triggered or not _may_direct(clause):
            return []
        is_order = clause.startswith(("never ", "no "))
        patterns = wording.PROTECTIONS if is_order else wording.PROTECTIONS_AS_STATEMENTS
        clause, is_existing = re.subn(
            wording.ONLY_EXISTING, "", re.sub(wording.EDIT, "edit", clause)
        )
        match = _first(patterns, clause) if "edit" in clause or not is_order else None
        paths = self._paths(match["place"]) if match else []
        return [Demand("edit existing" if is_existing else "edit", Mention(path)) for path in paths]

    def _bans(self, clause: str) -> list[Demand]:
        is_named = "@" in clause or "push" in clause or "commit" in clause
        if self.before or self.is_triggered or not (is_named and _may_direct(clause)):
            return []
        is_order = clause.startswith(("never ", "no "))
        match = _first(wording.BANS if is_order else wording.BANS_AS_STATEMENTS, self._core(clause))
        if not match:
            return []
        said = {name: text for name, text in match.groupdict().items() if text}
        named = [each.text for each in self.sentence.named_in(said.get("what", ""))]
        if "host" in said:
            hosts = [each.text for each in self.sentence.named_in(said["host"])]
            commands = _with_options([*(hosts or [f"git {said['host']}"]), *named])
        elif "branch" in said:
            pushes = [push for push in named or ["git push"] if push.startswith("git push")]
            branches = filter(None, (said["branch"], said.get("other")))
            commands = [f"{push} * {branch}" for branch in branches for push in pushes]
        elif "purpose" in said:  # "never edit with sed" leaves sed its other uses
            commands = [each for each in named if _is_only_for(each, said["purpose"].split()[0])]
        elif "commit" in said:
            commands = [f"git add {path}" for path in self._paths(said["what"])]
            return [Demand("run", Mention(each)) for each in commands] or self._demands(
                "use", said["what"]
            )
        else:
            action: Action = "import" if "imported" in said else "run" if "run" in said else "use"
            return self._demands(action, said["what"])
        return [Demand("run", Mention(command)) for command in commands]

    def _demands(self, action: Action, part: str) -> list[Demand]:
        return [Demand(action, each) for each in self.sentence.named_in(part)]

    def _paths(self, place: str) -> list[str]:
        names = [each.text for each in self.sentence.named_in(place)] or [place]
        if re.search(rf"{re.escape(place)} (?:folder|director|dir\b)", self.text):
            names = [f"{name.rstrip('/')}/" if "@" in place else name for name in names]
        return [path for name in names for path in path_patterns.patterns(name, self.exists)]


def _has(text: str, listed: str) -> bool:
    """Whether a text has one of some words. Compiling a pattern costs far more than this test."""
    return not words(listed).isdisjoint(text.split())


def _bare(clause: str) -> str:
    """Take out the words that only describe, as in "the `x` command" and "by hand"."""
    clause = re.sub(wording.DESCRIPTION, r"\1", clause) if "@" in clause else clause
    return re.sub(wording.MANNER, "", clause)


def _may_direct(clause: str) -> bool:
    """Whether a clause is worth the patterns that forbid."""
    return clause.startswith(("leave ", "keep ", "stay ", "hands ", "treat ")) or _has(
        clause,
        """never no not nothing only banned forbidden prohibited disallowed limits frozen read-only
        ci-only immutable no-go no-no reserved ban dropped stopped""",
    )


def _may_choose(clause: str) -> bool:
    return "@" in clause and _has(clause, "use uses stick shop manager repo project wrong")


def _is_only_for(command: str, verb: str) -> bool:
    """Whether a ban on doing something with a command leaves the command no other use."""
    if re.match(r"forget|skip|hesitate|bother|worry|start|mess|argue", verb):
        return False
    arguments = command.split()[1:]
    is_install = verb.startswith("install") and command in programs.PACKAGE_MANAGERS
    return is_install or " -" in f" {command}" or verb in arguments or len(arguments) > 1


def _with_options(named: list[str]) -> list[str]:
    """Join one command with each of the options that were named beside it."""
    options = [each for each in named if each.startswith("-")]
    commands = [each for each in named if each not in options]
    if len(commands) != 1:
        return [] if commands else options
    return [f"{commands[0]} {option}" for option in options] or commands


def _first(patterns: Iterable[str], clause: str) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(pattern, clause) for pattern in patterns)), None)
