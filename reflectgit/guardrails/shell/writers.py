"""The programs with which a file is written by hand, and which of their arguments it is."""

import os
import re
from collections.abc import Iterator

from reflectgit.guardrails.shell import arguments
from reflectgit.guardrails.shell.arguments import Arguments
from reflectgit.guardrails.shell.model import Run, Target
from reflectgit.guardrails.shell.wrappers import found_by

_ALIASES = {
    **dict.fromkeys(("unlink", "rmdir", "shred"), "rm"),
    **dict.fromkeys(("install", "ln", "rsync"), "cp"),
    **dict.fromkeys(("gsed", "perl", "ruby"), "sed"),
    "sponge": "tee",
    "truncate": "touch",
    "gawk": "awk",
}
_OUTPUT_OPTIONS = {
    "curl": ("-o", "--output"),
    "wget": ("-O", "--output-document"),
    "sort": ("-o", "--output"),
}


def targets(run: Run, stdin: str) -> Iterator[Target]:
    """List what a run writes, with the paths as they were typed."""
    program, given = _ALIASES.get(run.program.lower(), run.program.lower()), run.arguments
    split = arguments.split(run.program, given)
    if program == "git":
        yield from _git(split, stdin)
    elif program == "rm":
        yield from (Target(path, "remove") for path in split.plain)
    elif program == "touch":
        yield from (Target(path, "edit") for path in split.plain)
    elif program == "tee":
        appends = split.options.keys() & {"-a", "--append"}
        yield from (Target(path, "append" if appends else "replace", stdin) for path in split.plain)
    elif program in ("cp", "mv"):
        yield from _copied(run.folder, split, moves=program == "mv")
    elif program in ("sed", "awk"):
        yield from _edited_in_place(program, split)
    else:
        yield from (Target(path, "edit") for path in _other_paths(program, run, split, stdin))


def _other_paths(program: str, run: Run, split: Arguments, stdin: str) -> list[str]:
    if program == "dd":
        return [word[3:] for word in run.arguments if word.startswith("of=")]
    if program == "find" and "-delete" in run.arguments:
        return [found_by(run.arguments)]
    if program == "patch" and "--dry-run" not in split.options:
        return split.plain[:1] or _patched(stdin)
    return split.values(*_OUTPUT_OPTIONS.get(program, ()))


def _git(split: Arguments, stdin: str) -> Iterator[Target]:
    """Restoring a file from git is no writing by hand."""
    subcommand, *paths = split.plain or [""]
    folder = os.path.join("", *split.values("-C"))
    if split.options.keys() & {"--check", "--dry-run", "-n", "--stat"}:
        return
    if subcommand in ("rm", "mv"):
        for index, path in enumerate(paths, 1):
            is_destination = subcommand == "mv" and index == len(paths)
            yield Target(os.path.join(folder, path), "edit" if is_destination else "remove")
    elif subcommand == "apply":
        yield from (Target(os.path.join(folder, path), "edit") for path in _patched(stdin))


def _copied(folder: str, split: Arguments, moves: bool) -> Iterator[Target]:
    sources = split.plain
    into = split.values("-t", "--target-directory")
    if not into and len(sources) < 2:
        return
    destination = into[0] if into else sources.pop()
    is_folder = (
        into or destination.endswith("/") or os.path.isdir(os.path.join(folder, destination))
    )
    for source in sources:
        name = os.path.basename(source.rstrip("/"))
        yield Target(os.path.join(destination, name) if is_folder else destination, "edit")
        if moves:
            yield Target(source, "remove")


def _edited_in_place(program: str, split: Arguments) -> Iterator[Target]:
    if program == "awk":
        in_place = "inplace" in split.values("-i")
    else:
        in_place = bool(split.options.keys() & {"-i", "--in-place"})
    paths = [word for word in split.plain if word]  # BSD's `-i ''`
    scripts = split.values("-e", "--expression", "-f", "--file")
    if in_place and paths:
        yield from (Target(path, "edit") for path in (paths if scripts else paths[1:]))


def _patched(patch: str) -> list[str]:
    paths = re.findall(r"(?m)^(?:\+\+\+|---) (?:[ab]/)?([^\t\n]+)", patch)
    return [path for path in paths if path != "/dev/null"]
