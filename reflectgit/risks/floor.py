"""The risk floor, a function of the diff and the config alone."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from reflectgit.base import globs, plural
from reflectgit.base.layout import CONFIG
from reflectgit.git.change import FileChange
from reflectgit.risks.file_kinds import Kinds, is_bookkeeping, kinds_of
from reflectgit.risks.model import Risk, Signal, counted, counted_paths
from reflectgit.store.settings import RiskSettings

# A very large diff closes this share of the gap between its score and 1.
_LARGE_SHARE = 0.5


class _Reason(NamedTuple):
    weight: float
    surface: str
    text: str


def floor(
    changes: Iterable[FileChange],
    settings: RiskSettings,
    signals: tuple[Signal, ...] = (),
    by_text: Mapping[str, Kinds] = {},
) -> Risk:
    """Score a change by its paths and size, and by what `judge` found in its lines.

    `by_text` has the files that their text shows to be something other than their names say.
    """
    changes = counted(changes)
    paths = {path: change for change in changes for path in counted_paths(change)}
    if not paths:
        return Risk(False, 0.0, "none", "no files changed")
    files = {p: _reason_for(p, settings, by_text.get(p)) for p in sorted(paths) if p != CONFIG}
    reasons = []
    if CONFIG in paths:
        least = max(settings.weights["infra"], settings.threshold)
        reasons.append(_Reason(least, "infra", f"{CONFIG} changes the review rules"))
    if signals:
        more = f" (and {plural(len(signals) - 1, 'more signal')})" if signals[1:] else ""
        reasons.append(_Reason(signals[0].weight, signals[0].surface, f"{signals[0]}{more}"))
    heaviest = _heaviest(files, paths)
    if heaviest.weight >= settings.threshold or all(heaviest.weight > r.weight for r in reasons):
        reasons.append(heaviest)
    reasons.sort(key=lambda reason: -reason.weight)
    score, name, _ = reasons[0]
    said = [reason.text for reason in reasons]

    if size := _large_size(changes, settings):
        if score >= settings.threshold:
            said.append(size)
        elif settings.threshold <= _LARGE_SHARE:  # the size alone decides
            name, said = "none", [size, *(r.text for r in reasons if r is not heaviest)]
        else:
            said = [size, *said] if score else [size]
        score += (1 - score) * _LARGE_SHARE
    score = round(score, 6)
    return Risk(score >= round(settings.threshold, 6), score, name, "; ".join(said), signals)


def weight_of(path: str, settings: RiskSettings) -> float:
    return _reason_for(path, settings).weight


def _reason_for(path: str, settings: RiskSettings, kinds: Kinds | None = None) -> _Reason:
    """Pick the heaviest surface that a file has by what it is, or by the team's globs."""
    kinds = kinds or kinds_of(path)
    if settings.paths:
        listed = {name: f"listed as {name} in {CONFIG}" for name in _listed_as(path, settings)}
        kinds = listed if "none" in listed else listed | kinds
    name = max(kinds, key=settings.weights.__getitem__) if kinds else "none"
    return _Reason(settings.weights[name], name, kinds.get(name, "ordinary code"))


def _listed_as(path: str, settings: RiskSettings) -> list[str]:
    return [
        name
        for name, patterns in settings.paths.items()
        if any(globs.matches(pattern, path) for pattern in patterns)
    ]


def _heaviest(files: dict[str, _Reason], changes: dict[str, FileChange]) -> _Reason:
    """Name the file that weighs most, and of several the written one that changed most."""
    top = max(files.values(), key=lambda reason: reason.weight, default=None)
    if not top or (top.surface == "none" and not top.weight):
        return _Reason(0.0, "none", "no sensitive paths")
    tied = [path for path, reason in files.items() if reason.weight == top.weight]
    path = max(tied, key=lambda p: (not is_bookkeeping(p), changes[p].added + changes[p].deleted))
    others = sum(files[other] == files[path] for other in tied) - 1
    more = f" (and {others:,} more like it)" if others else ""
    return files[path]._replace(text=f"{path} is {files[path].text}{more}")


def _large_size(changes: list[FileChange], settings: RiskSettings) -> str:
    """Describe the size of what was written, if it is very large. A team's own paths count."""
    if not _is_large(changes, settings):  # most changes are small, and are spared the rest
        return ""
    written = [change for change in changes if any(_is_written(p, settings) for p in change.paths)]
    if not _is_large(written, settings):
        return ""
    lines = sum(change.added + change.deleted for change in written)
    others = len(changes) - len(written)
    rest = f", not counting {others:,} more" if others else ""
    return f"a very large diff ({lines:,} lines, {plural(len(written), 'file')}{rest})"


def _is_written(path: str, settings: RiskSettings) -> bool:
    return not is_bookkeeping(path) or any(name != "none" for name in _listed_as(path, settings))


def _is_large(changes: list[FileChange], settings: RiskSettings) -> bool:
    lines = sum(change.added + change.deleted for change in changes)
    return lines >= settings.large_lines or len(changes) >= settings.large_files
