"""What a team can set in `.reflect/config.toml`, with the defaults."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from reflectgit.base.limits import STORE_FORMAT

Gate = Literal["warn", "block"]
CaptureMode = Literal["solo", "orchestrated", "off"]
RecordPolicy = Literal["always", "notable", "never"]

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


class RiskSettings(NamedTuple):
    threshold: float = 0.5
    gate: Gate = "warn"
    large_lines: int = 1000
    large_files: int = 50
    weights: Mapping[str, float] = WEIGHTS
    paths: Mapping[str, tuple[str, ...]] = {}


class CaptureSettings(NamedTuple):
    mode: CaptureMode = "solo"
    records: RecordPolicy = "always"
    ask_self_report: bool = False


class HookSettings(NamedTuple):
    verbose: bool = False


class Settings(NamedTuple):
    format: int = STORE_FORMAT
    risk: RiskSettings = RiskSettings()
    capture: CaptureSettings = CaptureSettings()
    sources: Mapping[str, str] = {}
    hooks: HookSettings = HookSettings()
