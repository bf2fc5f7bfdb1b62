"""Write the command reference and the man page from the commands' own help: `make docs`."""

import re
import textwrap
from argparse import Action
from collections.abc import Iterator
from pathlib import Path

import reflectgit
from reflectgit.cli.parser import GROUPS, parser_for

_INTRO = (
    "`git reflect -h` shows the common commands, and `git reflect help --all` every one. "
    "Each has `-h`. Exit status 0 is success (no hits too), 1 a failed check or refused "
    "input, 2 wrong usage, and 3 a bug in reflectgit. An id may be shortened to a unique prefix."
)


def pages() -> dict[str, str]:
    return {"commands.md": "\n".join(_markdown()), "git-reflect.1": "\n".join(_man()) + "\n"}


def _markdown() -> Iterator[str]:
    yield from ("# Commands", "", "<!-- `make docs` writes this page from the commands' help. -->")
    yield from ("", _INTRO, "")
    for title, group in GROUPS.items():
        yield f"- **{title}:** {', '.join(f'[{name}](#{name})' for name in group)}"
    yield ""
    for name in (name for group in GROUPS.values() for name in group):
        usage, paragraphs, options = _describe(name)
        yield from (f"## {name}", "", f"`{usage}`", "")
        for text in paragraphs:
            yield from (f"```\n{textwrap.dedent(text)}\n```" if _is_laid_out(text) else text, "")
        if options:
            rows = ((f"`{form}`", about) for form, about in options)
            cells = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows)
            yield from ("| | |", "|---|---|", *(f"| {row} |" for row in cells), "")


def _man() -> Iterator[str]:
    summary = (reflectgit.__doc__ or "").splitlines()[0]
    yield f'.TH GIT-REFLECT 1 "" "reflectgit {reflectgit.__version__}" "Git Manual"'
    yield from (".SH NAME", f"git-reflect \\- {summary[0].lower()}{summary[1:-1]}")
    yield from (".SH SYNOPSIS", ".B git reflect", ".I COMMAND", "[options]")
    yield from (".SH DESCRIPTION", _roff(f"Start with `git reflect init`. {_INTRO}"))
    for title, group in GROUPS.items():
        yield f".SH {title.upper()}"
        for name in group:
            usage, paragraphs, options = _describe(name)
            yield f".SS {_roff(usage)}"
            for text in paragraphs:
                yield from (
                    ".PP",
                    f".nf\n{_roff(text)}\n.fi" if _is_laid_out(text) else _roff(text),
                )
            for form, about in options:
                yield from (".TP", f"\\fB{_roff(form)}\\fR", _roff(about) or "\\&")
    yield from (".SH SEE ALSO", ".BR git (1),", ".BR githooks (5)")


def _describe(name: str) -> tuple[str, list[str], list[tuple[str, str]]]:
    """From the actions, since argparse lays its help out differently in each Python."""
    parser = parser_for(name)
    actions = [action for action in parser._actions if action.dest != "help"]
    words = [_form(action) for action in actions if not action.option_strings]
    has_options = any(action.option_strings for action in actions)
    usage = " ".join((parser.prog, *words, *(["[options]"] if has_options else [])))
    options = [
        (_form(a), (a.help or "").replace("%%", "%")) for a in actions if a.help or a.option_strings
    ]
    return usage, (parser.description or "").strip("\n").split("\n\n"), options


def _form(action: Action) -> str:
    value = action.metavar or "|".join(map(str, action.choices or ())) or action.dest.upper()
    forms = {0: "", "?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}
    return f"{', '.join(action.option_strings)} {forms.get(action.nargs, value)}".strip()


def _is_laid_out(text: str) -> bool:
    return bool(re.search(r"(?m)^  | && ", text))


def _roff(text: str) -> str:
    text = text.replace("\\", "\\e").replace("-", "\\-").replace('"', "\\(dq")
    return re.sub(r"(?m)^(?=[.'])", r"\\&", re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text))


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
