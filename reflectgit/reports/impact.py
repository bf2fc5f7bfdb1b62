"""What each lesson has done in this clone."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from reflectgit.agent import corrections
from reflectgit.base import Json, Progress, clip, dates, plural
from reflectgit.base.console import BOLD, DIM, YELLOW, Line, Styled
from reflectgit.git import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.rules import backtest
from reflectgit.rules.backtest import Backtest
from reflectgit.search import terms
from reflectgit.store import files
from reflectgit.store.counts import Counts

_SHOWN = 30
_LEAST_SHARED_TERMS = 2
_HEADS = ("shown", "stopped", "complied", "went ahead", "corrected again")

_Said = list[tuple[str, float, frozenset[str]]]  # each correction's transcript, time and terms


class Period(NamedTuple):
    """The time before a lesson, or since. A mistake is a call that broke its rules, and ran."""

    mistakes: int  # the conversations that had one
    corrections: int  # those in which the person said what the lesson does
    of_conversations: int
    commits: int  # that broke its rules
    of_commits: int


class Impact:
    def __init__(self, repo: Repo, entry: Entry, counted: Counts, tried: Backtest, said: _Said):
        self.entry, self._tried, self._said = entry, tried, said
        self.shown, self.counts = counted.of("shown", entry.id).times, counted.of_rules(entry.id)
        # It was written on its `created` day, at its file's time if that fits.
        written = files.modified(repo.path(entry.path))
        if day := dates.seconds_of(entry.lesson.created):
            written = min(max(written, day), day + dates.DAY)
        self.before, self.since = self._period(0, written), self._period(written, inf)
        keys = ("stopped", "complied", "overridden", "repeated")
        self.numbers = {"shown": self.shown, **{key: getattr(self.counts, key) for key in keys}}

    def to_json(self) -> Json:
        periods = {"before": self.before._asdict(), "since": self.since._asdict()}
        return {"id": self.entry.id, "title": self.entry.lesson.title, **self.numbers, **periods}

    def comparison(self) -> Iterator[str]:
        both = self.before, self.since
        rows = {
            "conversations with the mistake": [(p.mistakes, p.of_conversations) for p in both],
            "conversations with the correction": [
                (p.corrections, p.of_conversations) for p in both
            ],
            "commits that break it": [(p.commits, p.of_commits) for p in both],
        }
        for label, pairs in rows.items():
            shares = [f"{n:,} of {of:,} ({n / of:.0%})" if of else "no history" for n, of in pairs]
            if any(count for count, _ in pairs):
                yield f"{label}: {shares[0]} before, {shares[1]} since"

    def _period(self, start: float, end: float) -> Period:
        """Count a span of time. A prompt says what a lesson does if it has half its title's terms."""
        lesson, tried = self.entry.lesson, self._tried
        title = frozenset(terms.of_text(lesson.title))
        least = max(_LEAST_SHARED_TERMS, len(title) / 2)
        broken = [e for e in tried.of(lesson.id) if start <= e.time < end and not e.failed]
        said = ((file, words) for file, at, words in self._said if start <= at < end)
        commits = tried.commits if backtest.is_about_commits(lesson) else ()
        return Period(
            len({each.transcript for each in broken if each.transcript}),
            len({file for file, words in said if len(title & words) >= least}),
            sum(each.first < end and each.last >= start for each in tried.conversations),
            len({each.commit for each in broken if each.commit}),
            sum(start <= commit.time < end for commit in commits),
        )


def of_library(library: Library, progress: Progress) -> list[Impact]:
    """List each served lesson's counts, with the most telling first."""
    repo, counted = library.repo, Counts(library.repo)
    tried = backtest.of_past(repo, backtest.guards_of(library.served), progress)
    said = [
        (each.file, prompt.time, frozenset(terms.of_text(prompt.text)))
        for each in tried.conversations
        for prompt in each.prompts
        if corrections.deserves_note(prompt.text, is_opening=False)
    ]
    impacts = [Impact(repo, entry, counted, tried, said) for entry in library.served]
    impacts.sort(key=lambda e: (-e.counts.stopped, -e.counts.repeated, -e.shown, e.entry.id))
    return impacts


def lines(impacts: list[Impact]) -> Iterator[Line]:
    active = [each for each in impacts if each.shown or any(each.counts) or any(each.comparison())]
    if not active:
        yield "No lesson has been shown or has stopped a call in this clone yet."
        return
    yield [Styled("  ".join((" " * 8, *_HEADS)), BOLD)]
    for each in active[:_SHOWN]:
        numbers, lesson = each.numbers.values(), each.entry.lesson
        cells = "".join(f"  {n:>{len(head)}}" for n, head in zip(numbers, _HEADS, strict=True))
        yield Styled(f"{lesson.id:<8}", YELLOW), cells, f"  {clip(lesson.title, 60)}"
        yield from (f"{'':10}{line}" for line in each.comparison())
    if rest := len(impacts) - len(active[:_SHOWN]):
        yield [Styled(f"And {plural(rest, 'more lesson')}, used less or never: see --json.", DIM)]
    if any(each.counts.repeated and not each.entry.has_rules for each in active):
        yield "A correction that keeps coming needs a rule: see `git reflect edit -h`."
