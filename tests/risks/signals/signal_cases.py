"""Read a table of small diffs.

`## NAME` says which signal the cases below it raise, or `nothing`. `@ PATH` starts a case, and
`& PATH` another file of it; its first line may follow the path. Lines start with `+`, `-` or a space.
"""

from pathlib import Path
from typing import NamedTuple

from reflectgit.risks.signals.detect import signals_in
from reflectgit.risks.signals.edits import FileEdit
from reflectgit.store.settings import SIGNALS


class Case(NamedTuple):
    expected: set
    files: dict

    def raised(self):
        edits = [
            FileEdit(path, side(lines, "-"), path, side(lines, "+"))
            for path, lines in self.files.items()
        ]
        return {signal.name for signal in signals_in(edits, SIGNALS)}


def side(lines, sign):
    return "".join(f"{line[1:]}\n" for line in lines if line[0] in (sign, " ")).encode()


def read(name):
    cases = []
    for line in filter(None, Path(__file__).with_name(name).read_text().split("\n")):
        if line.startswith("## "):
            expected = {line[3:]} - {"nothing"}
        elif line[0] in "@&":
            path, _, first = line[2:].partition(" ")
            if line[0] == "@":
                cases.append(Case(expected, {}))
            lines = cases[-1].files[path] = [first] if first else []
        else:
            lines.append(line)
    return cases
