"""All the evidence that the learning loop works from, each part read once and only if needed."""

import time
from collections import defaultdict
from functools import cached_property

from reflectgit.base import dates
from reflectgit.base.errors import Problem
from reflectgit.base.layout import GOALS, LESSONS
from reflectgit.base.progress import Progress, quietly
from reflectgit.git import history
from reflectgit.git.repo import Repo
from reflectgit.learning.model import Episode, Goal, Hypothesis
from reflectgit.learning.outcomes import find as outcomes
from reflectgit.learning.outcomes import history as timeline
from reflectgit.learning.outcomes import results as verdicts
from reflectgit.learning.outcomes import reverted_files
from reflectgit.learning.outcomes.changes import JudgedChange
from reflectgit.learning.outcomes.find import Outcome
from reflectgit.learning.outcomes.history import Timeline
from reflectgit.learning.patterns import goal_file
from reflectgit.learning.predictions import hypothesis_file
from reflectgit.learning.predictions.scoring import episode_of
from reflectgit.lesson.library import Library
from reflectgit.records import record_files
from reflectgit.records.model import Reflection
from reflectgit.store import events
from reflectgit.store.events import Event

_RECENT_DAYS = 365


class Evidence:
    def __init__(
        self,
        repo: Repo,
        progress: Progress = quietly,
        selection: tuple[str, ...] = (),
    ) -> None:
        """Without a `selection` of commits, it reads the last year and all since the first record."""
        self.repo = repo
        self.now = time.time()
        self.problems: list[Problem] = []
        self._progress = progress
        self._selection = selection

    @cached_property
    def library(self) -> Library:
        return Library.of_work_tree(self.repo, private=False)

    @cached_property
    def events(self) -> list[Event]:
        present = events.load(self.repo, problems=self.problems)
        known = {event[:3] for event in present}
        lost = [event for event in self._reverted[1] if event[:3] not in known]
        return sorted(present + lost, key=lambda event: event.timestamp)

    def events_of(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    @cached_property
    def about(self) -> dict[str, list[Event]]:
        """The events by their lower-case subject."""
        found = defaultdict(list)
        for event in self.events:
            found[event.subject.lower()].append(event)
        return dict(found)

    @cached_property
    def predictions(self) -> list[Episode]:
        present = hypothesis_file.load(self.repo, self.problems)
        by_id = {each.id.lower(): each for each in (*self._reverted[0], *present)}
        found = sorted(by_id.values(), key=lambda hypothesis: hypothesis.created)
        return [episode_of(each, self.about.get(each.id.lower(), ()), self.now) for each in found]

    @cached_property
    def episodes(self) -> list[Episode]:
        """Predictions and self-reported commits, oldest first."""
        known = self._first_testimony is not None or self._selection
        reported = known and any(change.episode for change in self._unjudged)
        commits = [change.episode for change in reversed(self.changes)] if reported else []
        found = [*self.predictions, *filter(None, commits)]
        return sorted(found, key=lambda episode: episode.hypothesis.created)

    @cached_property
    def goals(self) -> list[Goal]:
        return goal_file.load(self.repo, self.problems)

    @cached_property
    def commits(self) -> Timeline:
        since = self.now - _RECENT_DAYS * dates.DAY
        since = min(since, self._first_testimony or since)
        selection = self._selection or (f"--max-age={max(int(since), 1)}", self.repo.head)
        return timeline.read(self.repo, selection, self._progress) if self.repo.head else []

    @property
    def has_read_history(self) -> bool:
        return "commits" in vars(self)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return outcomes.find(self.repo, self.commits, self._progress)

    @cached_property
    def changes(self) -> list[JudgedChange]:
        return verdicts.judged(self.repo, self._unjudged, self.outcomes, self.about, self.now)

    @cached_property
    def records(self) -> dict[str, Reflection]:
        """Those in the work tree, by path."""
        return record_files.on_disk(self.repo)

    def added(self, path: str) -> float:
        """When a lesson or goal was committed; now, if it has not been or nobody can tell."""
        return self._file_times.get((path, "A"), self.now)

    def edited(self, path: str) -> float:
        """When it was last changed after that, or 0."""
        return self._file_times.get((path, "M"), 0)

    @cached_property
    def _file_times(self) -> dict[tuple[str, str], int]:
        found: dict[tuple[str, str], int] = {}
        selection = (self.repo.head, "--", LESSONS, GOALS)
        for commit, changes in (
            history.changes(self.repo, *selection, lines=False) if self.repo.head else ()
        ):
            for change in changes:
                edited = change.status == "M" or (
                    change.status == "R" and change.blob != change.old_blob
                )
                found.setdefault((change.path, "M" if edited else "A"), commit.time)
        return found

    @cached_property
    def _reverted(self) -> tuple[list[Hypothesis], list[Event]]:
        return reverted_files.read(self.repo)

    @cached_property
    def _unjudged(self) -> list[JudgedChange]:
        return verdicts.changes_of(self.repo, self.commits)

    @cached_property
    def _first_testimony(self) -> int | None:
        return timeline.first_report_time(self.repo)
