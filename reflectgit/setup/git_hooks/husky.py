"""Hook scripts that live in the work tree: husky's, and those of a folder such as `.githooks`."""

import os
import re

from reflectgit.git.repo import Repo
from reflectgit.setup.git_hooks import marked_lines, shims
from reflectgit.store import steps
from reflectgit.store.steps import Step

_SHEBANG = "#!/bin/sh\n"


def is_editable(file: str) -> bool:
    """Whether the script is missing, or is a real file in a shell's language."""
    text = steps.read(file)
    first = text.partition("\n")[0]
    is_shell = re.match(r"#!.*\b(?:ba|da|k|z)?sh\b", first) or not first.startswith("#!")
    return bool(is_shell) and not os.path.islink(file) and "\0" not in text


def script_for(hook: str) -> str:
    """The team's script behind the file that git runs: another one only under husky."""
    folder, event = os.path.split(hook)
    is_husky = os.path.basename(folder) == "_" and os.path.isfile(os.path.join(folder, "h"))
    return os.path.join(os.path.dirname(folder), event) if is_husky else hook


def install(repo: Repo, file: str, event: str, *, run_by_git: bool) -> list[Step]:
    text, where = steps.read(file), steps.shown(repo, file)
    verb = "update our lines in" if marked_lines.has_block(text) else "call reflectgit from"
    new = with_our_lines(text, event, run_by_git=run_by_git)
    return steps.write(f"{verb} {where}", file, new, executable=run_by_git)


def with_our_lines(text: str, event: str, *, run_by_git: bool) -> str:
    """Open the script with lines that run the rest of it as a child, and then our hook.

    So no `cd`, `exit`, `exec` or `trap` of its own can skip us, and we see what it staged.
    """
    again = '"$0" "$@"' if run_by_git else 'sh -e "$0" "$@"'  # as husky starts it
    on_failure = "exit" if event == "pre-commit" else "true"
    lines = [
        shims.locate(event),
        'if [ -x "$reflect" ] && [ "${REFLECTGIT_WITHIN-}" != "$PWD/$0" ]; then',
        f'    [ -n "${{REFLECTGIT_PROBE-}}" ] || REFLECTGIT_WITHIN="$PWD/$0" {again} || {on_failure}',
        '    exec "$reflect"',
        "fi",
    ]
    theirs = marked_lines.without_blocks(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    shebang = _SHEBANG.replace("\n", newline)
    if not text or (marked_lines.made_the_file(text) and theirs.startswith(shebang)):
        block = marked_lines.inserted("", lines).replace("\n", newline)
        return shebang + block + theirs.removeprefix(shebang)
    return marked_lines.inserted(theirs, lines, at=int(theirs.startswith("#!")))


def uninstall(repo: Repo, file: str) -> list[Step]:
    return [] if os.path.islink(file) else marked_lines.removal(repo, file, _SHEBANG)
