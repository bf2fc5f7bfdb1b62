"""What a command is made of: the options that it declares, its arguments and its output."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TextIO

from reflectgit.base import NotARepositoryError
from reflectgit.base.console import Console, Line
from reflectgit.git import Repo


class Args(Namespace):
    """A parsed command line."""

    @cached_property
    def repo(self) -> Repo:
        """The current repository or, outside any and with `--scope user`, the user's own."""
        try:
            return Repo()
        except NotARepositoryError:
            if getattr(self, "scope", None) != "user":
                raise
            from reflectgit.authoring import edit

            return edit.personal_store()


class Output(Console):
    """Standard output. A command gives its `result`, and then says the same in words."""

    def __init__(self, stream: TextIO, wants_json: bool) -> None:
        super().__init__(stream)
        self._wants_json = wants_json
        self._is_done = False

    def result(self, data: object) -> None:
        """With --json, print the data and none of the words that follow."""
        if self._wants_json:
            self.json(data)
            self._is_done = True

    def show(self, lines: Iterable[Line]) -> None:
        if not self._is_done:
            super().show(lines)

    def write(self, text: str) -> None:
        if not self._is_done:
            super().write(text)


Run = Callable[[Args, Output], int | None]


class Options:
    """Some of a command's options, as a decorator for its `run`. Join them with `+`."""

    def __init__(self, *adders: Callable[[ArgumentParser], object]) -> None:
        self.adders = adders

    def __add__(self, other: "Options") -> "Options":
        return Options(*self.adders, *other.adders)

    def __call__(self, run: Run) -> Run:
        vars(run)["options"] = self + vars(run).get("options", Options())
        return run

    def add_to(self, parser: Any) -> None:
        """Add them to a parser, or to one of its groups."""
        for add in self.adders:
            add(parser)


def option(*names: str, **settings: Any) -> Options:
    """Declare an argument, in the terms of argparse's `add_argument`."""
    return Options(lambda parser: parser.add_argument(*names, **settings))


def flag(*names: str, help: str) -> Options:
    return option(*names, action="store_true", help=help)


def repeated(*names: str, **settings: Any) -> Options:
    return option(*names, action="append", default=[], **settings)


def group(title: str, *members: Options) -> Options:
    """List some options under a title of their own in the help."""
    return Options(lambda parser: sum(members, Options()).add_to(parser.add_argument_group(title)))


def one_of(*members: Options) -> Options:
    """Declare options that exclude one another."""
    joined = sum(members, Options())
    return Options(lambda parser: joined.add_to(parser.add_mutually_exclusive_group()))


json_flag = flag("--json", help="print one JSON object")
change_flags = flag("--dry-run", help="say what would change, and stop") + json_flag
