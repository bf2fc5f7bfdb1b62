"""Make a claim, and say later how it turned out."""

import os
import re
from typing import NamedTuple

from reflectgit.base import dates, ids
from reflectgit.base.errors import ReflectError, UsageError
from reflectgit.base.layout import HYPOTHESES
from reflectgit.base.limits import REPORT_FIELD_CHARS, TITLE_CHARS
from reflectgit.base.text import clip, one_line
from reflectgit.git import revisions
from reflectgit.learning import draft_text
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import Episode, Hypothesis, Resolution
from reflectgit.learning.predictions import calibration, experiments, hypothesis_file, scoring
from reflectgit.learning.predictions.experiment_rules import all_pass
from reflectgit.learning.writer import Writer
from reflectgit.lesson import rule_syntax
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Lesson
from reflectgit.safety import policy
from reflectgit.store import documents, events, files


class Predicted(NamedTuple):
    hypothesis: Hypothesis
    record: calibration.Score  # of its category so far


class Resolved(NamedTuple):
    episode: Episode
    before: Resolution
    event: str | None
    draft: Lesson | None = None


def predict(writer: Writer, given: Hypothesis, *, allow_personal: bool = False) -> Predicted:
    ledger, claim = writer.ledger, one_line(given.claim)
    if not 0 < len(claim) <= TITLE_CHARS:
        raise ReflectError(
            f"the claim is over the limit of {TITLE_CHARS} characters"
            if claim
            else "the claim is empty",
            "State it in one sentence, and put the rest in --reasoning",
        )
    typed = (claim, given.category, given.strategy, given.reasoning)
    text = "\n".join((*typed, *given.conditions, *given.signals, *given.sources))
    policy.refuse_credentials(text, "the prediction")
    if not allow_personal:
        policy.refuse_personal_data(text, "the prediction")
    horizon, due = scoring.horizon_and_due(given.horizon, given.due, ledger.now)
    hypothesis = given._replace(
        id=ids.id_from(os.urandom(16)),
        claim=claim,
        horizon=horizon,
        due=due,
        created=dates.timestamp(ledger.now),
    )
    record = calibration.score([e for e in ledger.episodes if e.category == given.category])
    exceeded = record.cap is not None and record.cap < given.confidence and not record.provisional
    if exceeded and record.cap and all_pass(experiments.run(ledger)):
        hypothesis = hypothesis._replace(confidence=record.cap, stated_confidence=given.confidence)
    rendered = hypothesis_file.render(hypothesis)
    files.decode(rendered.encode("utf-8", "replace"))  # refuses one that is past the limit
    path = writer.file(HYPOTHESES, claim, hypothesis.id, rendered)
    return Predicted(hypothesis._replace(path=path), record)


def resolve(
    writer: Writer,
    typed: str,
    said: Resolution,
    *,
    by: str = "person",
    lesson: str = "",
    forbid: tuple[str, ...] = (),
) -> list[Resolved]:
    """Of a prediction, or of a commit: then it overrules git, for each change in the commit."""
    for rule in forbid:
        rule_syntax.matcher(rule)
    said = said._replace(actual=_fit(said.actual), consequence=_fit(said.consequence))
    done = [_record(writer, episode, said, by) for episode in _subjects(writer.ledger, typed)]
    episode = done[0].episode
    earlier = _take_back(writer, episode._replace(resolution=done[0].before))
    if earlier and done[0].before.outcome == episode.resolution.outcome:
        lesson, forbid = lesson or earlier.title, forbid or earlier.forbid
    if lesson or forbid or (episode.wrong and scoring.reflection_due(episode) in ("brief", "full")):
        draft = draft_text.of_episode(episode, "violation", lesson)
        saved = writer.draft(draft._replace(type="guardrail", forbid=forbid) if forbid else draft)
        done[0] = done[0]._replace(draft=saved)
        if not saved and (lesson or forbid) and not writer.dry_run:
            writer.notices.append(
                "no lesson was drafted: this one is known, or was offered before. `add` or `edit` it"
            )
    return done


def micro_batch(writer: Writer) -> scoring.Batch:
    """Reflect on the micro predictions that were resolved since the last batch."""
    ledger = writer.ledger
    done = {id_ for event in ledger.events_of("batch") for id_ in event.texts("ids")}
    batch = scoring.micro_batch([e for e in ledger.predictions if e.hypothesis.id not in done])
    for episode in batch.promoted:
        writer.draft(draft_text.of_episode(episode, "micro batch"))
    for category in batch.troubled:
        misses = sum(episode.category == category for episode in batch.overconfident)
        writer.open_goal(
            draft_text.category_goal(category), f"{misses} overconfident misses in one batch"
        )
    if batch.episodes:
        ids = [episode.hypothesis.id for episode in batch.episodes]
        writer.event(events.new("batch", "micro", "reflectgit", ids=ids))
    return batch


def _subjects(ledger: Evidence, typed: str) -> list[Episode]:
    by_id = {episode.hypothesis.id: episode for episode in ledger.predictions}
    wanted = typed.strip().lower()
    if not wanted or not any(id_.lower().startswith(wanted) for id_ in by_id):
        commit = revisions.lookup(ledger.repo, typed) if wanted else ""
        if commit or re.match(r"change:\w", wanted):
            return _changes(ledger, commit, wanted)
        for problem in ledger.problems:
            if wanted and wanted in problem.path:
                raise ReflectError(str(problem))
    claims = [episode.hypothesis for episode in by_id.values()]
    return [
        by_id[documents.find(claims, typed, "prediction or commit", "git reflect predict --all").id]
    ]


def _changes(ledger: Evidence, commit: str, key: str) -> list[Episode]:
    for source in (ledger, Evidence(ledger.repo, selection=(ledger.repo.head,))):
        if found := [c for c in source.changes if c.commit.id == commit or c.key == key]:
            # A change with no self-report has no confidence, but its outcome can still be overruled.
            return [
                change.episode
                or Episode(
                    Hypothesis(change.key, change.commit.subject, 0),
                    change.resolution,
                    change.commit.id,
                )
                for change in found
            ]
    raise ReflectError(
        f"{commit[:10] or key} is not a change in this branch's history",
        "Name a commit that changed code, not a merge; `git reflect outcomes` lists some",
    )


def _record(writer: Writer, episode: Episode, said: Resolution, by: str) -> Resolved:
    before = episode.resolution
    if not said.outcome and before.outcome in ("open", "expired"):
        raise UsageError(
            f"`{episode.hypothesis.id}` is {before.outcome}", "Say how it went with --outcome"
        )
    outcome = said.outcome or before.outcome
    if said.cause and outcome != "corrected":
        raise UsageError("only a corrected outcome has a --cause")
    details = {key: text for key, text in (("actual", said.actual), ("cause", said.cause)) if text}
    event = events.new(
        "resolution", episode.hypothesis.id, by, said.consequence, outcome=outcome, **details
    )
    earlier = writer.ledger.about.get(event.subject.lower(), [])
    after = scoring.stated_resolution([*earlier, event])
    path = writer.event(event) if after != before else None
    return Resolved(episode._replace(resolution=after), before, path)


def _take_back(writer: Writer, episode: Episode) -> Lesson | None:
    """Remove the draft that an earlier word on this claim made, unless somebody has worked on it."""
    ours = draft_text.of_episode(episode, "")
    entry = Library.of_work_tree(writer.repo).by_id.get(ours.id) if episode.scored else None
    if (
        not entry
        or entry.origin != "draft"
        or (entry.lesson.body, entry.anchors) != (ours.body, [])
    ):
        return None
    if not writer.dry_run:
        files.remove(entry.path)
    return entry.lesson


def _fit(text: str) -> str:
    return clip(policy.redact(text.strip()), REPORT_FIELD_CHARS)
