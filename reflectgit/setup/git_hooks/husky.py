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


def install(repo: Repo, file: str, event: str, *, run_by_git: bool) -> list[Step]:
    text = steps.read(file)
    lines = [f"{shims.call(event)} || exit 1"]
    if marked_lines.has_block(text):
        new = text
    elif not text:
        new = _SHEBANG + marked_lines.inserted("", lines)
    elif re.search(r"(?m)^\s*(?:exec\s+[^<>\d]|exit\b(?!\s+[1-9]))|[;&|]\s*exit 0", text):
        new = marked_lines.inserted(text, lines, at=int(text.startswith("#!")))
    else:
        # Last is best: a formatter has had its turn, and a refusal leaves nothing of ours staged.
        keep_status = 'reflect=$?; [ "$reflect" = 0 ] || exit "$reflect"'
        new = marked_lines.inserted(text, [keep_status, *lines])
    description = f"call reflectgit from {steps.shown(repo, file)}"
    return steps.write(description, file, new, executable=run_by_git)


def uninstall(repo: Repo, file: str) -> list[Step]:
    return [] if os.path.islink(file) else marked_lines.removal(repo, file, _SHEBANG)
