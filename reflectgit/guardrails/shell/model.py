"""What a shell line does."""

from typing import Literal, NamedTuple


class Run(NamedTuple):
    """One program that the line runs. A wrapper and what it wraps are one each."""

    program: str
    arguments: tuple[str, ...]
    own_arguments: int  # how many come before the command that it wraps
    folder: str
    # The runs that must have succeeded for this one to start, as a set of bits by their position.
    after: int = 0

    def __str__(self) -> str:
        return " ".join((self.program, *self.arguments))


class Target(NamedTuple):
    """A path that the line writes. `text` is what goes there, where the line spells it out."""

    path: str
    how: Literal["replace", "append", "edit", "remove"]
    text: str = ""
    runs_before: int = 0


class Script(NamedTuple):
    runs: list[Run]
    targets: list[Target]
    proven: int = 0  # the runs that succeeded if the whole line did, as in `Run.after`
