"""Read `.reflect/config.toml`. A bad value is reported, and the others still count."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from reflectgit.base import MalformedError, MalformedFileError, Problem, ReflectError, values
from reflectgit.base.layout import CONFIG
from reflectgit.base.limits import FILE_BYTES, STORE_FORMAT
from reflectgit.git import Repo, objects
from reflectgit.store import files, places
from reflectgit.store.settings import (
    CAPTURING_MODES,
    SIGNALS,
    WEIGHTS,
    RiskSettings,
    Settings,
    SignalSettings,
)

_OWN_WEIGHT = 0.8
# RE2 takes any pattern that is this plain, so a hook need not load it to know.
_PLAIN = r"""(?a)(?:[\w =:,/'"|<>@-]|\\[!-/:-@\[-^{-~]|\\b|(?:\.|\\[dsw])[*+]?)+"""


class Config(NamedTuple):
    settings: Settings = Settings()
    problems: tuple[Problem, ...] = ()
    exists: bool = False

    def checked(self) -> Settings:
        if faults := [problem for problem in self.problems if problem.fault]:
            raise ReflectError(str(faults[0]))
        return self.settings

    def require_known_format(self) -> None:
        if self.settings.format > STORE_FORMAT:
            raise ReflectError(
                f"{CONFIG} has format {self.settings.format}, and this reflectgit writes "
                f"format {STORE_FORMAT}",
                "Upgrade reflectgit the way you installed it, such as `pipx upgrade reflectgit`",
            )


def load(repo: Repo) -> Config:
    """Read the work tree's config."""
    try:
        data = files.read_bytes(places.in_tree(repo, CONFIG))
    except (ReflectError, OSError) as error:
        return Config(problems=(Problem(CONFIG, 1, str(error)),))
    if data is None:
        data = objects.read_files(repo, objects.skipped_files(repo, CONFIG), FILE_BYTES).get(CONFIG)
    return Config() if data is None else parse(data)


def at(repo: Repo, commit: str) -> Config:
    name = f"{commit}:{CONFIG}"
    data = objects.read_blobs(repo, [name]).get(name) if commit else None
    return Config() if data is None else parse(data)


def risk_settings(repo: Repo, working: Settings) -> RiskSettings:
    """Take the gate from HEAD and, while it blocks, the other risk settings too, or an edit could lift it."""
    committed = at(repo, repo.head).settings.risk
    return committed if committed.gate == "block" else working.risk._replace(gate="warn")


def parse(data: bytes) -> Config:
    try:
        text = files.decode(data)
        document = _toml(text)
    except MalformedError as error:
        return Config(problems=(error.at(CONFIG),), exists=True)
    settings, problems, seen = Settings(), [], set()
    for key, value in _flatten(document):
        name = ".".join(key)
        try:
            if key in seen:
                raise MalformedError(f"{name} is set twice", "Keep one")
            seen.add(key)
            if key[0] == "sources" and key[1:]:
                settings = _with(settings, key[:2], _address(name, key, value))
            elif key[:2] == ("risk", "signals"):
                signal = [part.replace("_", "-") for part in key[2:]]
                settings = _with(settings, (*key[:2], *signal), _signal(value, *signal))
            elif key in _READERS:
                settings = _with(settings, key, _READERS[key](name, value))
            else:
                problems.append(_unknown(key, _line_of(text, key)))
        except MalformedError as error:
            problems.append(Problem(CONFIG, _line_of(text, key), str(error)))
    return Config(settings, tuple(problems), exists=True)


def _globs(name: str, value: object) -> tuple[str, ...]:
    listed = value.split(",") if isinstance(value, str) else value
    if not isinstance(listed, list) or not all(isinstance(glob, str) for glob in listed):
        raise MalformedError(f"{name} is {values.shown(value)}", 'Write a list such as ["pay/**"]')
    return tuple(g.strip().replace("\\", "/").removeprefix("./") for g in listed if g.strip())


def _address(name: str, key: tuple[str, ...], value: object) -> str:
    if not isinstance(value, str) or key[2:] not in ((), ("url",)):
        raise MalformedError(f"{name} is not an address", 'Under [sources], write name = "URL"')
    return value


def _toml(text: str) -> dict[str, Any]:
    lines = [line for line in map(str.strip, text.split("\n")) if line and line[0] != "#"]
    if lines == [f"format = {STORE_FORMAT}"]:
        return {}  # as `init` wrote it, which spares a hook the import
    import tomllib

    try:
        return tomllib.loads(text.replace("\xa0", " "))  # hard spaces, as pasted from a page
    except (ValueError, RecursionError) as error:
        where = re.search(r" \(at line (\d+), column \d+\)", str(error))
        number = int(where[1]) if where else text.count("\n") + 1
        raise MalformedFileError(
            f"is not valid TOML: {str(error).replace(where[0] if where else '', '')}",
            "Delete the lines of the code fence"
            if text.split("\n")[number - 1].startswith("```")
            else 'Text needs straight quotes, as in gate = "block", and each [table] appears once',
            number,
        ) from None


def _flatten(
    table: dict[str, Any], above: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in table.items():
        key = (*above, name if above == ("sources",) else values.key_name(name))
        if isinstance(value, dict) and key not in _READERS and len(key) < 3:
            yield from _flatten(value, key)
        else:
            yield key, value


def _with(holder: Any, key: tuple[str, ...], value: object) -> Any:
    if isinstance(holder, dict):
        return {**holder, key[0]: value}
    inner = _with(getattr(holder, key[0]), key[1:], value) if key[1:] else value
    return holder._replace(**{key[0]: inner})


def _unknown(key: tuple[str, ...], line: int) -> Problem:
    """Report an unknown key: a fault if misplaced or misspelt, else maybe a later release's."""
    from difflib import get_close_matches

    name = ".".join(key)
    for known in _READERS:
        if known[-1] == key[-1] and key[-1] not in WEIGHTS:
            where = f"under [{'.'.join(known[:-1])}]" if known[1:] else "above the first table"
            return Problem(CONFIG, line, f"{name} is in the wrong place. Put {key[-1]} {where}")
    if close := get_close_matches(name, [".".join(known) for known in _READERS], 1, 0.85):
        return Problem(CONFIG, line, f"{name} is not a setting. Did you mean {close[0]}?")
    return Problem(CONFIG, line, f"{name} is not a setting, and is ignored", fault=False)


def _line_of(text: str, key: tuple[str, ...]) -> int:
    table: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        heading = line.strip().startswith("[") and "=" not in line.partition("#")[0]
        dotted = re.split(r"[\]=]", line.strip().lstrip("["))[0].replace('"', "")
        parts = [values.key_name(part) for part in dotted.split(".")]
        if heading:
            table = parts
            if key == tuple(table):
                return number
        elif "=" in line and key[: len(table) + len(parts)] == (*table, *parts):
            return number
    return 1


def _signal(value: object, name: str | None = None) -> SignalSettings:
    """Read one entry of `[risk.signals]`: a built-in signal's weight, or one of the team's own."""
    if name is None:
        raise MalformedError(
            f"risk.signals is {values.shown(value)}",
            "Under [risk.signals], write test-skipped = false. Your own go under [risk.signals.NAME]",
        )
    setting, built_in = f"risk.signals.{name}", SIGNALS.get(name)
    if not isinstance(value, dict):
        if built_in is None:
            raise MalformedError(
                f"{setting} is not a built-in signal",
                f"Use one of {', '.join(SIGNALS)}, or give your own a `pattern` under [{setting}]",
            )
        if str(value).strip().lower() in ("true", "yes", "on", "false", "no", "off"):
            return built_in if values.flag(setting, value) else built_in._replace(weight=0.0)
        try:
            return built_in._replace(weight=values.share(setting, value))
        except MalformedError as error:
            raise MalformedError(error.message, "Write false, or a weight from 0 to 1") from None

    readers: dict[str, Callable[[str, Any], Any]] = {
        "weight": values.share,
        "surface": partial(values.choice, choices=tuple(WEIGHTS)),
        "reason": _text,
    }
    if built_in is None:
        on = partial(values.choice, choices=("added", "removed"))
        readers |= {"pattern": _pattern, "paths": _globs, "on": on}
    given = {values.key_name(key): item for key, item in value.items()}
    if unknown := sorted(given.keys() - readers.keys()):
        raise MalformedError(f"{setting} has `{unknown[0]}`", f"It takes {', '.join(readers)}")
    if built_in is None and "pattern" not in given:
        raise MalformedError(f"{setting} has no pattern", "Add one, such as pattern = 'eval\\('")
    signal = built_in or SignalSettings("none", _OWN_WEIGHT, f"matches the signal {name}")
    return signal._replace(**{k: readers[k](f"{setting}.{k}", item) for k, item in given.items()})


def _text(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise MalformedError(f"{name} is {values.shown(value)}", "Write some text in quotes")
    return value.strip()


def _pattern(name: str, value: object) -> str:
    pattern = _text(name, value)
    if "\b" in str(value) or "\n" in pattern:
        raise MalformedError(
            f"{name} has a control character",
            "Write it on one line in 'single quotes', where a backslash stays a backslash",
        )
    if re.fullmatch(_PLAIN, pattern):
        return pattern
    from reflectgit.base.linear_regex import line_search

    try:
        line_search(pattern)
    except MalformedError as error:
        raise MalformedError(f"{name} {error.message}", error.hint) from None
    return pattern


_READERS: dict[tuple[str, ...], Callable[[str, Any], object]] = {
    ("format",): values.count,
    ("risk", "threshold"): values.share,
    ("risk", "gate"): partial(values.choice, choices=("warn", "block")),
    ("risk", "large_lines"): values.count,
    ("risk", "large_files"): values.count,
    **{("risk", "weights", surface): values.share for surface in WEIGHTS},
    **{("risk", "paths", surface): _globs for surface in WEIGHTS},
    ("capture", "ask_self_report"): values.flag,
    ("capture", "look_back"): values.flag,
    ("capture", "mode"): partial(values.choice, choices=(*CAPTURING_MODES, "off")),
    ("capture", "records"): partial(values.choice, choices=("always", "notable", "never")),
    ("hooks", "verbose"): values.flag,
}
