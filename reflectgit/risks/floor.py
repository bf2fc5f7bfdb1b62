"""The risk floor: a function of the diff and the config, and of nothing else."""

from collections.abc import Iterable

from reflectgit.base import globs
from reflectgit.base.layout import CONFIG
from reflectgit.base.text import plural
from reflectgit.git.change import FileChange
from reflectgit.risks.change import counted, counted_paths
from reflectgit.risks.model import Risk, Signal
from reflectgit.risks.surfaces import surfaces_of
from reflectgit.store.settings import RiskSettings

# A very large diff closes this share of the gap between its score and 1.
_LARGE_SHARE = 0.5

_DESCRIPTIONS = {
    "auth": "authentication code",
    "data": "a migration, schema or SQL",
    "infra": "deployment or CI configuration",
    "build": "a manifest or lock file",
    "ui": "user interface code",
    "test": "a test",
    "docs": "documentation",
    "none": "ordinary code",
}


def surface(path: str, settings: RiskSettings, *, is_bumped: bool = False) -> str:
    """Return the heaviest surface that the built-in words or the team's globs give a path."""
    claimed = [
        name
        for name, patterns in settings.paths.items()
        if any(globs.matches(pattern, path) for pattern in patterns)
    ]
    if "none" not in claimed:
        claimed += ["build"] if is_bumped else surfaces_of(path)
    return max(claimed, key=settings.weights.__getitem__, default="none")


def floor(
    changes: Iterable[FileChange],
    settings: RiskSettings,
    signals: tuple[Signal, ...] = (),
    bumped: tuple[str, ...] = (),
) -> Risk:
    """Score a change by its paths and size, and by what `judge` found in its lines.

    A `bumped` workflow only takes other versions of its actions, so it counts as a lock file does.
    """
    changes = counted(changes)
    paths = sorted({path for change in changes for path in counted_paths(change)})
    if not paths:
        return Risk(False, 0.0, "none", "no files changed")
    surfaces = {
        path: surface(path, settings, is_bumped=path in bumped) for path in paths if path != CONFIG
    }
    name, score, reason = _heaviest(surfaces, settings, bumped)

    if signals:
        first, others = signals[0], len(signals) - 1
        line = f"{first} (and {plural(others, 'more signal')})" if others else str(first)
        if first.weight > score:
            name, score, reason = first.surface, first.weight, line
        else:
            reason = f"{reason}; {line}"

    if CONFIG in paths:
        rules = f"{CONFIG} changes the review rules"
        least = max(settings.weights["infra"], settings.threshold)
        if score > least:
            reason = f"{reason}; {rules}"
        else:
            name, score, reason = "infra", least, f"{rules}; {reason}" if signals else rules

    lines = sum(change.added + change.deleted for change in changes)
    if lines >= settings.large_lines or len(changes) >= settings.large_files:
        size = f"a very large diff ({lines:,} lines, {len(changes):,} files)"
        reason = f"{reason}; {size}" if score else size
        score += (1 - score) * _LARGE_SHARE
    score = round(score, 6)
    return Risk(score >= round(settings.threshold, 6), score, name, reason, signals)


def _heaviest(
    surfaces: dict[str, str], settings: RiskSettings, bumped: tuple[str, ...]
) -> tuple[str, float, str]:
    path = max(surfaces, key=lambda path: settings.weights[surfaces[path]], default=None)
    if path is None or (surfaces[path] == "none" and not settings.weights["none"]):
        return "none", 0.0, "no sensitive paths"
    name = surfaces[path]
    what = _DESCRIPTIONS[name]
    if name == "build" and path in bumped:
        what = "a workflow with new versions of its actions"
    elif name != "none" and name not in surfaces_of(path):
        what = f"listed as {name} in {CONFIG}"
    others = sum(other == name for other in surfaces.values()) - 1
    more = f" (and {others:,} more like it)" if others else ""
    return name, settings.weights[name], f"{path} is {what}{more}"
