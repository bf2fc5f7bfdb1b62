"""Read one entry of `[risk.signals]`: a built-in signal's weight, or a signal of the team's own."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from reflectgit.base import values
from reflectgit.base.errors import MalformedError
from reflectgit.store.settings import SIGNALS, WEIGHTS, SignalSettings

_OWN_WEIGHT = 0.8
# RE2 takes any pattern that is this plain, so a hook need not load it to know.
_PLAIN = r"""(?a)(?:[\w =:,/'"|<>@-]|\\[!-/:-@\[-^{-~]|\\b|(?:\.|\\[dsw])[*+]?)+"""


def read(name: str, value: object, read_globs: Callable[[str, object], object]) -> SignalSettings:
    setting = f"risk.signals.{name}"
    built_in = SIGNALS.get(name)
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
        readers |= {"pattern": _pattern, "paths": read_globs, "on": on}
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
