"""Put our files on the ignore lists of the team's formatters, and take them off again.

No formatter is ever run: a config can be a program, and a clone is untrusted.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from glob import glob
from typing import Any, NamedTuple

from reflectgit.base import Json, MalformedError
from reflectgit.base.json_text import items, mapping, strings, typed_field
from reflectgit.base.layout import STORE
from reflectgit.git import Repo
from reflectgit.setup import edits
from reflectgit.store import places, state, steps

# Where a project says which programs it runs.
_COMMAND_FILES = """
    package.json package.yaml .pre-commit-config.yaml *lefthook.y*ml *mise.toml Makefile justfile
    .github/workflows/*.y*ml .gitlab-ci.yml
"""
# The endings of those files of ours that a tool reads.
_MARKDOWN = (STORE, ".md")
_ANY = (*_MARKDOWN, ".json", ".js", ".yml", ".yaml")

# Each formatter's layout of JSON where it has no setting, and the settings' other names.
_DEFAULTS: dict[str, Json] = {
    "Biome": {"useTabs": True},
    "dprint": {"lineWidth": 120},
    "oxfmt": {"lineWidth": 100, "trailingCommas": "all"},
    "Prettier": {"trailingCommas": "all"},
}
_ALIASES = {
    **dict.fromkeys(("printWidth", "max_line_length"), "lineWidth"),
    **dict.fromkeys(("tabWidth", "indent_size"), "indentWidth"),
    **dict.fromkeys(("indentStyle", "indent_style"), "useTabs"),
    "trailingComma": "trailingCommas",
}
_SKILLS_FOLDER = re.compile(r"^.+(?=/[^/]+/SKILL\.md$)")
_NO_COMMA = ("none", "never", "maintain")

_BIOME_OFF = {part: {"enabled": False} for part in ("formatter", "linter", "assist")}


class IgnoreList(NamedTuple):
    tool: str
    path: str
    endings: tuple[str, ...]
    keys: tuple[str, ...] = ()  # the way to the list in a config; none in an ignore file
    below: str = "/**"  # what follows a folder's name
    prefix: str = ""
    styles: tuple[str, ...] = ()  # the files that say how it lays JSON out, if it does

    @property
    def is_json(self) -> bool:
        return self.path.endswith((".json", ".jsonc"))

    def entries(self, paths: Iterable[str]) -> list[str]:
        """Spell those of our paths that the tool reads."""
        # One entry serves a skill in each client's folder, and in any link to one.
        read = (_SKILLS_FOLDER.sub("**", path) for path in paths if path.endswith(self.endings))
        return [self.prefix + path + self.below * (path == STORE) for path in dict.fromkeys(read)]


def additions(repo: Repo, ours: Mapping[str, bool]) -> Iterator[tuple[str, list[steps.Step], str]]:
    """Yield each tool that would check a file of ours, with the steps or else what to do by hand.

    `ours` maps each path that `init` can create to whether it is ours here.
    """
    lists = list(_lists(repo))
    configs = {each.path: _read(repo, each.path) for each in lists if each.keys}
    made_by_us = {path: not text or edits.made_the_file(text) for path, text in configs.items()}
    ours = {**ours, **made_by_us}
    for each in lists:
        text, wanted = _read(repo, each.path), each.entries(filter(ours.get, ours))
        try:
            if missing := _missing(each, text, wanted):
                # An ignore file's paths start at its own folder, and git must not read ours.
                is_own = each.keys or re.fullmatch(r"(?!\.git)[\w.-]*ignore", each.path)
                if not (is_own and _is_inside(repo, each.path)):
                    raise MalformedError("is a link, or serves more than this tool")
                style = layout(repo, each.path, lists)
                new = _with_entries(each, text, missing, each.entries(ours), style)
                said = f"have {each.tool} ignore our files, in {each.path}"
                yield each.tool, [steps.Step(said, partial(_save, repo, each.path, text, new))], ""
        except MalformedError as error:
            why = f"{each.path} {error.message}"
            yield each.tool, [], f"{why}. Have {each.tool} ignore {', '.join(wanted)}"


def removals(repo: Repo, ours: Iterable[str]) -> Iterator[steps.Step]:
    """Plan to take our entries out. `ours` has each path that `init` can create."""
    lists = list(_lists(repo))
    known = [*ours, *(each.path for each in lists)]
    for each in lists:
        text, file = _read(repo, each.path), repo.path(each.path)
        rest, saved = state.get(repo, "original", each.path) or (text, "")
        if saved != text:
            rest, style = text, layout(repo, each.path, lists)
            with suppress(MalformedError):
                rest = _without_entries(each, text, each.entries(known), style)
        if rest != text:
            if rest or (rest == "" and saved == text):  # it was there, though empty
                yield from steps.write(f"take our lines out of {each.path}", file, rest)
            else:
                yield from steps.delete(f"remove {each.path}", file)
            yield steps.Step("", partial(state.delete, repo, "original", each.path))


def _save(repo: Repo, path: str, text: str, new: str) -> None:
    """Write the list, and keep what was there, to be given back if nobody edits it meanwhile."""
    before, saved = state.get(repo, "original", path) or ("", "")
    if saved == text or STORE not in text:
        now = text if os.path.lexists(repo.path(path)) else None
        state.put(repo, "original", path, [before if text and saved == text else now, new])
    steps.save(repo.path(path), new)


def _lists(repo: Repo) -> Iterator[IgnoreList]:
    """Find the tools by their configs at the top of the work tree, or by name in its commands."""
    commands = "\n".join(_read(repo, path) for path in _found(repo, _COMMAND_FILES))
    commands = re.sub(r"(?m)^\s*#.*", "", commands)

    def runs(names: str) -> bool:
        return bool(re.search(rf"(?<![\w-])(?:{names})(?![\w-])", commands))

    prettier = _found(repo, ".prettierrc* prettier.config.* .config/*prettierrc*")
    oxfmt = _found(repo, ".oxfmtrc.json* oxfmt.config.*")
    has_oxfmt = bool(oxfmt) or runs("oxfmt|vite-plus")
    if biome := _biome(repo, commands):
        yield biome
    for path in _found(repo, "dprint.json dprint.jsonc .dprint.json .dprint.jsonc")[:1]:
        yield IgnoreList("dprint", path, _ANY, ("excludes",), styles=(path,))
    if has_oxfmt or prettier or runs("prettier") or _found(repo, ".prettierignore"):
        # oxfmt reads this file too, whatever the language of its config.
        path = _ignore_file(commands, "prettier|oxfmt", ".prettierignore")
        tool = "oxfmt" if has_oxfmt else "Prettier"
        styles = (*oxfmt, *prettier, "package.json", ".editorconfig")
        yield IgnoreList(tool, path, _ANY, below="/", styles=styles)

    options = _found(repo, " ".join(f".markdownlint-cli2.{e}" for e in ("jsonc", "yaml", "?js")))
    has_first = runs("markdownlint(?:-cli)?") or _found(repo, ".markdownlintignore .markdownlintrc")
    has_second = runs("markdownlint-cli2(?:-action)?") or options
    may_be_either = _found(repo, ".markdownlint.*") and not (has_first or has_second)
    if has_first or may_be_either:
        path = _ignore_file(commands, "markdownlint", ".markdownlintignore")
        yield IgnoreList("markdownlint", path, _MARKDOWN, below="/")
    if has_second or may_be_either:
        yield _markdownlint_cli2(repo, commands, options)


def _ignore_file(commands: str, programs: str, default: str) -> str:
    option = r"""--ignore-path[= \\"']+(?:\./)?([\w./-]+)"""
    calls = "\n".join(re.findall(rf"(?:{programs}) [^\n&|;]*", commands))
    named: list[str] = re.findall(option, calls)
    return min(named, key=lambda path: (path != default, path == ".gitignore"), default=default)


def _biome(repo: Repo, commands: str) -> IgnoreList | None:
    found = _found(repo, "biome.json biome.jsonc .biome.json .biome.jsonc")
    # A config at the top would be an error above one that a subfolder has.
    if not found and ("biomejs/" not in commands or repo.ask("ls-files", "--", "*biome.json*")):
        return None
    path = (*found, "biome.json")[0]
    text, data = _read(repo, path), _settings(repo, path)
    extended = [name for name in strings(data.get("extends")) if ".." not in name]
    biome = IgnoreList("Biome", path, _ANY, styles=(path, *reversed(extended)))
    first_version = r'biomejs\.dev/schemas/1\.|@biomejs/biome"\s*:\s*"\W?1\.'
    chosen = mapping(data.get("files"))
    if re.search(first_version, text + commands) or "ignore" in chosen or "include" in chosen:
        return biome._replace(keys=("files", "ignore"))
    # A list of our own would undo a base's exceptions with `**`, and match nothing without it.
    has_override = any(map(_is_our_override, items(data.get("overrides"))))
    if has_override or (data.get("extends") and not chosen.get("includes")):
        return biome._replace(keys=("overrides",))
    # Biome 2.0 needs more than a folder's name, and from 2.2 on it warns of `/**`.
    return biome._replace(keys=("files", "includes"), below="/**/*", prefix="!")


def _markdownlint_cli2(repo: Repo, commands: str, options: list[str]) -> IgnoreList:
    """Choose the options that have `ignores`, since those at the top replace a `--config`'s."""
    if isinstance(_settings(repo, "package.json").get("markdownlint-cli2"), dict):
        options = [*options, "package.json"]
    named = re.findall(r"[\w./-]+", " ".join(re.findall(r".*markdownlint.*", commands)))
    with_list = (p for p in (*options, *named) if re.search(r"\bignores\W*[:=]", _read(repo, p)))
    path = (*with_list, *options, ".markdownlint-cli2.yaml")[0]
    keys = ("markdownlint-cli2", "ignores") if path == "package.json" else ("ignores",)
    return IgnoreList("markdownlint-cli2", path, _MARKDOWN, keys)


def layout(repo: Repo, path: str, lists: Iterable[IgnoreList] = ()) -> edits.Layout:
    """Read how a JSON file is to be laid out: by the tool that it configures, or else the first."""
    tools = [each for each in lists or _lists(repo) if each.styles]
    if not tools:
        return edits.Layout()
    tool = min(tools, key=lambda each: each.path != path)
    stated: Json = {}
    for data in (_settings(repo, style) for style in tool.styles):
        for section in (mapping(data.get("json")), mapping(data.get("prettier")), data):
            stated = section | mapping(section.get("formatter")) | stated
    stated = _DEFAULTS[tool.tool] | {_ALIASES.get(k, k): v for k, v in stated.items()}
    columns, depth = (
        value if type(value := stated.get(name)) is int and 0 < value < 1000 else default
        for name, default in (("lineWidth", 80), ("indentWidth", 2))
    )
    return edits.Layout(
        columns=0 if stated.get("expand") == "always" or path == "package.json" else columns,
        indent="\t" if stated.get("useTabs") in (True, "true", "tab") else " " * depth,
        tab_columns=depth,
        last_comma=path.endswith(".jsonc")
        and stated.get("trailingCommas", "none") not in _NO_COMMA,
    )


def _missing(each: IgnoreList, text: str, wanted: list[str]) -> list[str]:
    """Pick the entries that the list has neither as they are nor by a folder."""
    if each.is_json:
        listed = _json_list(each, edits.read_json(text))
    elif each.keys:
        listed = re.findall(r"[\w./*-]+", text)
    else:
        listed = list(map(str.strip, text.splitlines()))

    def bare(entry: str) -> str:
        return re.sub(r"^!*(?:\.?/|\*\*/)?|(?:/\**)*$", "", entry) + "/"

    ignored = {bare(entry) for entry in listed if entry.startswith("!") == bool(each.prefix)}
    excepted = set(map(bare, listed)) - ignored
    whole = tuple(f for f in ignored if not any(other.startswith(f) for other in excepted))
    return [new for new in wanted if bare(new) not in ignored and not bare(new).startswith(whole)]


def _with_entries(
    each: IgnoreList, text: str, missing: list[str], known: list[str], style: edits.Layout
) -> str:
    if each.is_json:
        data = edits.read_json(text)
        listed = _json_list(each, data) or (["**"] if each.prefix else [])
        return edits.edit_json(text, _with_list(mapping(data), each.keys, listed + missing), style)
    theirs = edits.without_blocks(text)
    entries = _missing(each, theirs, [e for e in known if e in missing or e in text])
    if not each.keys:
        return edits.with_block(theirs, entries)
    if each.path.endswith((".yaml", ".yml")):
        return _with_yaml_entries(theirs, entries)
    return _with_script_entries(theirs, entries)


def _without_entries(each: IgnoreList, text: str, known: list[str], style: edits.Layout) -> str:
    if not each.is_json:
        return edits.without_blocks(text)
    data = edits.read_json(text)
    listed = _json_list(each, data)
    # Ours follow the store's. The same entry above it is the team's own.
    first = next((at for at, entry in enumerate(listed) if STORE in entry), len(listed))
    rest = listed[:first] + [entry for entry in listed[first:] if entry not in known]
    if rest == listed:
        return text
    data = _with_list(mapping(data), each.keys, [] if each.prefix and rest == ["**"] else rest)
    return edits.what_remains(text, data, style)


def _json_list(each: IgnoreList, data: Any) -> list[str]:
    if not isinstance(data, dict):
        raise MalformedError("is not a settings object")
    for key in each.keys[:-1]:
        data = typed_field(data, key, dict, optional=True) or {}
    listed = typed_field(data, each.keys[-1], list, optional=True) or []
    if each.keys == ("overrides",):
        listed = mapping(next(filter(_is_our_override, listed), None)).get("includes")
    return strings(listed)


def _with_list(data: Json, keys: tuple[str, ...], entries: list[str]) -> Json:
    """Put the list in its place. An empty one goes, with whatever that leaves empty."""
    key = keys[0]
    value: object = entries
    if key == "overrides":
        theirs = [override for override in items(data.get(key)) if not _is_our_override(override)]
        value = theirs + ([{"includes": entries, **_BIOME_OFF}] if entries else [])
    elif keys[1:]:
        value = _with_list(mapping(data.get(key)), keys[1:], entries)
    return {name: each for name, each in (data | {key: value}).items() if name != key or each}


def _is_our_override(override: object) -> bool:
    return strings(mapping(override).get("includes"))[:1] == [f"{STORE}/**"]


def _with_yaml_entries(text: str, entries: list[str]) -> str:
    indent, newline = edits.indent_of(text), edits.newline_of(text)
    lines = [f"- {_quoted(entry, text)}" for entry in entries]
    if flow := re.search(r"(?m)^ignores:\s*\[([^]#{]*)\]", text):
        theirs = (f"{newline}{indent}- {e.strip()}" for e in flow[1].split(",") if e.strip())
        text = f"{text[: flow.start()]}ignores:{''.join(theirs)}{text[flow.end() :]}"
    if key := re.search(r"(?m)^ignores:(?:\s*#.*)*\s*?^( *)-", text):
        return edits.with_block(text, lines, text.count("\n", 0, key.start()) + 1, key[1])
    if re.search(r"(?m)^\W*ignores\b|\A\s*\{", text):
        raise MalformedError("is laid out in a way that we cannot add to")
    return edits.with_block(text, ["ignores:", *(indent + line for line in lines)])


def _with_script_entries(text: str, entries: list[str]) -> str:
    """Add to JavaScript. Formatters keep a list on many lines while it has a comment."""
    indent, newline = edits.indent_of(text), edits.newline_of(text)
    lines = [f"{_quoted(entry, text)}," for entry in entries]
    in_one_line = r"""(?m)^([ \t]*)ignores: \[((?:(?:"[^"\n]*"|'[^'\n]*'),? ?)*)\]"""
    if short := re.search(in_one_line, text):
        theirs = [f"{indent}{e}," for e in re.findall(r""""[^"]*"|'[^']*'""", short[2])]
        unfolded = (newline + short[1]).join([f"{short[1]}ignores: [", *theirs, "]"])
        text = text[: short.start()] + unfolded + text[short.end() :]
    key = re.search(r"(?m)^([ \t]*)\W?ignores\W?: \[\r?$", text)
    if not key and "ignores" not in text:
        key = re.search(r"(?m)^()(?:module\.exports =|export default|const \w+ =) \{\r?$", text)
        lines = ["ignores: [", *(indent + line for line in ("// its own files", *lines)), "],"]
    if not key:
        raise MalformedError("is laid out in a way that we cannot add to")
    below = text.count("\n", 0, key.start()) + 1
    return edits.with_block(text, lines, below, key[1] + indent, "//")


def _quoted(entry: str, like: str) -> str:
    return f"'{entry}'" if like.count("'") > like.count('"') else json.dumps(entry)


def _settings(repo: Repo, path: str) -> Json:
    """Read a config. From one that is not JSON, take the first word that each name is given."""
    text = _read(repo, path)
    try:
        return mapping(edits.read_json(text))
    except MalformedError:
        pairs = re.findall(r"""(?a)\b(\w+)["' ]*[:=][ "']*(\w{1,9})\b""", text)
        return {name: int(word) if word.isdigit() else word for name, word in reversed(pairs)}


def _found(repo: Repo, patterns: str) -> list[str]:
    paths = (sorted(glob(p, root_dir=repo.root, include_hidden=True)) for p in patterns.split())
    return [path.replace(os.sep, "/") for found in paths for path in found]


def _is_inside(repo: Repo, path: str) -> bool:
    leads_out = os.path.isabs(path) or {"..", ".git"} & {*path.lower().split("/")}
    return not (leads_out or places.first_link(repo.root, path))


def _read(repo: Repo, path: str) -> str:
    return steps.read(repo.path(path)) if _is_inside(repo, path) else ""
