"""Write what the loop produces, and word its drafts and goals."""

from collections.abc import Sequence
from functools import cached_property

from reflectgit.authoring import drafts, edit, feedback
from reflectgit.base import clip, ids, layout, one_line
from reflectgit.exchange.history import lesson_of_revert
from reflectgit.learning import file_formats
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import GENERAL, Episode, Execution, Goal, ReflectionType
from reflectgit.lesson import lesson_file
from reflectgit.lesson.model import Lesson
from reflectgit.store import config, events

_TITLE_CHARS = 160
# `import --from history` is for the rest: a first run must not bury the user in drafts.
_LATEST_REVERTS = 10


class Writer:
    """The one way in which the loop changes anything, so a dry run is a real one less writes."""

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
            self.file(layout.LESSONS, saved.title, saved.id, lesson_file.render(saved))
        return saved

    def open_goal(self, goal: Goal, reason: str) -> None:
        """Open a goal, unless it exists already, even as a closed one."""
        if all(known.id != goal.id for known in (*self.evidence.goals, *self.goals)):
            path = self.file(layout.GOALS, goal.title, goal.id, file_formats.render_goal(goal))
            self.goals.append(goal._replace(path=path))
            self.event(events.new("goal", goal.id, "reflectgit", reason))

    def file(self, folder: str, title: str, id_: str, text: str) -> str:
        name = ids.file_name(title, id_)
        if not self.dry_run:
            self.notices += edit.place_new(self.repo, name, text, folder)[1]
        return f"{folder}/{name}"

    def event(self, event: events.Event) -> str | None:
        return None if self.dry_run else feedback.record_event(self.repo, event)

    def mark(self, kind: events.Kind, subject: str, episodes: Sequence[Episode]) -> None:
        """Record that these episodes, if there are any, have been gone over."""
        if episode_ids := [episode.prediction.id for episode in episodes]:
            self.event(events.new(kind, subject, "reflectgit", ids=episode_ids))

    @cached_property
    def _drafter(self) -> drafts.Drafter:
        return drafts.Drafter(self.repo, dry_run=self.dry_run or self.unattended)

    @cached_property
    def _offered(self) -> set[str]:
        """The ids that an unattended cycle proposed, which a reviewer may have deleted since."""
        return self.evidence.listed("cycle", "proposed")


def draft_reverts(writer: Writer) -> None:
    """Draft a lesson from each revert that stands: not reverted, overruled or restoring work."""
    evidence = writer.evidence
    reverts = [outcome for outcome in evidence.outcomes if outcome.kind == "revert"]
    undone, undoing = {o.commit.id for o in reverts}, {o.by.id for o in reverts}
    overruled = {c.commit.id for c in evidence.results if not c.failed}
    excused = undoing | overruled
    final = {o.by.id for o in reverts if o.by.id not in undone and o.commit.id not in excused}
    latest = [(commit, changes) for commit, changes in evidence.commits if commit.id in final]
    for commit, changes in latest[:_LATEST_REVERTS]:
        writer.draft(lesson_of_revert(commit, changes))


def episode_draft(episode: Episode, source: ReflectionType, lesson: str = "") -> Lesson:
    claim, resolution = episode.prediction, episode.resolution
    lines = {
        "Expected": f"{claim.claim} (confidence {claim.confidence:g})",
        "Actual": resolution.actual or ("it held" if episode.right else "it did not hold"),
        "Cause": resolution.cause.replace("-", " "),
        "When": "; ".join(claim.conditions),
        "Consequence": resolution.consequence,
    }
    verdict = "Held against expectation" if episode.right else "Not so"
    return Lesson(
        id=ids.id_of_text(f"hypothesis {claim.id} {resolution.outcome}"),
        title=_title(lesson or f"{verdict}: {claim.claim}"),
        body=_labelled(lines),
        type="fact" if episode.right else "correction",
        tags=_tags(claim.category),
        source=f"{source} {claim.id}",
    )


def _title(text: str) -> str:
    return clip(one_line(text), _TITLE_CHARS)


def _labelled(lines: dict[str, str]) -> str:
    return "\n".join(f"- {label}: {one_line(text)}" for label, text in lines.items() if text)


def _tags(category: str) -> tuple[str, ...]:
    return () if category == GENERAL else (category,)


def execution_draft(work: Execution) -> Lesson:
    lines = {"Task": work.summary, "Mistake": work.mistake, "Surprise": work.surprise}
    title = _title(work.lesson or work.mistake or work.surprise)
    return Lesson(
        id=ids.id_of_text(title),
        title=title,
        body=_labelled(lines),
        type="correction" if work.mistake else "fact",
        tags=_tags(work.category),
        source=f"execution {work.id}",
    )


def category_goal(category: str) -> Goal:
    """Word a goal with no date or count, so that two branches that open it merge cleanly."""
    body = (
        f"Claims about {category} went wrong repeatedly. Find out why, and save it as a lesson or a "
        "guardrail.\n\n`git reflect goals` shows the evidence."
    )
    title = _title(f"Investigate: repeated misses in {category}")
    return Goal(ids.id_of_text(f"goal {category}"), title, category, body=body)


def mistake_goal(first: Execution) -> Goal:
    body = "The same mistake was made twice. Find a lesson or a guardrail that prevents it."
    title = _title(f"Investigate: {first.mistake}")
    return Goal(ids.id_of_text(f"goal {first.mistake}"), title, first.category, body=body)


def workflow_draft(id_: str, title: str, where: str, so_far: str, *steps: str) -> Lesson:
    numbered = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    body = f"Use this when the work is about {where}. So far {so_far}.\n\n{numbered}"
    tags = _tags(where.partition(",")[0])
    return Lesson(id_, _title(title), body, "workflow", tags, source=f"pattern {id_}")
