"""What a team can set in `.reflect/config.toml`, with the defaults."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from reflectgit.base.limits import STORE_FORMAT

Gate = Literal["warn", "block"]
CaptureMode = Literal["solo", "orchestrated", "off"]
RecordPolicy = Literal["always", "notable", "never"]
SignalName = Literal[
    "certificate-check-off", "shell-from-text", "sql-from-text", "data-dropped",
    "access-check-removed", "permissions-widened", "test-skipped", "test-focused", "test-deleted",
]  # fmt: skip

WEIGHTS = {
    "auth": 1.0,
    "data": 0.9,
    "infra": 0.8,
    "build": 0.4,
    "ui": 0.3,
    "test": 0.2,
    "docs": 0.1,
    "none": 0.0,
}
CAPTURING_MODES = ("solo", "orchestrated")


class SignalSettings(NamedTuple):
    """A kind of risky line. Weight 0 switches it off, and only a team's own has a `pattern`."""

    surface: str
    weight: float
    reason: str
    pattern: str = ""
    paths: tuple[str, ...] = ()
    on: Literal["added", "removed"] = "added"


SIGNALS = {
    "access-check-removed": SignalSettings("auth", 1.0, "removes an access check"),
    "certificate-check-off": SignalSettings("auth", 0.9, "switches off certificate checks"),
    "data-dropped": SignalSettings("data", 0.9, "drops data, or its protection"),
    "sql-from-text": SignalSettings("data", 0.8, "builds SQL from text"),
    "shell-from-text": SignalSettings("infra", 0.8, "builds a shell command from text"),
    "permissions-widened": SignalSettings("auth", 0.8, "widens permissions"),
    "test-focused": SignalSettings("test", 0.6, "focuses a test, so that the others do not run"),
    "test-skipped": SignalSettings("test", 0.6, "skips a test"),
    "test-deleted": SignalSettings("test", 0.6, "deletes a test"),
}


class RiskSettings(NamedTuple):
    threshold: float = 0.5
    gate: Gate = "warn"
    large_lines: int = 1000
    large_files: int = 50
    weights: Mapping[str, float] = WEIGHTS
    paths: Mapping[str, tuple[str, ...]] = {}
    signals: Mapping[str, SignalSettings] = SIGNALS


class CaptureSettings(NamedTuple):
    mode: CaptureMode = "solo"
    records: RecordPolicy = "always"
    ask_self_report: bool = False
    look_back: bool = True


class HookSettings(NamedTuple):
    verbose: bool = False


class Settings(NamedTuple):
    format: int = STORE_FORMAT
    risk: RiskSettings = RiskSettings()
    capture: CaptureSettings = CaptureSettings()
    sources: Mapping[str, str] = {}
    hooks: HookSettings = HookSettings()
