"""Write the command reference and the man page from the commands' own help: `make docs`."""

import re
from argparse import Action
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import reflectgit
from reflectgit.cli.parser import COMMANDS, GROUPS, parser_for

_INTRO = (
    "`git reflect -h` shows the common commands, and `git reflect help --all` every one. "
    "Each has `-h`, which says more. Exit status 0 is success (no hits too), 1 a failed check or refused "
    "input, 2 wrong usage, and 3 a bug in reflectgit. An id may be shortened to a unique prefix."
)
# An option that this many commands have is explained once, at the top.
_SHARED_FROM = 3

Option = tuple[str, str]  # as it is typed, and what it does


def pages() -> dict[Path, str]:
    root = Path(__file__).resolve().parent.parent
    return {
        root / "docs/commands.md": "\n".join(_markdown()),
        root / "templates/git-reflect.1": "\n".join(_man()) + "\n",
    }


def _markdown() -> Iterator[str]:
    """Give each command's summary and options. The other pages say what the rest of its help does."""
    uses = Counter(option for name in COMMANDS for option in _describe(name)[2])
    shared = [each for each, n in uses.most_common() if n >= _SHARED_FROM and each[0][0] == "-"]
    yield from ("# Commands", "", "<!-- `make docs` writes this page. -->", "", _INTRO, "")
    yield from ("## Shared options", "", *map(_item, shared), "")
    explained: dict[Option, str] = {}
    for title, group in GROUPS.items():
        yield from (f"## {title}", "")
        for name in group:
            yield from _section(name, shared, explained)


def _section(name: str, shared: list[Option], explained: dict[Option, str]) -> Iterator[str]:
    """Describe a command. `explained` says under which command each option came first."""
    operands, paragraphs, options = _describe(name)
    common = [f"[{_flag(each)}]" for each in options if each in shared]
    yield from (f"### {name}", "")
    if operands or common:
        yield from (f"`{' '.join((name, *operands, *common))}`", "")
    yield from (paragraphs[0], "")
    by_command = defaultdict(list)
    for each in options:
        if each not in shared:
            by_command[explained.setdefault(each, name)].append(each)
    items = [_item(each) for each in by_command.pop(name, ())]
    for other, same in by_command.items():
        if flags := [f"`{_flag(each)}`" for each in same if each[0][0] == "-"]:
            items.append(f"- As for [{other}](#{other}): {', '.join(flags)}")
    if items:
        yield from (*items, "")


def _item(option: Option) -> str:
    form, about = option
    return f"- `{form}`: {about}" if about else f"- `{form}`"


def _flag(option: Option) -> str:
    return option[0].split()[0].rstrip(",")


def _man() -> Iterator[str]:
    summary = (reflectgit.__doc__ or "").splitlines()[0]
    yield f'.TH GIT-REFLECT 1 "" "reflectgit {reflectgit.__version__}" "Git Manual"'
    yield from (".SH NAME", f"git-reflect \\- {summary[0].lower()}{summary[1:-1]}")
    yield from (".SH SYNOPSIS", ".B git reflect", ".I COMMAND", "[options]")
    yield from (
        ".SH DESCRIPTION",
        _roff(f"Start with `git reflect audit`, then `git reflect init`. {_INTRO}"),
    )
    for title, group in GROUPS.items():
        yield f".SH {title.upper()}"
        for name in group:
            operands, paragraphs, options = _describe(name)
            more = ["[options]"] if any(form.startswith("-") for form, _ in options) else []
            yield f".SS {_roff(' '.join(('git reflect', name, *operands, *more)))}"
            for text in paragraphs:
                yield from (
                    ".PP",
                    f".nf\n{_roff(text)}\n.fi" if _is_laid_out(text) else _roff(text),
                )
            for form, about in options:
                yield from (".TP", f"\\fB{_roff(form)}\\fR", _roff(about) or "\\&")
    yield from (".SH SEE ALSO", ".BR git (1),", ".BR githooks (5)")


def _describe(name: str) -> tuple[list[str], list[str], list[Option]]:
    """Read a command's operands, paragraphs and options from its parser's actions.

    Its formatted help would not do, since argparse lays that out differently in each Python.
    """
    parser = parser_for(name)
    actions = [action for action in parser._actions if action.dest != "help"]
    operands = [_form(action) for action in actions if not action.option_strings]
    options = [(_form(a), _about(a)) for a in actions if a.help or a.option_strings]
    return operands, (parser.description or "").strip("\n").split("\n\n"), options


def _about(action: Action) -> str:
    """Return an option's help, with its choices if neither that nor its form names them."""
    about = (action.help or "") % vars(action)
    choices = [str(choice) for choice in action.choices or ()]
    if all(choice in _form(action) + about for choice in choices):
        return about
    return f"{about} ({', '.join(choices)})"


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
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
