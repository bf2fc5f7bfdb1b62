"""Time new processes against `python -c pass`, taking turns so that both see the same machine."""

import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.stores import run

Work = Callable[[], float]  # does something, and says how many seconds it took


class Timing(NamedTuple):
    seconds: float
    baseline: float
    runs: Sequence[float] = ()

    @property
    def ratio(self) -> float:
        return self.seconds / self.baseline

    def against(self, other: "Timing") -> float:
        """Compare runs that were made back to back, since the machine's speed drifts."""
        pairs = zip(self.runs, other.runs, strict=True)
        return median([ours / theirs for ours, theirs in pairs] or [self.seconds / other.seconds])


def timed(folder: Path, *command: str | Path, stdin: str = "") -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, input=stdin.encode(), capture_output=True, check=True)
    return time.perf_counter() - started


def in_turns(works: Sequence[Work], rounds: int, warm_up: int = 2) -> list[Timing]:
    """The median of each, with the baseline run after every one of them."""
    for work in [*works] * warm_up:
        work()
    python = partial(timed, Path.home(), sys.executable, "-c", "pass")
    pairs = [(work(), python()) for _ in range(rounds) for work in works]
    baseline = median(pair[1] for pair in pairs)
    runs = ([pair[0] for pair in pairs[first :: len(works)]] for first in range(len(works)))
    return [Timing(median(each), baseline, each) for each in runs]


def against_python(work: Work, rounds: int, warm_up: int = 2) -> Timing:
    return in_turns([work], rounds, warm_up)[0]


def peak_megabytes(folder: Path, *command: str | Path) -> float:
    """Through a small launcher, since a child's peak starts from its parent's size."""
    launcher = (
        "import os, subprocess, sys;"
        "print(os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)[2][2])"
    )
    peak = run(folder, sys.executable, "-c", launcher, *command)
    return int(peak) / (1 << 20 if os.uname().sysname == "Darwin" else 1 << 10)


def table(*headings: str) -> None:
    """Start a Markdown table: a label, and then figures."""
    print()
    row(*headings)
    print(f"|---|{'--:|' * (len(headings) - 1)}")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def machine() -> str:
    cpu = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpu.read_text()) if cpu.exists() else None
    git = subprocess.check_output(["git", "--version"], text=True).split()[2]
    return (
        f"{os.cpu_count()} cores of {named[1] if named else platform.machine()}, "
        f"{platform.system()}, Python {platform.python_version()}, git {git}"
    )
