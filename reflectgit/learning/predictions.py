"""Make a prediction, resolve it, and go over the results: in a batch, or by replay."""

import os
import re
from collections.abc import Iterator, Sequence

from reflectgit.base import dates, ids, layout, limits
from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.errors import ReflectError, UsageError
from reflectgit.base.json_text import Json
from reflectgit.base.text import clip, one_line
from reflectgit.git import revisions
from reflectgit.learning import calibration, debrief, experiments, file_formats, model
from reflectgit.learning.display import episode_row, section, written
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import Episode, Horizon, Prediction, Resolution
from reflectgit.learning.writer import Writer, category_goal, episode_draft
from reflectgit.lesson import rule_syntax
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Lesson, Rule
from reflectgit.safety import policy
from reflectgit.store import events, files

_UNDERCONFIDENT = 0.4
_MISSES_FOR_GOAL = 2  # overconfident ones, in one category of one batch

REST_DAYS = 7
_REPLAYED = 10


class Resolved:
    """Resolves a prediction, or each change in a commit. A `stated` outcome of open keeps the last."""

    def __init__(
        self, writer: Writer, typed: str, stated: Resolution, by: str, title: str, forbid: list[str]
    ) -> None:
        rules = [Rule("forbid", rule) for rule in forbid]
        for rule in rules:
            rule_syntax.validate(rule)
        stated = stated._replace(actual=_fit(stated.actual), consequence=_fit(stated.consequence))
        subjects = _subjects(writer.evidence, typed)
        done = [_save_resolution(writer, episode, stated, by) for episode in subjects]
        self.episode, self.event = done[0]
        self.before, self.changes = subjects[0].resolution.outcome, len(subjects)
        self.draft = _redraft(writer, subjects[0], self.episode, title, rules)
        urgent = self.episode.prediction.retried or self.episode.prediction.high_priority
        share = debrief.helpful_shares(writer.evidence)["violation"]
        self.depth = debrief.Depth(share, self.episode.surprise, urgent)

    def to_json(self) -> Json:
        rest = ("event", "draft", "depth", "changes")
        return self.episode.to_json() | {key: getattr(self, key) for key in rest}

    def lines(self, dry_run: bool) -> Iterator[Line]:
        episode, outcome = self.episode, self.episode.resolution.outcome
        result = f" as {outcome}"
        result += "" if self.before in ("open", outcome) else f", not {self.before}"
        if episode.scored and not episode.commit:
            result += f": surprise {episode.surprise} of 10, {episode.process}"
        yield "Would resolve " if dry_run else "Resolved ", Styled(episode.name, YELLOW), result
        yield from written([self.draft] if self.draft else [], (), dry_run)
        again = f"git reflect resolve {episode.name}"
        if episode.reflection == "batch":
            yield [Styled("It waits for the next `git reflect resolve --batch` or `cycle`.", DIM)]
        if model.unreflected([episode]):
            yield [Styled(f'Reflect on it ({self.depth.name}): `{again} -m "WHAT FOLLOWED"`', DIM)]
        if self.draft and not self.draft.rules:
            yield [Styled(f'To make the draft a guardrail: `{again} --forbid "TEXT"`', DIM)]


class Batch:
    """What the resolved micro predictions among some episodes show."""

    def __init__(self, episodes: Sequence[Episode]) -> None:
        self.episodes = batch = [e for e in episodes if e.reflection == "batch"]
        self.by_category = calibration.scores_by(batch, "category")
        bold = [episode for episode in batch if episode.confidence >= model.OVERCONFIDENT]
        self.overconfident = [episode for episode in bold if episode.wrong]
        self.underconfident = [e for e in batch if e.right and e.confidence <= _UNDERCONFIDENT]
        self.promoted = [episode for episode in batch if episode.is_surprising]
        self.troubled = []  # the categories that call for a goal
        for category, own in sorted(model.grouped((e.category, e) for e in bold).items()):
            # In a large batch two misses are just what a confidence of 0.8 promises.
            expected = sum(1 - episode.confidence for episode in own)
            if sum(e.wrong for e in own) >= max(_MISSES_FOR_GOAL, round(2 * expected, 6)):
                self.troubled.append(category)

    def lines(self) -> Iterator[Line]:
        accuracy = (f"{name}: {s.accuracy:.0%} of {s.n}" for name, s in self.by_category.items())
        yield from section("Accuracy", accuracy)
        yield from section("Overconfident", map(episode_row, self.overconfident))
        yield from section("Underconfident", map(episode_row, self.underconfident))


def predict(
    writer: Writer, given: Prediction, horizon: Horizon | None, *, allow_personal: bool
) -> tuple[Prediction, calibration.Score]:
    """Save a prediction, and score its category so far. It is capped once the experiments pass."""
    evidence, claim = writer.evidence, one_line(given.claim)
    if not 0 < len(claim) <= limits.TITLE_CHARS:
        fault = f"over the limit of {limits.TITLE_CHARS} characters" if claim else "empty"
        remedy = "State it in one sentence, and put the rest in --reasoning"
        raise ReflectError(f"the claim is {fault}", remedy)
    typed = (claim, given.category, given.strategy, given.reasoning)
    text = "\n".join((*typed, *given.conditions, *given.signals, *given.sources))
    policy.refuse_credentials(text, "the prediction")
    if not allow_personal:
        policy.refuse_personal_data(text, "the prediction")
    horizon, due = model.horizon_and_due(horizon, given.due, evidence.now)
    id_, created = ids.id_from(os.urandom(16)), dates.timestamp(evidence.now)
    prediction = given._replace(id=id_, claim=claim, horizon=horizon, due=due, created=created)
    score = calibration.Score([e for e in evidence.episodes if e.category == given.category])
    exceeded = score.cap is not None and score.cap < given.confidence and not score.provisional
    if exceeded and score.cap and experiments.all_pass(experiments.run(evidence)):
        prediction = prediction._replace(confidence=score.cap, stated_confidence=given.confidence)
    rendered = file_formats.render_prediction(prediction)
    files.decode(rendered.encode("utf-8", "replace"))  # refuses one that is past the limit
    path = writer.file(layout.HYPOTHESES, claim, prediction.id, rendered)
    return prediction._replace(path=path), score


def _redraft(
    writer: Writer, before: Episode, episode: Episode, lesson: str, rules: list[Rule]
) -> Lesson | None:
    """Draft the lesson that a result calls for, in place of that of its earlier resolution."""
    earlier = _remove_draft(writer, before)
    if earlier and before.resolution.outcome == episode.resolution.outcome:
        lesson = lesson or earlier.title
        rules = rules + [rule for rule in earlier.rules if not (rules and rule.kind == "forbid")]
    if not (lesson or rules or (episode.wrong and episode.reflection in ("brief", "full"))):
        return None
    draft = episode_draft(episode, "violation", lesson)
    saved = writer.draft(draft._replace(type="guardrail").with_rules(rules) if rules else draft)
    if not saved and (lesson or rules) and not writer.dry_run:
        writer.notices.append(
            "no lesson was drafted: this one is known, or was offered before. `add` or `edit` it"
        )
    return saved


def _fit(text: str) -> str:
    return clip(policy.redact(text.strip()), limits.REPORT_FIELD_CHARS)


def _save_resolution(
    writer: Writer, episode: Episode, stated: Resolution, by: str
) -> tuple[Episode, str | None]:
    before, id_ = episode.resolution, episode.prediction.id
    if stated.outcome == "open" and before.outcome in ("open", "expired"):
        raise UsageError(f"`{id_}` is {before.outcome}", "Say how it went with --outcome")
    outcome = before.outcome if stated.outcome == "open" else stated.outcome
    if stated.cause and outcome != "corrected":
        raise UsageError("only a corrected outcome has a --cause")
    texts = {"actual": stated.actual, "cause": stated.cause}
    details = {key: text for key, text in texts.items() if text}
    event = events.new("resolution", id_, by, stated.consequence, outcome=outcome, **details)
    earlier = writer.evidence.about.get(event.subject.lower(), [])
    after = file_formats.stated_resolution([*earlier, event])
    path = writer.event(event) if after != before else None
    return Episode(episode.prediction, after, episode.commit), path


def _subjects(evidence: Evidence, typed: str) -> list[Episode]:
    """Find the prediction that an id names, or else the changes in that commit."""
    by_id = {episode.prediction.id: episode for episode in evidence.predictions}
    wanted = typed.strip().lower()
    if not wanted or not any(id_.lower().startswith(wanted) for id_ in by_id):
        commit = revisions.lookup(evidence.repo, typed) if wanted else ""
        if commit or re.match(r"change:\w", wanted):
            return _changes(evidence, commit, wanted)
        for problem in evidence.problems:
            if wanted and wanted in problem.path:
                raise ReflectError(str(problem))
    listing = "git reflect predict --all"
    return [by_id[ids.find_by_prefix(list(by_id), typed, str, "prediction or commit", listing)]]


def _changes(evidence: Evidence, commit: str, key: str) -> list[Episode]:
    for source in (evidence, Evidence(evidence.repo, selection=(evidence.repo.head,))):
        named = [c for c in source.results if c.commit.id == commit or c.key == key]
        if changes := source.with_verdicts(named):
            # A change with no self-report has no confidence, but its outcome can still be overruled.
            return [
                c.episode
                or Episode(Prediction(c.key, c.commit.subject, 0), c.resolution, c.commit.id)
                for c in changes
            ]
    raise ReflectError(
        f"{commit[:10] or key} is not a change in this branch's history",
        "Name a commit that changed code, not a merge; `git reflect outcomes` lists some",
    )


def _remove_draft(writer: Writer, episode: Episode) -> Lesson | None:
    """Remove the draft of an earlier resolution and return it, unless somebody worked on it."""
    ours = episode_draft(episode, "violation")
    entry = Library.of_work_tree(writer.repo).by_id.get(ours.id) if episode.scored else None
    if not entry or entry.origin != "draft" or entry.lesson.body != ours.body or entry.is_anchored:
        return None
    if not writer.dry_run:
        files.remove(entry.path)
    return entry.lesson


def reflect_on_batch(writer: Writer) -> Batch:
    """Draft lessons and open goals from the micro predictions resolved since the last batch."""
    done = writer.evidence.listed("batch", "ids")
    batch = Batch([e for e in writer.evidence.predictions if e.prediction.id not in done])
    for episode in batch.promoted:
        writer.draft(episode_draft(episode, "micro batch"))
    for category in batch.troubled:
        misses = sum(episode.category == category for episode in batch.overconfident)
        reason = f"{misses} overconfident misses in one batch"
        writer.open_goal(category_goal(category), reason)
    writer.mark("batch", "micro", batch.episodes)
    return batch


def to_replay(evidence: Evidence, category: str = "") -> list[Episode]:
    """Pick results to go over: misses first, then by surprise, then the latest."""
    resting = {
        id_
        for event in evidence.events_of("replay")
        if (dates.days_since(event.timestamp, evidence.now) or 0) < REST_DAYS
        for id_ in event.texts("ids")
    }
    results = [e for e in evidence.episodes if e.scored and category in ("", e.category)]
    due = [episode for episode in results if episode.prediction.id not in resting]
    due.sort(key=lambda e: (e.wrong, e.surprise, e.resolution.resolved, e.prediction.id))
    return due[::-1][:_REPLAYED]


def replay_lines(episode: Episode) -> Iterator[Line]:
    yield episode_row(episode)
    fields = episode.to_json()
    for label in ("reasoning", "actual", "cause", "consequence"):
        if fields[label]:
            yield Styled(f"  {label}: ", DIM), one_line(fields[label])
