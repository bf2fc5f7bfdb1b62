"""Read all that the learning loop works from, each part once and only if it is needed."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

from reflectgit.base import MalformedError, Problem, Progress, dates, layout, limits, quietly
from reflectgit.base.json_text import parse_json
from reflectgit.git import FileChange, Repo, history, messages, objects, revisions
from reflectgit.learning.file_formats import episode_of, parse_goal, parse_prediction
from reflectgit.learning.fixes import Outcome, find_outcomes
from reflectgit.learning.model import Episode, Goal, Prediction
from reflectgit.learning.outcomes import JudgedChange, changes_of, with_outcomes
from reflectgit.learning.timeline import FileRoles, Timeline, read_timeline
from reflectgit.lesson.catalog import Catalog
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.records import record_files
from reflectgit.records.model import Record
from reflectgit.risks.gate import commit_judge
from reflectgit.rules.model import Guard
from reflectgit.rules.rule_book import RuleBook
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import config, documents, events, files
from reflectgit.store.counts import Counts, RuleCounts
from reflectgit.store.events import Event, Kind

# A file is only `present` in the commit where a shallow clone's history ends.
FileAction = Literal["added", "edited", "renamed", "present"]

_RECENT_DAYS = 365


class FileCommit(NamedTuple):
    action: FileAction
    commit: revisions.Commit


class Evidence:
    """A repository's lessons, events, predictions and history.

    Without a `selection` of commits, the history is the year up to HEAD and all since the first
    record.
    """

    def __init__(self, repo: Repo, progress: Progress = quietly, selection: Sequence[str] = ()):
        self.repo = repo
        self.now = time.time()
        self.problems: list[Problem] = []
        self.progress = progress
        self._selection = selection

    @cached_property
    def library(self) -> Library:
        return Library.of_work_tree(self.repo, private=False)

    @cached_property
    def guards(self) -> list[Guard]:
        """The rules in force, as `guard` lists them. Private ones are among them."""
        return RuleBook.in_force(Catalog(self.repo)).guards()

    @cached_property
    def tallied(self) -> dict[Entry, RuleCounts]:
        """The lessons that this clone's tally knows, private ones too. It is never for sharing."""
        tally, served = Counts(self.repo), Library.of_work_tree(self.repo).served
        return {entry: counts for entry in served if any(counts := tally.of_rules(entry.id))}

    @cached_property
    def events(self) -> list[Event]:
        present = events.load(self.repo, problems=self.problems)
        known = {event.key for event in present}
        _, deleted = self._reverted
        lost = [event for event in deleted if event.key not in known]
        return sorted(present + lost, key=lambda event: event.timestamp)

    def events_of(self, *kinds: Kind) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    def listed(self, kind: Kind, key: str) -> set[str]:
        """Collect the texts that the events of one kind list under `key`."""
        return {text for event in self.events_of(kind) for text in event.texts(key)}

    @cached_property
    def about(self) -> dict[str, list[Event]]:
        """The events by their lower-case subject."""
        return events.by_subject(self.events)

    @cached_property
    def predictions(self) -> list[Episode]:
        present = documents.load(self.repo, layout.HYPOTHESES, parse_prediction, self.problems)
        deleted, _ = self._reverted
        by_id = {claim.id.lower(): claim for claim in (*deleted, *present)}
        claims = sorted(by_id.values(), key=lambda prediction: prediction.created)
        return [episode_of(c, self.about.get(c.id.lower(), ()), self.now) for c in claims]

    @cached_property
    def episodes(self) -> list[Episode]:
        """Predictions and self-reported commits, oldest first."""
        known = self._first_report_time is not None or self._selection
        reported = known and any(change.episode for change in self._unjudged)
        commits = [change.episode for change in reversed(self.results)] if reported else []
        episodes = [*self.predictions, *filter(None, commits)]
        return sorted(episodes, key=lambda episode: episode.prediction.created)

    @cached_property
    def goals(self) -> list[Goal]:
        return documents.load(self.repo, layout.GOALS, parse_goal, self.problems)

    @cached_property
    def commits(self) -> Timeline:
        if not self.repo.head:
            return []
        latest = revisions.read_commit(self.repo, self.repo.head).landed
        since = min(self.now, latest) - _RECENT_DAYS * dates.DAY
        since = min(since, self._first_report_time or since)
        selection = self._selection or (f"--max-age={max(int(since), 1)}", self.repo.head)
        return read_timeline(self.repo, selection, self.progress)

    @property
    def has_read_history(self) -> bool:
        return "commits" in vars(self)

    @cached_property
    def roles(self) -> FileRoles:
        return FileRoles(self.repo, self.commits)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [outcome for outcome in self._found if not outcome.weak_reason]

    @cached_property
    def weak_guesses(self) -> list[Outcome]:
        """The fixes that blame hints at, but that count against nobody."""
        return [outcome for outcome in self._found if outcome.weak_reason]

    @cached_property
    def results(self) -> list[JudgedChange]:
        """The changes, newest first. Only those that failed or have a self-report get a verdict."""
        found = with_outcomes(self.repo, self._unjudged, self.outcomes, self.about, self.now)
        notable = [c for c in found if c.report or c.outcomes or c.failed]
        read = {change.key: change for change in self.with_verdicts(notable)}
        return [read.get(change.key, change) for change in found]

    def with_verdicts(self, changes: Sequence[JudgedChange]) -> list[JudgedChange]:
        """Read the lines of the changes that no record has judged, as `risk` does. It is slow."""
        if not any(change.unread for change in changes):
            return list(changes)
        with commit_judge(self.repo, config.load(self.repo).settings.risk) as judging:
            return [
                c._replace(risk=judging(c.unread), unread=()) if c.unread else c
                for c in self.progress("Judging changes", changes)
            ]

    @cached_property
    def records(self) -> dict[str, Record]:
        """The work tree's records, by path."""
        return record_files.on_disk(self.repo)

    @cached_property
    def file_commits(self) -> dict[str, list[FileCommit]]:
        """The commits of each lesson and goal, newest first and through renames, by today's path."""
        if not self.repo.head:
            return {}
        cut_off = revisions.shallow_commits(self.repo)
        today: dict[str, str] = {}  # by earlier name; empty where that name was another file's
        found = defaultdict(list)
        selection = ("--topo-order", self.repo.head, "--", layout.LESSONS, layout.GOALS)
        for commit, changes in history.changes(self.repo, *selection, lines=False):
            followed = [(c, today.get(c.path, c.path)) for c in changes if c.status != "D"]
            today |= {change.path: "" for change, _ in followed}
            for change, path in followed:
                if path:
                    action: FileAction = "present" if commit.id in cut_off else _action(change)
                    found[path].append(FileCommit(action, commit))
                    if change.status != "A":
                        today[change.old_path] = path
        return dict(found)

    def added(self, path: str) -> float:
        """Return when a lesson or goal was committed at this path, or now if it has not been."""
        commits = self.file_commits.get(path, ())
        return next((commit.time for action, commit in commits if action != "edited"), self.now)

    def edited(self, path: str) -> float:
        """Return when a commit last changed its text, or 0."""
        commits = self.file_commits.get(path, ())
        return max((commit.time for action, commit in commits if action == "edited"), default=0)

    @cached_property
    def _found(self) -> list[Outcome]:
        return find_outcomes(self.repo, self.commits, self.roles, self.progress)

    @cached_property
    def _reverted(self) -> tuple[list[Prediction], list[Event]]:
        """The predictions and events that a revert deleted. What was said still counts."""
        repo = self.repo
        selection = ("--diff-filter=D", repo.head, "--", layout.HYPOTHESES, layout.EVENTS)
        any_commit = ("log", "-1", "--format=%H", "--no-show-signature", *selection)
        if not repo.head or not repo.ask(*any_commit):
            return [], []
        deleted = {
            change.path: change.old_blob
            for commit, changes in history.changes(repo, *selection, lines=False)
            if messages.reverted(commit.message)
            for change in changes
        }
        contents = objects.read_files(repo, deleted, limits.FILE_BYTES)
        claims, said = [], []
        for path in deleted:
            with suppress(MalformedError):
                text = without_credentials(files.decode(contents.get(path, b"")))
                if path.startswith(layout.HYPOTHESES):
                    claims.append(parse_prediction(path, text))
                else:
                    said.append(Event.from_json(parse_json(text)))
        return claims, said

    @cached_property
    def _unjudged(self) -> list[JudgedChange]:
        return changes_of(self.repo, self.commits)

    @cached_property
    def _first_report_time(self) -> int | None:
        """A time before the first record or `Confidence:` line, if there is one.

        It is 30 days before that was committed, since a record can come later than its commit.
        """
        asked = (
            ("--full-history", "HEAD", "--", layout.REFLECTIONS),
            ("-i", "-E", r"--grep=^[[:space:]*-]*confidence[[:space:]]*:", "HEAD", "--"),
        )
        lines = [self.repo.ask("rev-list", "--timestamp", *arg) for arg in asked if self.repo.head]
        times = [int(stamp) for stamp in " ".join(lines).split()[::2]]
        return min(times) - 30 * dates.DAY if times else None


def _action(change: FileChange) -> FileAction:
    if change.status == "A":
        return "added"
    return "renamed" if change.blob == change.old_blob else "edited"
