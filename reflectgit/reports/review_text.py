"""Write a review for a terminal, a comment or GitHub's annotations.

The three share one list of sections, and lesson text stays text in each.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from reflectgit.base import clip, one_line
from reflectgit.base.console import BOLD, DIM, RED, YELLOW, Line, Styled, printable
from reflectgit.base.text import markdown_text
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import enforcement
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.records import self_report
from reflectgit.reports.review import Affected, CommitReport, Review, Touched
from reflectgit.risks.gate import verdict_line
from reflectgit.rules.model import Violation
from reflectgit.rules.wording import what_matched

_AnnotationLevel = Literal["error", "warning", "notice"]
# A comment leads with the first, folds the second, and is not posted for the third alone.
_Weight = Literal["action", "news", "background"]

_MARKER = "<!-- reflectgit -->"
_COMMENT_BYTES = 60_000  # GitHub takes 65,536 characters
_MOST_ITEMS = (30, 10, 3, 1, 0)  # in each section; fewer until the comment fits
_NOTES = 8
_CHARS = 400
_STYLES: dict[_AnnotationLevel | None, str] = {"error": RED, "warning": YELLOW}

_SHOWN_FILES = 3
_MOST_ADVICE = 3


class _Note(NamedTuple):
    text: str
    is_warning: bool = False


class _Item(NamedTuple):
    """All of its text is untrusted."""

    label: str
    text: str
    notes: Sequence[_Note] = ()
    path: str = ""
    line: int = 0

    @property
    def has_warning(self) -> bool:
        return any(note.is_warning for note in self.notes)


class _Section(NamedTuple):
    title: str
    level: _AnnotationLevel | None  # None for what needs no annotation
    items: list[_Item]
    advice: str = ""
    weight: _Weight = "action"
    most: int = _MOST_ITEMS[0]  # to list


def text(review: Review) -> Iterator[Line]:
    """Render plain lines. Items start with a dash, so that no CI runner takes one for a command."""
    risk = review.risk._replace(reason=_inert(review.risk.reason))
    yield "Risk: ", *verdict_line(risk, review.acknowledged)
    yield f"Likelihood of a bug: {review.likelihood.value:.2f} ({_inert(review.likelihood.reason)})"
    for section in _sections(review):
        style = _STYLES.get(section.level, BOLD)
        yield from ("", [Styled(section.title, style)])
        for item in section.items[: section.most]:
            yield "  - ", Styled(_inert(item.label), YELLOW), f"  {_inert(item.text)}"
            for note in item.notes[:_NOTES]:
                yield "      ", Styled(f"· {_inert(note.text)}", YELLOW if note.is_warning else DIM)
        yield from (f"  {line}" for line in _footer(section))
    for failure in review.failures:
        yield from ("", (Styled("Fails the check: ", RED), failure))


def _inert(untrusted: str) -> str:
    """Clip a text and break up any `##[command]`, which runners obey anywhere in a line."""
    return clip(untrusted, _CHARS).replace("##[", "## [").replace("##vso[", "## vso[")


def _sections(review: Review) -> list[_Section]:
    """List the sections that have items, the most pressing first."""
    blocking = [_violation(each) for each in review.violations if each.fails_change]
    warning = [_violation(each) for each in review.violations if not each.fails_change]
    faults = [_Item(f"{p.path}:{p.line}", p.message, (), p.path, p.line) for p in review.faults]
    # By key, since a violated lesson is the base's copy.
    said = {item.entry.key for item in review.stale} | {v.id.lower() for v in review.violations}
    relevant = [_affected(item) for item in review.relevant if item.entry.key not in said]
    said |= {item.entry.key for item in review.relevant}
    others = [_Item(e.id, e.lesson.title) for e, _ in review.applies if e.key not in said]
    uncaptured = [
        _Item(line["commit"][:10], f"{line['kind'].title()}: {line['text']}")
        for line in review.uncaptured
    ]
    files = [_Item(f"{p:.2f}", path) for path, p in review.likelihood.files[:_SHOWN_FILES]]
    signals = [
        _Item(f"{s.path}:{s.line}", s.reason, (), s.path, s.line) for s in review.risk.signals
    ]
    stale = list(map(_affected, review.stale))
    if_stale = "If one still holds, run `git reflect confirm ID`. If not, edit or retire it."
    if_uncaptured = "Their author can run `git reflect commit` and push."
    files = files if files[1:] else []  # one alone needs no ranking
    every = (
        _Section("Faults in the store", "error", faults),
        _Section("Guardrail violations", "error", blocking),
        _Section("Rules that only warn", "warning", warning),
        _Section("Waived with reflect-allow", "notice", list(map(_violation, review.waived))),
        _Section("Risky lines", "warning", signals if review.risk.needs_review else []),
        _Section("Lessons made stale", "warning", stale, if_stale),
        _Section("Self-reports, least confident first", None, list(map(_report, review.reports))),
        _Section("Lessons that apply", "notice", relevant, most=_MOST_ADVICE),
        _Section("In commit messages, but not yet files", None, uncaptured, if_uncaptured),
        _touched_section("Lessons added", review.added),
        _touched_section("Lessons edited", review.edited),
        _touched_section("Lessons removed", review.removed),
        _Section("Other lessons on these files", None, others, "", "background", _MOST_ADVICE),
        _Section("Files to read first, by likelihood of a bug", None, files, weight="background"),
    )
    return [section for section in every if section.items]


def _violation(violation: Violation) -> _Item:
    guard, rule, text, path, line, _ = violation
    note = f"{path}:{line} adds: {text}" if rule.kind == "forbid" else what_matched(violation)
    notes = [_Note(note)]
    if guard.lesson.narrowing or rule.kind.endswith("_message"):  # the match does not say it all
        notes.append(_Note(f"rule: {in_words(rule, guard.lesson)}"))
    return _Item(violation.id, guard.lesson.title, notes, path, line or 1)


def _affected(affected: Affected) -> _Item:
    entry, anchors = affected
    notes = [_Note(str(a) if a.state == "fresh" else f"{a} ({a.label})") for a in anchors[:3]]
    path, line = entry.path, 1
    if present := next((a for a in anchors if a.state != "gone" and a.is_file), None):
        path, line = present.path, present.lines[0] if present.lines else 1
    return _Item(entry.id, entry.lesson.title, [*notes, *_warnings(entry)], path, line)


def _warnings(entry: Entry) -> Iterator[_Note]:
    return (_warning(f"it {warning}") for warning in entry.lesson.warnings)


def _warning(text: str) -> _Note:
    return _Note(f"warning: {text}", is_warning=True)


def _report(item: CommitReport) -> _Item:
    commit, report, record = item
    by = f" ({who})" if record and (who := self_report.author(record)) else ""
    open_risks = report.rubric.failures if report.rubric else []
    notes = [
        _Note(f"{label}: {one_line(text)}", is_warning=text in open_risks)
        for label, text in self_report.statements(report)
    ]
    return _Item(commit.id[:10], f"{commit.subject}{by}", notes)


def _touched_section(title: str, lessons: list[Touched]) -> _Section:
    """List changed lessons, with those first that carry a warning. A warning or a rule needs a look."""
    items = sorted(map(_touched, lessons), key=lambda item: not item.has_warning)
    changes_rules = any(each.rule_changes for each in lessons)
    is_pressing = changes_rules or any(item.has_warning for item in items)
    return _Section(title, None, items, weight="action" if is_pressing else "news")


def _touched(touched: Touched) -> _Item:
    entry, status, duplicates, contradicts, rule_changes = touched
    notes = [] if status == "active" else [_Note(f"{status}: {entry.lesson.reason}".rstrip(": "))]
    notes += (_Note(f"supersedes {old}") for old in entry.lesson.supersedes)
    for verb, rule, lesson in rule_changes:
        how, said = enforcement(lesson, entry.origin), in_words(rule, lesson)
        what = f"weakens what is now a {how} rule" if verb == "weakens" else f"{verb} a {how} rule"
        notes.append((_Note if verb == "adds" else _warning)(f"{what}: {said}"))
    notes += _warnings(entry)
    notes += (_warning(f"contradicts {other.id}: {other.lesson.title}") for other in contradicts)
    notes += (_warning(f"nearly repeats {other.id}: {other.lesson.title}") for other in duplicates)
    return _Item(entry.id, entry.lesson.title, notes, entry.path, 1)


def _footer(section: _Section) -> Iterator[str]:
    if more := section.items[section.most :]:
        yield f"And {len(more):,} more: `git reflect review --json` lists them all."
    if section.advice:
        yield section.advice


def comment(review: Review) -> str:
    """Render the summary if it adds something. A diff's paths and size are plain to its reviewer."""
    has_news = any(section.weight != "background" for section in _sections(review))
    return summary(review) if has_news or review.failures else ""


def summary(review: Review) -> str:
    """Render Markdown that fits in one comment."""
    every = _sections(review)
    for most in _MOST_ITEMS:
        shortened = [section._replace(most=min(section.most, most)) for section in every]
        page = "\n".join(_markdown_lines(review, shortened)) + "\n"
        if len(page.encode()) <= _COMMENT_BYTES:
            break
    return page


def _markdown_lines(review: Review, every: list[_Section]) -> Iterator[str]:
    risk, likely = review.risk, review.likelihood
    yield _MARKER
    if risk.needs_review:
        yield from (f"## Risk: needs review{', acknowledged' if review.acknowledged else ''}", "")
        surface, reason = map(markdown_text, (risk.surface, risk.reason))
        yield f"- **Floor {risk.score:.2f} ({surface})**: {reason}"
    yield from (f"- **Fails the check**: {failure}" for failure in review.failures)
    for section in every:
        if section.weight == "action":
            yield from _markdown_section(section)

    folded = [section for section in every if section.weight != "action"]
    news = [f"{s.title}: {len(s.items):,}" for s in folded if s.weight == "news"]
    lead = "More" if risk.needs_review else f"Risk: below the review floor ({risk.score:.2f})"
    yield from ("", f"<details><summary>{' · '.join((lead, *news))}</summary>", "")
    yield f"- **Likelihood of a bug {likely.value:.2f}**: {markdown_text(likely.reason)}"
    for section in folded:
        yield from _markdown_section(section)
    yield from ("", "</details>")


def _markdown_section(section: _Section) -> Iterator[str]:
    yield from ("", f"### {section.title} ({len(section.items):,})", "")
    for item in section.items[: section.most]:
        yield f"- **{markdown_text(item.label)}** {markdown_text(item.text)}"
        yield from (f"  - {markdown_text(note.text)}" for note in item.notes[:_NOTES])
    for line in _footer(section):
        yield from ("", line)


def annotations(review: Review) -> Iterator[str]:
    if review.risk.needs_review:
        reason = _Item("", review.risk.reason)
        yield _command("error" if review.is_held else "warning", "Needs review", reason)
    for section in _sections(review):
        for item in section.items[: section.most]:
            if section.level:
                yield _command(section.level, section.title, item)
            elif item.has_warning:
                yield _command("warning", section.title, item)
            elif item.notes and not item.path:
                yield _command("notice", section.title, item)


def _command(level: _AnnotationLevel, title: str, item: _Item) -> str:
    def data(value: str) -> str:
        return printable(_inert(value)).replace("%", "%25")

    def option(value: str) -> str:
        return data(value).replace(":", "%3A").replace(",", "%2C")

    where = f"file={option(item.path)},line={item.line}," if item.path else ""
    notes = (note.text for note in item.notes[:_NOTES])
    message = "%0A".join(map(data, (f"{item.label} {item.text}".strip(), *notes)))
    return f"::{level} {where}title={option(title)}::{message.replace('::', ':%3A')}"
