"""What each lesson has done in this clone."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from reflectgit.agent import corrections
from reflectgit.base import dates
from reflectgit.base.console import BOLD, DIM, YELLOW, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.progress import Progress
from reflectgit.base.text import clip, plural
from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.rules import backtest
from reflectgit.search import terms
from reflectgit.store import files
from reflectgit.store.counts import Counts, RuleCounts

_SHOWN = 30
_LEAST_SHARED_TERMS = 2
_HEADS = ("shown", "stopped", "complied", "went ahead", "corrected again")


class Period(NamedTuple):
    """The time before a lesson, or since. A mistake is a call that broke its rules, and ran."""

    mistakes: int  # the conversations that had one
    corrections: int  # those in which the person said what the lesson does
    of_conversations: int
    commits: int  # that broke its rules
    of_commits: int


class Impact(NamedTuple):
    entry: Entry
    shown: int
    counts: RuleCounts
    before: Period
    since: Period

    @property
    def has_history(self) -> bool:
        return any(p.mistakes or p.corrections or p.commits for p in (self.before, self.since))


def of_library(library: Library, progress: Progress) -> list[Impact]:
    """List each served lesson's counts, with the most telling first."""
    repo, counts, impacts = library.repo, Counts(library.repo), []
    tried = backtest.of_past(repo, backtest.guards_of(library.served), progress)
    said = [
        (each.file, prompt.time, frozenset(terms.of_text(prompt.text)))
        for each in tried.conversations
        for prompt in each.prompts
        if corrections.deserves_note(prompt.text, is_opening=False)
    ]
    for entry in library.served:
        written = _written(repo, entry)
        periods = (_period(tried, said, entry, *span) for span in ((0, written), (written, inf)))
        shown = counts.of("shown", entry.id).times
        impacts.append(Impact(entry, shown, counts.of_rules(entry.id), *periods))
    return sorted(
        impacts,
        key=lambda each: (-each.counts.stopped, -each.counts.repeated, -each.shown, each.entry.id),
    )


def to_json(impacts: list[Impact]) -> Json:
    lessons = [
        {
            "id": entry.id,
            "title": entry.lesson.title,
            "shown": shown,
            "stopped": counts.stopped,
            "complied": counts.complied,
            "overridden": counts.overridden,
            "repeated": counts.repeated,
            "before": before._asdict(),
            "since": since._asdict(),
        }
        for entry, shown, counts, before, since in impacts
    ]
    return {"lessons": lessons}


def lines(impacts: list[Impact]) -> Iterator[Line]:
    active = [each for each in impacts if each.shown or any(each.counts) or each.has_history]
    if not active:
        yield "No lesson has been shown or has stopped a call in this clone yet."
        return
    yield [Styled("  ".join((" " * 8, *_HEADS)), BOLD)]
    for entry, shown, counts, before, since in active[:_SHOWN]:
        numbers = shown, counts.stopped, counts.complied, counts.overridden, counts.repeated
        cells = "".join(f"  {n:>{len(head)}}" for n, head in zip(numbers, _HEADS, strict=True))
        yield Styled(f"{entry.id:<8}", YELLOW), cells, f"  {clip(entry.lesson.title, 60)}"
        yield from (f"{'':10}{line}" for line in _comparison(before, since))
    if rest := len(impacts) - len(active[:_SHOWN]):
        yield [Styled(f"And {plural(rest, 'more lesson')}, used less or never: see --json.", DIM)]
    if any(each.counts.repeated and not each.entry.has_rules for each in active):
        yield "A correction that keeps coming needs a rule: see `git reflect edit -h`."


def _written(repo: Repo, entry: Entry) -> float:
    """Tell when a lesson was written: on its `created` day, at its file's time if that fits."""
    modified = files.modified(repo.path(entry.path))
    day = dates.seconds_of(entry.lesson.created)
    return min(max(modified, day), day + dates.DAY) if day else modified


def _period(
    tried: backtest.Backtest,
    said: list[tuple[str, float, frozenset[str]]],
    entry: Entry,
    start: float,
    end: float,
) -> Period:
    """Count a span of time. A prompt says what a lesson does if it has half of its title's terms."""
    title = frozenset(terms.of_text(entry.lesson.title))
    least = max(_LEAST_SHARED_TERMS, len(title) / 2)
    broken = [each for each in tried.of(entry.id) if start <= each.time < end and not each.failed]
    has_commits = backtest.is_about_commits(entry.lesson)
    told = {file for file, at, words in said if start <= at < end and len(title & words) >= least}
    return Period(
        len({each.transcript for each in broken if each.transcript}),
        len(told),
        sum(each.first < end and each.last >= start for each in tried.conversations),
        len({each.commit for each in broken if each.commit}),
        sum(start <= commit.time < end for commit in tried.commits) if has_commits else 0,
    )


def _comparison(*periods: Period) -> Iterator[str]:
    rows = {
        "conversations with the mistake": [(p.mistakes, p.of_conversations) for p in periods],
        "conversations with the correction": [(p.corrections, p.of_conversations) for p in periods],
        "commits that break it": [(p.commits, p.of_commits) for p in periods],
    }
    for label, pairs in rows.items():
        before, since = (
            f"{n:,} of {of:,} ({n / of:.0%})" if of else "no history" for n, of in pairs
        )
        if any(count for count, _ in pairs):
            yield f"{label}: {before} before, {since} since"
