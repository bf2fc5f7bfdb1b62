"""Edit text in the editor that git would use."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from reflectgit.base.console import is_terminal
from reflectgit.base.errors import ReflectError, UsageError
from reflectgit.cli.lesson_options import decoded
from reflectgit.git.process import through_gits_shell
from reflectgit.git.repo import Repo
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import files, places

_KEPT_BYTES = 16 * 1024 * 1024


def is_available(repo: Repo) -> bool:
    """Say whether an editor may open. With no terminal it must be named: vi would hang a script."""
    named = any(map(os.environ.get, ("GIT_EDITOR", "VISUAL", "EDITOR")))
    return named or is_terminal(sys.stdin) or bool(repo.ask("config", "core.editor"))


@contextmanager
def edited(repo: Repo, text: str) -> Iterator[str]:
    """Yield the text as the user left it. If it is refused, it is kept, less any credential."""
    editor = repo.ask("var", "GIT_EDITOR") if is_available(repo) else ""
    if not editor:
        raise UsageError("there is no editor to open", "Set $EDITOR, or give the text with -m")
    file = places.scratch(repo, f"lesson-{os.urandom(3).hex()}.md")
    files.write_bytes(file, text.encode("utf-8", "replace"))
    command = (
        [*through_gits_shell(editor), file]
        if os.name == "nt"
        else ["sh", "-c", f'{editor} "$0"', file]
    )
    status = subprocess.run(command).returncode
    data = files.read_bytes(file, _KEPT_BYTES) or b""
    result = decoded(data, f"your text, which is kept in {file},", _KEPT_BYTES)
    try:
        if status:
            raise ReflectError(f"the editor `{editor}` failed", "Nothing was changed")
        yield result
    except (ReflectError, OSError) as error:
        if result.strip() in ("", text.strip()):
            files.remove(file)
            raise
        files.write_text(file, without_credentials(result))
        message, hint = (
            (error.message, error.hint) if isinstance(error, ReflectError) else (str(error), "")
        )
        raise ReflectError(message, f"{hint}. Your text is kept in {file}".lstrip(". ")) from None
    files.remove(file)
