"""Find the commands that failed for how they were run, and what worked instead."""

import re
from typing import NamedTuple

from reflectgit.base import clip
from reflectgit.base.text import jaccard
from reflectgit.clients.protocol import ToolCall
from reflectgit.safety.policy import redact

_OUTPUT_CHARS = 4_000  # from each end
_KEPT_CHARS = 400
_ERROR_LINES = 5
_TRIES = 5  # the commands after a failure that may be its fix
_ALIKE = 0.4
_HIDDEN_LINES = 8  # at the end of the output, where a hidden error would be

# The call could not be carried out as it was typed.
_MISUSE = (
    r"(?i)not found|no such|no module|no matches found|not (?:recognized|installed|permitted)"
    r"|(?:unknown|unrecognized|invalid|illegal|unexpected|missing) (?:\w+ )?"
    r"(?:flag|option|argument|command|script|field)|permission denied|connection refused"
    r"|no rule to make|syntax error|failed to parse|could not resolve|cannot find|did not match"
)
_ERROR = r"(?i)error|exception|fail|fatal|denied|cannot|can't|could not|unable|refused|panic"
_CLIENTS_OWN = (
    r"<tool_use_error>|hook error|reflectgit|ermission to use|requires approval|timed out"
)
# A test or a checker did its job, or a merge needs a person.
_RED = (
    r"(?m)^\W*+(?:FAIL(?:ED)?\b(?!.*setup failed)|not ok\b|CONFLICT\b)|\b[1-9]\d* (?:failed|failing)\b"
    r"|^\W*+(?:\S+\] )?\S{1,200}\.\w{1,4}[:(]\d+(?:[:,]\d|:? error|:? warning)"
    r"|AssertionError|could not apply"
)
# As a program words its own complaint, and not as `grep` shows a file's line.
_COMPLAINT = r"(?!\S+\.(?!sh:)\w+:)[\w()./ -]{1,40}:(?:\d+:)? "
# To look for a file that is not there is to get an answer.
_LOOKING = r"(?:cd \S+ && )?(?:ls|cat|head|tail|find|grep|rg|wc|stat|test|which|rm)\s"
_NOT_THERE = r"(?i)no such file|no matches found|not found$"
_WRAPPING = r"(?i)exit code:? -?\d+$|</?untrusted|<shellid|process group|wall time|output:$"


class Failure(NamedTuple):
    time: float
    command: str
    error: str
    fix: str = ""  # the command that then worked


def error_line(call: ToolCall) -> str:
    """Give the line that says why a command could not do its job, redacted. A red test has none.

    A pipe or a later command may have hidden the failure behind a status of 0.
    """
    output = call.output
    if not call.command or not (call.failed or re.search(r"[|;\n]", call.command)):
        return ""
    if len(output) > 2 * _OUTPUT_CHARS:  # without the two lines that are cut
        head, tail = output[:_OUTPUT_CHARS], output[-_OUTPUT_CHARS:]
        output = "\n".join((head.rpartition("\n")[0], tail.partition("\n")[2]))
    lines = _lines(output)
    if call.failed:
        telling = [*filter(is_misuse, lines), *(line for line in lines if re.search(_ERROR, line))]
        telling += lines if len(lines) == 1 else []
    else:
        last = lines[-_HIDDEN_LINES:]
        telling = [line for line in last if re.match(_COMPLAINT, line) and is_misuse(line)]
    if not telling or re.search(f"{_RED}|{_CLIENTS_OWN}", output):
        return ""
    if re.match(_LOOKING, call.command) and re.search(_NOT_THERE, telling[0]):
        return ""
    return clip(redact(telling[0]), _KEPT_CHARS)


def is_misuse(error: str) -> bool:
    return bool(re.search(_MISUSE, error))


def before_pipe(command: str) -> str:
    """Leave out what only changes how the output is shown."""
    return re.split(r" 2>&1$|(?: 2>&1)? \| ", command)[0]


class Finder:
    """Follows the calls of one conversation."""

    def __init__(self, most: int) -> None:
        self.found: list[Failure] = []
        self._most = most
        self._open: dict[int, tuple[str, list[str]]] = {}  # each one's command, and those since

    def feed(self, when: float, call: ToolCall) -> None:
        if (call.writes and not call.command) or call.name in ("Edit", "Write"):
            self._open.clear()  # what works after an edit says nothing of the command
        elif call.command and not call.is_unproven:
            worked = not call.failed and not call.output
            for index, (failed, since) in list(self._open.items()):
                if fix := worked and _fix(failed, since, call.command):
                    self.found[index] = self.found[index]._replace(fix=_kept(fix))
                since.append(call.command if worked else "")
                if fix or len(since) >= _TRIES:
                    del self._open[index]
            if call.output and len(self.found) < self._most:
                self._open[len(self.found)] = call.command, []
                self.found.append(Failure(when, _kept(call.command), call.output))


def _fix(failed: str, since: list[str], worked: str) -> str:
    """Give a command that worked if it does the failed one's job, with any step that it needed."""
    one, other = _words(before_pipe(failed)), _words(before_pipe(worked))
    if worked == failed:
        return f"{since[-1]} && {worked}" if since and since[-1] else ""
    return worked if one != other and (one < other or jaccard(one, other) >= _ALIKE) else ""


def _words(command: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*|[!'\"]", command))


def _kept(command: str) -> str:
    return clip(redact(command[: 2 * _KEPT_CHARS]), _KEPT_CHARS)


def error_of(output: str) -> str:
    """Give the lines of a failed call's output that say what went wrong."""
    lines = _lines(output[-20_000:])
    telling = [line for line in lines if re.search(_ERROR, line) or is_misuse(line)] or lines
    return "\n".join(telling[-_ERROR_LINES:])


def _lines(output: str) -> list[str]:
    lines = (line.strip().removeprefix("Output: ") for line in output.splitlines())
    return [line for line in lines if line and not re.match(_WRAPPING, line)]
