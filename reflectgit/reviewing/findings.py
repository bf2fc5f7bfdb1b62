"""A review's violations and risk signals, each on a line of the tip and with a lasting identity."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from reflectgit.base import ids
from reflectgit.base.text import squeezed
from reflectgit.git import diff, patches
from reflectgit.git.patches import ChangedLine
from reflectgit.git.repo import Repo
from reflectgit.guardrails.model import Violation
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.reviewing.report import Review
from reflectgit.risks.model import Signal
from reflectgit.risks.signals.rules import ON_REMOVING
from reflectgit.store import config

Level = Literal["error", "warning", "note"]


class Check(NamedTuple):
    """The lesson or the signal that a finding comes from."""

    id: str
    title: str
    explanation: str


class Finding(NamedTuple):
    """Its text is untrusted. It never quotes the line, which may hold a secret."""

    check: Check
    level: Level
    message: str
    path: str
    line: int
    fingerprint: str


def findings(repo: Repo, review: Review) -> list[Finding]:
    """List them by place. Like lines of one file are told apart by their order."""
    every = [*map(_of_violation, review.violations), *_of_signals(repo, review)]
    seen: Counter[str] = Counter()
    numbered = []
    for finding in sorted(every, key=lambda each: (each.path, each.line, each.check.id)):
        seen[finding.fingerprint] += 1
        fingerprint = f"{finding.fingerprint}:{seen[finding.fingerprint]}"
        numbered.append(finding._replace(fingerprint=fingerprint))
    return numbered


def _of_violation(violation: Violation) -> Finding:
    lesson, rule = violation.guard.lesson, violation.rule
    return Finding(
        Check(lesson.id, lesson.title, lesson.body.strip() or lesson.title),
        "error" if violation.fails_change else "warning",
        f"{lesson.title} ({in_words(rule, lesson.before)})",
        violation.path,
        violation.line or 1,
        _digest(lesson.id, rule.pattern, violation.path, squeezed(violation.text)),
    )


def _of_signals(repo: Repo, review: Review) -> Iterator[Finding]:
    span, paths = review.commit_range, {signal.path for signal in review.risk.signals}
    if not paths:
        return
    settings = config.at(repo, span.target).settings.risk.signals
    changes = [change for change in diff.between(repo, span.base, span.tip) if change.path in paths]
    changed = list(patches.changed_lines(repo, changes, span))
    for signal in review.risk.signals:
        on_removal = signal.name in ON_REMOVING or settings[signal.name].on == "removed"
        lines = [line for line in changed if line.change.path == signal.path]
        number, text = _place(signal, lines, on_removal)
        title = f"This change {signal.reason}"
        explanation = (
            f"{title}. The signal {signal.name} gives that a risk of {signal.weight:.2f} "
            f"({signal.surface}). Set its weight under risk.signals in .reflect/config.toml."
        )
        yield Finding(
            Check(f"risk/{signal.name}", title, explanation),
            "warning" if review.risk.needs_review else "note",
            title,
            signal.path,
            number,
            _digest(signal.name, signal.path, squeezed(text)),
        )


def _place(signal: Signal, lines: list[ChangedLine], on_removal: bool) -> tuple[int, str]:
    """Return a signal's line number in the tip, and its line's text if that changed.

    A removed line is placed on what replaces it, or else on the line above the gap.
    """
    numbered = {line.added: line for line in lines if line.number == signal.line}
    removed = numbered.get(False)
    if not (on_removal and removed):
        return signal.line, numbered[True].text if True in numbered else ""
    if new := next((line for line in lines if line.added and line.hunk == removed.hunk), None):
        return new.number, removed.text
    growth = sum(1 if line.added else -1 for line in lines[: lines.index(removed)])
    return max(removed.number + growth - 1, 1), removed.text


def _digest(*parts: str) -> str:
    return ids.digest("\0".join(parts))
