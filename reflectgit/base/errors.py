"""Failures that are expected, as opposed to bugs."""

from typing import NamedTuple


class ReflectError(Exception):
    """Something the user can put right: `message` names the cause and `hint` the next step."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}. {self.hint}" if self.hint else self.message


class UsageError(ReflectError):
    """The arguments do not go together."""


class NotARepositoryError(ReflectError):
    """There is no git work tree here."""


class GitError(ReflectError):
    """A git command failed."""


class NotIndexedError(ReflectError):
    """So many lessons are new that a hook cannot wait for them."""

    def __init__(self) -> None:
        super().__init__("the lessons are being indexed in the background")


class UnsafeError(ReflectError):
    """The text holds a credential or personal data."""


class MalformedError(ReflectError):
    """A text or a value cannot be read. The caller knows which file it came from."""

    def __init__(self, message: str, hint: str = "", line: int = 1) -> None:
        super().__init__(message, hint)
        self.line = line

    def about(self, subject: str) -> "MalformedError":
        """The same error, worded for a text that has no file name, such as `the lesson`."""
        return self

    def at(self, path: str) -> "Problem":
        return Problem(path, self.line, str(self))


class MalformedFileError(MalformedError):
    """A whole file cannot be read. The message follows the file's name, as in `is not text`."""

    def about(self, subject: str) -> MalformedError:
        return MalformedError(f"{subject} {self.message}", self.hint, self.line)


class Problem(NamedTuple):
    """Something wrong at one place in a file. Only a `fault` fails `check`."""

    path: str
    line: int
    message: str
    fault: bool = True

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"
