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
from reflectgit.learning import draft_text, hypothesis_file, scoring
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.model import Episode, Horizon, Hypothesis, Resolution
from reflectgit.learning.predictions import calibration, experiments
from reflectgit.learning.writer import Writer
from reflectgit.lesson import rule_syntax
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Lesson, Rule
from reflectgit.safety import policy
from reflectgit.store import events, files


class Predicted(NamedTuple):
    hypothesis: Hypothesis
    record: calibration.Score  # of its category so far


class Resolved(NamedTuple):
    episode: Episode
    before: Resolution
    event: str | None
    draft: Lesson | None = None


def predict(
    writer: Writer, given: Hypothesis, horizon: Horizon | None, *, allow_personal: bool
) -> Predicted:
    evidence, claim = writer.evidence, one_line(given.claim)
    if not 0 < len(claim) <= TITLE_CHARS:
        fault = f"over the limit of {TITLE_CHARS} characters" if claim else "empty"
        remedy = "State it in one sentence, and put the rest in --reasoning"
        raise ReflectError(f"the claim is {fault}", remedy)
    typed = (claim, given.category, given.strategy, given.reasoning)
    text = "\n".join((*typed, *given.conditions, *given.signals, *given.sources))
    policy.refuse_credentials(text, "the prediction")
    if not allow_personal:
        policy.refuse_personal_data(text, "the prediction")
    horizon, due = scoring.horizon_and_due(horizon, given.due, evidence.now)
    id_, created = ids.id_from(os.urandom(16)), dates.timestamp(evidence.now)
    hypothesis = given._replace(id=id_, claim=claim, horizon=horizon, due=due, created=created)
    record = calibration.score([e for e in evidence.episodes if e.category == given.category])
    exceeded = record.cap is not None and record.cap < given.confidence and not record.provisional
    if exceeded and record.cap and experiments.all_pass(experiments.run(evidence)):
        hypothesis = hypothesis._replace(confidence=record.cap, stated_confidence=given.confidence)
    rendered = hypothesis_file.render(hypothesis)
    files.decode(rendered.encode("utf-8", "replace"))  # refuses one that is past the limit
    path = writer.file(HYPOTHESES, claim, hypothesis.id, rendered)
    return Predicted(hypothesis._replace(path=path), record)


def resolve(
    writer: Writer, typed: str, stated: Resolution, *, by: str, lesson: str, forbid: tuple[str, ...]
) -> list[Resolved]:
    """Resolve a prediction, or each change in a commit. A `stated` outcome of open keeps the last."""
    for rule in forbid:
        rule_syntax.validate(Rule("forbid", rule))
    stated = stated._replace(actual=_fit(stated.actual), consequence=_fit(stated.consequence))
    done = [_record(writer, episode, stated, by) for episode in _subjects(writer.evidence, typed)]
    episode = done[0].episode
    earlier = _take_back(writer, episode._replace(resolution=done[0].before))
    rules = [Rule("forbid", rule) for rule in forbid]
    if earlier and done[0].before.outcome == episode.resolution.outcome:
        lesson = lesson or earlier.title
        rules += (rule for rule in earlier.rules if not (forbid and rule.kind == "forbid"))
    if lesson or rules or (episode.wrong and scoring.reflection_due(episode) in ("brief", "full")):
        draft = draft_text.of_episode(episode, "violation", lesson)
        saved = writer.draft(draft._replace(type="guardrail").with_rules(rules) if rules else draft)
        done[0] = done[0]._replace(draft=saved)
        if not saved and (lesson or rules) and not writer.dry_run:
            writer.notices.append(
                "no lesson was drafted: this one is known, or was offered before. `add` or `edit` it"
            )
    return done


def _subjects(evidence: Evidence, typed: str) -> list[Episode]:
    by_id = {episode.hypothesis.id: episode for episode in evidence.predictions}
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
        if changes := [c for c in source.changes if c.commit.id == commit or c.key == key]:
            # A change with no self-report has no confidence, but its outcome can still be overruled.
            return [
                c.episode
                or Episode(Hypothesis(c.key, c.commit.subject, 0), c.resolution, c.commit.id)
                for c in changes
            ]
    raise ReflectError(
        f"{commit[:10] or key} is not a change in this branch's history",
        "Name a commit that changed code, not a merge; `git reflect outcomes` lists some",
    )


def _record(writer: Writer, episode: Episode, stated: Resolution, by: str) -> Resolved:
    before = episode.resolution
    id_ = episode.hypothesis.id
    if stated.outcome == "open" and before.outcome in ("open", "expired"):
        raise UsageError(f"`{id_}` is {before.outcome}", "Say how it went with --outcome")
    outcome = before.outcome if stated.outcome == "open" else stated.outcome
    if stated.cause and outcome != "corrected":
        raise UsageError("only a corrected outcome has a --cause")
    texts = {"actual": stated.actual, "cause": stated.cause}
    details = {key: text for key, text in texts.items() if text}
    event = events.new("resolution", id_, by, stated.consequence, outcome=outcome, **details)
    earlier = writer.evidence.about.get(event.subject.lower(), [])
    after = scoring.stated_resolution([*earlier, event])
    path = writer.event(event) if after != before else None
    return Resolved(episode._replace(resolution=after), before, path)


def _take_back(writer: Writer, episode: Episode) -> Lesson | None:
    """Remove the draft that an earlier word on this claim made, unless somebody has worked on it."""
    ours = draft_text.of_episode(episode, "violation")
    entry = Library.of_work_tree(writer.repo).by_id.get(ours.id) if episode.scored else None
    if not entry or entry.origin != "draft" or entry.lesson.body != ours.body or entry.is_anchored:
        return None
    if not writer.dry_run:
        files.remove(entry.path)
    return entry.lesson


def _fit(text: str) -> str:
    return clip(policy.redact(text.strip()), REPORT_FIELD_CHARS)
