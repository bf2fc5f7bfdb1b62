"""The one way in which the loop changes anything, so that a dry run is a real run less the writes."""

from collections.abc import Sequence
from functools import cached_property

from reflectgit.authoring.drafter import Drafter
from reflectgit.authoring.edit import place_new
from reflectgit.authoring.feedback import record_event
from reflectgit.base import ids
from reflectgit.base.layout import GOALS, LESSONS
from reflectgit.learning import goal_file
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import Episode, Goal
from reflectgit.lesson import lesson_file
from reflectgit.lesson.model import Lesson
from reflectgit.store import config, events
from reflectgit.store.events import Event


class Writer:
    def __init__(self, evidence: Evidence, dry_run: bool = False, unattended: bool = False) -> None:
        """When `unattended`, a draft becomes a lesson file, for a pull request to approve."""
        if not dry_run:
            config.load(evidence.repo).require_known_format()
        self.evidence = evidence
        self.repo = evidence.repo
        self.dry_run = dry_run
        self.unattended = unattended
        self.goals: list[Goal] = []
        self.notices: list[str] = []
        self.drafts: list[Lesson] = []

    def draft(self, lesson: Lesson) -> Lesson | None:
        """Save a draft. Return `None` if it is known, or was offered before."""
        if lesson.id in self._offered or self._drafter.offer(lesson):
            return None
        self.drafts.append(saved := self._drafter.saved[-1])
        if self.unattended:
            self.file(LESSONS, saved.title, saved.id, lesson_file.render(saved))
        return saved

    def open_goal(self, goal: Goal, reason: str) -> None:
        """Open a goal, unless it exists already, even as a closed one."""
        if all(known.id != goal.id for known in (*self.evidence.goals, *self.goals)):
            path = self.file(GOALS, goal.title, goal.id, goal_file.render(goal))
            self.goals.append(goal._replace(path=path))
            self.event(events.new("goal", goal.id, "reflectgit", reason))

    def file(self, folder: str, title: str, id_: str, text: str) -> str:
        name = ids.file_name(title, id_)
        if not self.dry_run:
            self.notices += place_new(self.repo, name, text, folder)[1]
        return f"{folder}/{name}"

    def event(self, event: Event) -> str | None:
        return None if self.dry_run else record_event(self.repo, event)

    def mark(self, kind: events.Kind, subject: str, episodes: Sequence[Episode]) -> None:
        """Record that these episodes, if there are any, have been gone over."""
        if episode_ids := [episode.hypothesis.id for episode in episodes]:
            self.event(events.new(kind, subject, "reflectgit", ids=episode_ids))

    @cached_property
    def _drafter(self) -> Drafter:
        return Drafter(self.repo, dry_run=self.dry_run or self.unattended)

    @cached_property
    def _offered(self) -> set[str]:
        """The ids that an unattended cycle proposed, which a reviewer may have deleted since."""
        return self.evidence.listed("cycle", "proposed")
