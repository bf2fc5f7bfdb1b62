"""Work out what one sentence asks for."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from reflectgit.base.text import words
from reflectgit.lesson.model import Moment
from reflectgit.rules.stated import patterns, phrases, programs, stances
from reflectgit.rules.stated.instruction import Exists
from reflectgit.rules.stated.sentences import Mention, Skeleton

Action = Literal["run", "use", "import", "edit", "edit existing", "require", "change"]
_BREAK = (
    r"(?:^| )(?:[,;:()!?\u2013\u2014]|--?)(?= |$)| (?=(?:because|since|as it|as they|so|but"
    r"|otherwise|or else)\b)"
    r"| and (?=(?:never|not|do not|always|use|stop)\b)|(?<=\d) (?=(?:not|never|use) (?:\w+ )?@)"
    r"|(?<=\d) (?=(?:it|its|that is|they|we use|i lost) )| and (?=just |instead )"
)
_NAMED = r"@\d+"
_REASON = r"(?:because|since|as it|as they|otherwise|or else)\b"
_NAMED_MOMENTS: dict[str, Moment] = {"git commit": "commit", "git push": "push"}


class Demand(NamedTuple):
    action: Action
    about: Mention
    is_swap: bool = False  # it was only named as the worse of two


class Reading(NamedTuple):
    demands: list[Demand]
    chosen: list[Mention]  # what it says to use
    before: Moment | None
    scope: list[str]  # the paths where it holds
    points_back: bool = False
    disliked: tuple[Demand, ...] = ()  # forbidden if the next sentence names a replacement


NOTHING = Reading([], [], None, [])


def clauses_of(text: str) -> list[str]:
    """Split a skeleton's text. Each clause that forbids starts with "never", or "not" in a swap."""
    for clue, pattern, replacement in phrases.REWORDINGS:
        if clue in text.split():
            text = re.sub(pattern, replacement, text)
    text = re.sub(phrases.SWAPS, ", not", text)
    text = re.sub(r"(not @\d+) (?=(?:always|use|go|prefer|run|call|we|you)\b)", r"\1 , ", text)
    text = re.sub(r"\b((?:stop|quit) \w+ing @\d+) and (?!\w+ing\b)", r"\1 , ", text)
    text = text.replace("anything but", "anything , except").replace(" , then ", " then ")
    parts = (re.sub(phrases.OPENING, "", part.strip()) for part in re.split(_BREAK, text))
    return [re.sub(phrases.NEGATION, "never ", part).strip() for part in parts if part]


def without_noise(text: str) -> str:
    return " ".join(re.sub(phrases.NOISE, "", re.sub(phrases.POLITE, "", text)).split()).lstrip(
        ", "
    )


def read(sentence: Skeleton, previous: Skeleton, exists: Exists) -> Reading:
    """Read a sentence, which may point back to what the previous one named."""
    return _Reader(sentence, previous, exists).read()


class _Reader:
    def __init__(self, sentence: Skeleton, previous: Skeleton, exists: Exists) -> None:
        self.sentence, self.previous, self.exists = sentence, previous, exists
        self.earlier = previous.named_in(previous.text)
        self.text = without_noise(sentence.text)
        self.before: Moment | None = None
        self.scope: list[str] = []
        self.is_triggered = False
        self.points_back = False

    def read(self) -> Reading:
        tools = {each.text.partition(" ")[0] for each in self.sentence.named_in(self.text)}
        if len(tools) > 1 and any(tools <= twins for twins in programs.TWINS):
            self.text = re.sub(phrases.GENERAL_PURPOSE, "", self.text)
        self._take_times()
        parts = clauses_of(self.text)
        demands: list[Demand] = []
        chosen: list[Mention] = []
        rejected: list[Demand] = []
        has_choice = in_reason = False
        plain = ""
        for whole in parts:
            clause = self._resolved(_bare(whole), whole, plain)
            previous, plain = plain, re.sub(phrases.OBLIGATION, "", clause)
            if (
                found := self._duties(plain, previous)
                or self._bans(clause)
                or self._opposed(clause, "ban")
            ):
                demands += found
            elif found := self._opposed(clause, "dislike"):
                rejected += [each._replace(is_swap=True) for each in found]
            elif (named := self._choice(plain, clause)) is not None:
                has_choice = True
                chosen += named
            elif re.match(_REASON, clause):
                in_reason = True
            elif not in_reason and self._limits(clause):
                return NOTHING
        if not chosen:  # "use red, not black" is about no program
            rejected = [
                d for d in rejected if d.about.quoted or d.about.text not in programs.ALSO_ENGLISH
            ]
        demands += rejected if has_choice or demands else []
        return Reading(demands, chosen, self.before, self.scope, self.points_back, tuple(rejected))

    def _choice(self, plain: str, clause: str) -> list[Mention] | None:
        """List what a clause says to use, which may be nothing named. None if it chooses nothing."""
        if match := _first((phrases.CHOICE, phrases.BARE_CHOICE), self._core(plain)):
            return self.sentence.named_in(match["what"] or "")
        named = self.sentence.named_in(clause)
        if re.fullmatch(r"it is @\d+", clause):  # but "it is docker, not npm" lays blame
            is_lasting = re.search(phrases.HENCEFORTH, self.sentence.text)
            return named if is_lasting or named[0].text in programs.PREFERRED else None
        return named if stances.stance(self._core(clause)) == stances.Stance("choice") else None

    def _take_times(self) -> None:
        """Take out the words that say when something is due."""
        self._reword()
        if _has(self.text, "whenever when if after time every each any all change changes edits"):
            self._take_trigger()
        if _has(self.text, "before prior ahead time whenever done finished first"):
            self._take_moment()

    def _limits(self, clause: str) -> bool:
        """Whether a clause that was not understood could narrow the others."""
        is_setting = re.match(phrases.SETTING, clause) and not re.fullmatch(phrases.PURPOSE, clause)
        return bool(is_setting or re.match(phrases.CONDITION, clause))

    def _reword(self) -> None:
        for clause in clauses_of(self.text):
            # "Run X then commit" is one job, unless it says that it lasts.
            is_job = " then " in clause and not re.search(phrases.HENCEFORTH, self.sentence.text)
            if not is_job and (act := stances.step_before(clause)):
                self.text = f"run {re.findall(_NAMED, clause)[0]} before {act}"
            elif not _has(clause, "without until unless before sync date"):
                continue
            elif match := re.fullmatch(phrases.NOT_WITHOUT, clause):
                self.text = f"run {match['what']} before {match['act']}"
            elif match := _first(phrases.CHANGES_IN_OTHER_WORDS, clause):
                self.text = f"when you change {match['first']} , update {match['second']}"

    def _take_trigger(self) -> None:
        """Take out "whenever you change src/"."""
        for pattern in phrases.TRIGGER:
            if match := re.search(pattern, self.text):
                place = match.groupdict().get("place")
                self.scope = self._paths(place) if place else []
                if self.scope or place in (None, "code", "anything"):
                    self.is_triggered = True
                    self.text = self.text.replace(match[0], " , ")
                    return

    def _take_moment(self) -> None:
        """Take out "before you commit"."""
        if match := re.search(phrases.MOMENT, self.text):
            moments: tuple[Moment, ...] = ("commit", "push", "stop")
            named = self.sentence.named_in(match["named"] or "")
            self.before = next((moment for moment in moments if match[moment]), None)
            self.before = self.before or _NAMED_MOMENTS.get(named[0].text)
            if self.before:
                self.text = self.text.replace(match[0], " , ")

    def _resolved(self, clause: str, whole: str, previous: str) -> str:
        """Add what was named before to a ban that names nothing, such as "never edit it"."""
        if "@" in clause or not clause:
            return clause
        if re.fullmatch(phrases.NOT_YOU, whole) and stances.names_others(previous):
            clause = "never run"
        found = stances.stance(clause)
        is_bare = clause in ("never", "stop it", "stop that")
        if not is_bare and not (found and found.kind == "ban" and not found.noun):
            return clause
        verb = found.verb if found else None
        if not verb and not re.search(phrases.NO_MORE, self.sentence.text):
            return clause
        before = self.text.rpartition(whole.split()[-1])[0]
        here = self.sentence.named_in(before)
        # In "uv.lock is made by uv, never edit it", the subject is meant.
        is_subject = re.match(r"@\d+ (?:is|are) \w+ed (?:by|from) ", self.text)
        named = here[:1] if is_subject else here or self.earlier
        if verb == "edit" and _has(clause, "file folder directory"):
            named = [each for each in named if patterns.is_path(each.text)]
        if len(set(named)) != 1 or re.search(
            phrases.OMITTED, before if here else self.previous.text
        ):
            return clause
        self.points_back = not here
        self.sentence.groups.append(named)
        return f"never {verb or 'run'} @{len(self.sentence.groups) - 1}"

    def _core(self, clause: str) -> str:
        """Take out "in src/", which is remembered, and a purpose such as "for searching"."""
        if not _has(clause, "in under inside within from for to when as"):
            return clause
        match = re.search(phrases.SCOPE, clause)
        if match and (paths := self._paths(match["place"])):
            self.scope = self.scope or paths
            clause = clause.replace(match[0], "").strip() or "use it"
        return _bare(re.sub(phrases.PURPOSE, "", _bare(clause)))

    def _duties(self, clause: str, previous: str) -> list[Demand]:
        # In "run the linter (`make lint`)", the command does what the clause before it says.
        is_aside = re.fullmatch(r"@\d+", clause) and not re.match(r"run\b|@|$", previous)
        if is_aside or not (self.before or self.is_triggered):
            return []
        if match := _first(phrases.COMPANION, clause):
            return [Demand("change", Mention(path)) for path in self._paths(match["place"])]
        named = self.sentence.named_in(self.text) or self.earlier
        if re.fullmatch(r"run (?:it|that|them)(?: first)?", clause) and len(named) == 1:
            self.points_back = "@" not in self.text
            self.before = self.before or "stop"
            return [Demand("require", named[0])]
        if re.fullmatch(phrases.STEP, clause.removeprefix("then ")) or stances.is_step(clause):
            self.before = self.before or "stop"
            return self._demands("require", re.findall(_NAMED, clause)[0])
        return []

    def _opposed(self, clause: str, kind: Literal["ban", "dislike"]) -> list[Demand]:
        """List what a clause is against, whatever the order of its words."""
        if self.before or self.is_triggered:
            return []
        general, is_existing = re.subn(phrases.ONLY_EXISTING, "", clause)
        found = stances.stance(general)
        if found and found.kind == kind and found.verb == "edit":
            places = re.findall(_NAMED, general) or [found.noun]
            paths = self._paths(places[0]) if len(places) == 1 else []
            if paths or not _has(clause, "limits away bounds"):
                action: Action = "edit existing" if is_existing else "edit"
                return [Demand(action, Mention(path)) for path in paths]
        core = self._core(clause)
        named = [each.text for each in self.sentence.named_in(core)]
        hosts = [f"git {act}" for act in ("commit", "push", "merge", "pull") if act[:-1] in core]
        has_option = any(each.startswith("-") for each in named)
        found = stances.stance(re.sub(phrases.HOSTS, "", core) if has_option else core)
        if not found or found.kind != kind:
            return []
        if has_option:
            is_hosted = len(hosts) == 1 and all(each.startswith("-") for each in named)
            if named == ["--force"] and "install" in core:  # alone, it would be taken for a push
                return []
            commands = _with_options([*hosts, *named] if is_hosted else named)
            return [Demand("run", Mention(command)) for command in commands]
        verb = found.verb if found.verb in ("run", "import") else "use"
        return self._demands(verb, core) if core.count("@") == 1 else []

    def _bans(self, clause: str) -> list[Demand]:
        """List what an order forbids where its form matters, as in "never push to main"."""
        is_named = "@" in clause or "push" in clause or "commit" in clause
        if self.before or self.is_triggered or not (is_named and re.match("never |no ", clause)):
            return []
        match = _first(phrases.BANS, self._core(clause))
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
            return self._demands("use", said["what"])
        return [Demand("run", Mention(command)) for command in commands]

    def _demands(self, action: Action, part: str) -> list[Demand]:
        return [Demand(action, each) for each in self.sentence.named_in(part)]

    def _paths(self, place: str) -> list[str]:
        names = [each.text for each in self.sentence.named_in(place)] or [place]
        if re.search(rf"{re.escape(place)} (?:folder|director|dir\b)", self.text):
            names = [f"{name.rstrip('/')}/" if "@" in place else name for name in names]
        return [path for name in names for path in patterns.for_path(name, self.exists)]


def _has(text: str, listed: str) -> bool:
    """Whether a text has one of some words. Compiling a pattern costs far more than this test."""
    return not words(listed).isdisjoint(text.split())


def _bare(clause: str) -> str:
    """Take out the words that only describe, as in "the `x` command" and "by hand"."""
    clause = re.sub(phrases.DESCRIPTION, r"\1", clause) if "@" in clause else clause
    return re.sub(phrases.MANNER, "", clause)


def _is_only_for(command: str, verb: str) -> bool:
    """Whether a ban on doing something with a command leaves the command no other use."""
    if re.match(r"forget|skip|hesitate|bother|worry|start|mess|argue", verb):
        return False
    if command.startswith("-"):  # "never merge with --force" is not about a push
        return command != "--force" and command in programs.OWNERS
    arguments = command.split()[1:]
    is_install = verb.startswith("install") and command in programs.PACKAGE_MANAGERS
    return is_install or " -" in command or verb in arguments or len(arguments) > 1


def _with_options(named: list[str]) -> list[str]:
    """Join one command with each of the options that were named beside it."""
    options = [each for each in named if each.startswith("-")]
    commands = [each for each in named if each not in options]
    if len(commands) != 1:
        return [] if commands else options
    return [f"{commands[0]} {option}" for option in options] or commands


def _first(patterns: Iterable[str], clause: str) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(pattern, clause) for pattern in patterns)), None)
