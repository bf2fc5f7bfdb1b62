"""Gather what a reviewer should know about a range of commits, and give it as JSON."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple, TypedDict

from reflectgit.anchors.locator import Locator, anchored_to
from reflectgit.base import Json, Problem
from reflectgit.commit import message_lessons
from reflectgit.git import FileChange, Repo, diff, history, revisions
from reflectgit.lesson import json_types, model, rule_syntax, view
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Enforcement, Lesson, Located, Rule, RuleKind, Status
from reflectgit.records import log
from reflectgit.records.model import Record, SelfReport
from reflectgit.records.self_report import has_report, read_report_lines, read_trailers
from reflectgit.reports.check import check
from reflectgit.risks import gate, report
from reflectgit.risks.model import counted
from reflectgit.risks.report import ChangeRiskJson, change_json
from reflectgit.rules import query
from reflectgit.rules.changes import in_messages, violations
from reflectgit.rules.model import Scope, Violation
from reflectgit.search import by_change
from reflectgit.search.duplicates import overlaps
from reflectgit.store import config, credential_scan

_BRANCH_VARIABLES = (
    *("GITHUB_HEAD_REF", "GITHUB_BASE_REF"),
    *("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
)


class RuleChange(NamedTuple):
    verb: Literal["adds", "weakens", "removes"]
    rule: Rule
    lesson: Lesson  # as it is now, or as it was if the rule is removed


class Touched(NamedTuple):
    """A lesson that the range adds, edits or removes."""

    entry: Entry
    status: Status
    duplicates: list[Entry]
    contradicts: list[Entry]
    rule_changes: list[RuleChange]


class Affected(NamedTuple):
    """A lesson about code that the range changes."""

    entry: Entry
    anchors: list[Located]


class CommitReport(NamedTuple):
    commit: revisions.Commit
    report: SelfReport
    record: Record | None  # None if it is only in the commit's message


class UncapturedJson(TypedDict):
    """A `Lesson:` or `Confidence:` line that is not yet a file."""

    kind: Literal["lesson", "confidence"]
    commit: str
    text: str
    id: str | None


class TouchedJson(json_types.LessonJson):
    duplicates: list[str]
    contradicts: list[str]
    rules: list[dict[str, str]]  # each with its `kind` and `pattern`
    rule_changes: list[dict[str, str]]  # the same, with a `change`: adds, weakens or removes


class ViolationJson(TypedDict):
    id: str
    title: str
    rule: str
    path: str
    line: int  # 0 for a change that is missing
    text: str
    kind: RuleKind
    enforce: Enforcement


class ReviewResult(TypedDict):
    base: str
    head: str
    risk: ChangeRiskJson
    added: list[TouchedJson]
    edited: list[TouchedJson]
    removed: list[TouchedJson]
    relevant: list[json_types.WholeLessonJson]
    applies: list[json_types.WholeLessonJson]
    stale: list[json_types.WholeLessonJson]
    violations: list[ViolationJson]
    waived: list[ViolationJson]
    reflections: list[Json]  # a reflection.v1, or only its self-report if it is not `filed`
    uncaptured: list[UncapturedJson]
    problems: list[json_types.ProblemJson]
    acknowledged: bool
    failures: list[str]


class Review:
    """A range, judged by its target's config and rules, so that a branch cannot relax its check."""

    def __init__(self, repo: Repo, revision_range: str = "", acknowledged: bool = False) -> None:
        revision_range = revision_range or f"{revisions.default_base(repo)}..HEAD"
        self.span = span = revisions.range_of(repo, revision_range)
        self.changes = changes = diff.between(repo, span.base, span.tip)
        self.settings = config.at(repo, span.target).settings.risk
        self.repo, self.acknowledged = repo, acknowledged
        fork = span.base if span.target else ""
        self.risk = gate.judge(repo, changes, self.settings)
        self.likelihood = report.likelihood_of(repo, changes, fork)
        listed = history.changes(repo, *span.commits, "--", lines=False)
        commits = log.match_records(repo, listed).commits

        guards, scope = query.in_commit(repo, span.target), Scope(repo, span.tip, span.target)
        branches = _branches(repo, revision_range) if any(g.lesson.branch for g in guards) else []
        broken = violations(repo, guards, changes, scope, span, branches=branches)
        broken += in_messages(repo, guards, ((c.commit, c.changes) for c in commits), branches)
        self.violations = [violation for violation in broken if not violation.waived]
        self.waived = [violation for violation in broken if violation.waived]

        before, after = Library.of_commit(repo, fork), Library.of_commit(repo, span.tip)
        self.added, self.edited, self.removed = _touched(before, after)
        new = {touched.entry for touched in self.added}
        self.applies, self.stale = _affected(before, after, changes, new)
        with Locator(after) as locator:
            edits = by_change.edits_of(repo, changes, span)
            fits = by_change.rank(after, locator, edits, (), span.base)
            passing = (fit.entry for fit in fits if fit.is_relevant and fit.entry not in new)
            self.relevant = [Affected(entry, locator.of(entry)) for entry in passing]  # best first
        places = {fit.entry: place for place, fit in enumerate(fits)}
        self.applies.sort(key=lambda affected: places.get(affected.entry, len(places)))
        self.reports, self.uncaptured = _self_reports(commits, after)
        self.faults = check(after, span.base, warnings=False)
        self.faults += _buried_secrets(repo, commits, {fault.path for fault in self.faults})

        is_gated = self.settings.gate == "block"
        self.is_held = is_gated and self.risk.needs_review and not acknowledged
        reasons = {
            "the store has a secret or is invalid": self.faults,
            "a guardrail is violated": any(each.fails_change for each in self.violations),
            "the change needs review, and that is not acknowledged": self.is_held,
        }
        self.failures = [reason for reason, holds in reasons.items() if holds]  # of `--check`


def _branches(repo: Repo, revision_range: str) -> list[str]:
    """Name the branch under review and its target. CI checks out commits, and names them apart."""
    ends = (end or "HEAD" for end in re.split(r"\.{2,3}", revision_range))
    refs = (
        repo.ask("rev-parse", "--symbolic-full-name", "--verify", "-q", "--end-of-options", end)
        for end in ends
    )
    named = [re.sub(r"^refs/(?:heads|remotes/[^/]+)/", "", ref) for ref in refs]
    return [*named, *(repo.env[name] for name in _BRANCH_VARIABLES if repo.env.get(name))]


def _touched(before: Library, after: Library) -> Iterator[list[Touched]]:
    """Yield the added, edited and removed lessons. By id, so that moving a file is no change."""
    old, new = before.by_id, after.by_id
    added = [entry for id_, entry in new.items() if id_ not in old]
    edited = [entry for id_, entry in new.items() if id_ in old and old[id_].blob != entry.blob]
    unreadable = {entry.path for entry in after.broken}
    removed = [e for id_, e in old.items() if id_ not in new and e.path not in unreadable]
    partners = defaultdict(list)
    for pair in overlaps(after.repo, after.served, {*added, *edited}):
        partners[pair.one, pair.kind].append(pair.other)
        partners[pair.other, pair.kind].append(pair.one)
    for entries, library in ((added, after), (edited, after), (removed, before)):
        touched = []
        for entry in sorted(entries, key=lambda entry: entry.path):
            alike, opposed = partners[entry, "duplicate"], partners[entry, "contradiction"]
            changed = list(_rule_changes(before, after, entry))
            touched.append(Touched(entry, library.status(entry), alike, opposed, changed))
        yield touched


def _rule_changes(before: Library, after: Library, entry: Entry) -> Iterator[RuleChange]:
    """Compare a lesson's rules on both sides, and those of the lessons that it supersedes."""
    replaced = (each.old.key for each in after.replacements if each.new.key == entry.key)
    for key in (entry.key, *replaced):
        old, new = before.active(key) or Lesson("", ""), after.active(key) or Lesson("", "")
        yield from (RuleChange("removes", rule, old) for rule in old.rules if rule not in new.rules)
        for rule in new.rules:
            if rule not in old.rules:
                yield RuleChange("adds", rule, new)
            elif _is_weaker(rule, old, new):
                yield RuleChange("weakens", rule, new)


def _is_weaker(rule: Rule, old: Lesson, new: Lesson) -> bool:
    """Whether a rule may now let through something that it stopped."""

    def narrows(was: Collection[object], now: Collection[object]) -> bool:
        return bool(now) and not (was and set(was) <= set(now))  # none means everywhere

    def moments(lesson: Lesson) -> set[str]:
        named = set(lesson.before or ["commit"])
        return named | {"push"} if "commit" in named else named

    was, now = ([(a.path, a.symbol, a.narrow) for a in each.anchors] for each in (old, new))
    return (
        (new.enforce == "warn" and old.enforce != "warn")
        or (rule.kind not in model.UNSCOPED_KINDS and narrows(was, now))
        or narrows(old.branch, new.branch)
        or (rule.kind in rule_syntax.NARROWS["unless"] and not set(new.unless) <= set(old.unless))
        or (rule.kind in rule_syntax.NARROWS["except"] and not set(new.except_) <= set(old.except_))
        or "" < new.expires < (old.expires or "9999")
        or (rule.kind == "require_command" and not moments(old) <= moments(new))
    )


def _affected(
    before: Library, after: Library, changes: list[FileChange], added: set[Entry]
) -> tuple[list[Affected], list[Affected]]:
    """List the lessons anchored to the changed files, and those that the change makes stale."""
    paths = [path for change in counted(changes) for path in change.paths]
    with Locator(after) as now:
        # Code that had moved before this range is matched by where it was at the fork.
        with Locator(after, before.commit or after.commit) as then:
            matches = (each for at in (now, then) for each in anchored_to(after.served, paths, at))
            entries = list(dict.fromkeys(match.entry for match in matches))
            was = {entry: then.of(entry) for entry in entries if entry not in added}
            tied = {entry: then.passages_of(entry) for entry in after.served if entry.passages}
        applies = [Affected(entry, now.of(entry)) for entry in entries if entry not in added]
        stale = []
        for entry in dict.fromkeys((*entries, *tied)):
            pairs = [*zip_longest(now.passages_of(entry), tied.get(entry, ()))]
            pairs += zip_longest(now.of(entry), was.get(entry, ())) if entry in entries else ()
            made_stale = [
                anchor
                for anchor, old in pairs
                if anchor.stale
                and (old is None or not old.stale or now.text_of(anchor) != then.text_of(old))
            ]
            if made_stale:
                stale.append(Affected(entry, made_stale))
    return applies, stale


def _self_reports(
    commits: list[log.Logged], library: Library
) -> tuple[list[CommitReport], list[UncapturedJson]]:
    """List the self-reports, least confident first, and the lines that are not yet files."""
    reports = [report for logged in commits for report in _reports_of(logged)]
    reports.sort(key=lambda item: 2 if item.report.confidence is None else item.report.confidence)
    uncaptured: list[UncapturedJson] = [
        {"kind": "confidence", "commit": commit.id, "text": f"{report.confidence:g}", "id": None}
        for commit, report, record in reports
        if record is None and report.confidence is not None
    ]
    # A lesson that was a file once, and is not now, was deleted on purpose.
    paths = " ".join(change.path for logged in commits for change in logged.changes)
    seen = set(library.by_id)
    for commit, changes, _ in reversed(commits):
        for text in read_trailers(commit.message).lessons:
            id_, title, *_ = message_lessons.from_line(text, commit, changes)
            if id_ not in seen and f"-{id_}.md" not in paths:
                seen.add(id_)
                uncaptured.append({"kind": "lesson", "commit": commit.id, "text": title, "id": id_})
    return reports, uncaptured


def _reports_of(logged: log.Logged) -> list[CommitReport]:
    """List a commit's self-reports: each session's latest, which repeats and adds to the earlier."""
    filed = sorted((file.record for file in logged.records), key=lambda record: record.timestamp)
    latest = {record.session_id: record for record in filed if record.report}
    reports = [CommitReport(logged.commit, r.report, r) for r in latest.values() if r.report]
    stated, _ = read_report_lines(read_trailers(logged.commit.message).report)
    if stated and not any(has_report(record, stated) for record in filed):
        reports.append(CommitReport(logged.commit, stated, None))
    return reports


def _buried_secrets(repo: Repo, commits: list[log.Logged], reported: set[str]) -> Iterator[Problem]:
    """Find the secrets that a later commit takes out, which would still be merged into history."""
    for commit, changes, _ in commits:
        unreported = (c for c in changes if c.path not in reported and c.path.endswith(".md"))
        for problem in credential_scan.in_changes(repo, unreported):
            reported.add(problem.path)
            yield problem._replace(message=f"in commit {commit.id[:10]}, {problem.message}")


def review_json(review: Review) -> ReviewResult:
    return {
        "base": review.span.base,
        "head": review.span.tip,
        "risk": change_json(review.risk, review.likelihood),
        "added": list(map(_touched_json, review.added)),
        "edited": list(map(_touched_json, review.edited)),
        "removed": list(map(_touched_json, review.removed)),
        "relevant": [view.whole_json(entry, anchors) for entry, anchors in review.relevant],
        "applies": [view.whole_json(entry, anchors) for entry, anchors in review.applies],
        "stale": [view.whole_json(entry, anchors) for entry, anchors in review.stale],
        "violations": list(map(_violation_json, review.violations)),
        "waived": list(map(_violation_json, review.waived)),
        "reflections": list(map(_report_json, review.reports)),
        "uncaptured": review.uncaptured,
        "problems": view.problems_json(review.faults),
        "acknowledged": review.acknowledged,
        "failures": review.failures,
    }


def _touched_json(touched: Touched) -> TouchedJson:
    return {
        **view.to_json(touched.entry),
        "status": touched.status,
        "duplicates": [entry.id for entry in touched.duplicates],
        "contradicts": [entry.id for entry in touched.contradicts],
        "rules": [rule._asdict() for rule in touched.entry.lesson.rules],
        "rule_changes": [{"change": c.verb, **c.rule._asdict()} for c in touched.rule_changes],
    }


def _violation_json(violation: Violation) -> ViolationJson:
    return {
        "id": violation.id,
        "title": violation.guard.lesson.title,
        "rule": violation.rule.pattern,
        "path": violation.path,
        "line": violation.line,
        "text": violation.text,
        "kind": violation.rule.kind,
        "enforce": violation.guard.enforce,
    }


def _report_json(item: CommitReport) -> Json:
    commit, report, record = item
    fields = record.to_json() if record else report.to_json("none")
    open_risks = report.rubric.failures if report.rubric else []
    return {**fields, "commit": commit.id, "filed": bool(record), "open_risks": open_risks}
