"""Find what `forbid` rules forbid among the lines that a change adds."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from reflectgit.base import clip
from reflectgit.base.json_text import items, mapping
from reflectgit.base.text import jaccard, squeezed
from reflectgit.git import Repo
from reflectgit.lesson import text_pattern
from reflectgit.lesson.model import Rule
from reflectgit.rules.model import Guard, Scope, Violation
from reflectgit.store.hook_runtime import contained

_SHOWN_CHARS = 200
_MOST_HITS = 1_000
_SAME_LINE = 0.5  # the share of its words that an edited line keeps
_WAIVER = r"(?i)reflect-allow:\s*([\w:-]+(?:\s*,\s*[\w:-]+)*)"
_SHORTEST_WAIVED_ID = 4
_PROSE = (".md", ".mdx", ".mdc", ".markdown", ".rst", ".adoc")
_INSTRUCTIONS = (
    r"(?:^|/)(?:(?:AGENTS|CLAUDE|GEMINI|MEMORY)(?:\.\w+)?\.md|\.cursorrules|[^/]*[.-]instructions\.md"
    r"|\.(?:agents|claude|cursor)/.*\.mdc?)$"
)
_ORDINARY_WORDS = r"[^\W_]+(?:[ '-][^\W_]+)*"


class FileVersion(NamedTuple):
    """One version of a file, with the guards that watch it."""

    path: str
    guards: Sequence[Guard]
    text: str
    # Where not all of its lines count: those that do, each with its number in the whole file.
    numbers: Mapping[int, int] | None = None


def added_by_edit(
    repo: Repo, guards: list[Guard], path: str, before: str, after: str
) -> list[Violation]:
    """Find the hits that an edit adds. One that it only moves or retouches was there already."""
    scope = Scope(repo)
    guards = [guard for guard in guards if scope.covers(guard, path)]
    old, new = hits(repo, scope, [FileVersion(path, guards, text) for text in (before, after)])
    unmatched = Counter(map(_identity, old))
    fresh = []
    for hit in new:
        unmatched[_identity(hit)] -= 1
        if unmatched[_identity(hit)] < 0:
            fresh.append(hit)
    gone = [hit for hit in old if unmatched[_identity(hit)] > 0]
    return [hit for hit in fresh if not _take_earlier_form(hit, gone)]


def added_to_notebook(
    repo: Repo, guards: list[Guard], path: str, before: str, after: str, edit: Mapping[str, str]
) -> list[Violation]:
    """Find the hits that are new in a notebook's code. `edit` has the arguments of a cell's edit."""
    old, new = _code_cells(before), _code_cells(after)
    if "new_source" in edit:
        replaced = edit.get("cell_id", "") if edit.get("edit_mode", "replace") == "replace" else ""
        is_code = edit.get("cell_type", "code") == "code"
        found = added_by_edit(repo, guards, path, old.get(replaced, ""), edit["new_source"])
        return [hit for hit in found if is_code or not hit.rule.pattern.startswith("ast:")]
    found = added_by_edit(repo, guards, path, "\n".join(old.values()), "\n".join(new.values()))
    spelt = (json.dumps(hit.text, ensure_ascii=False)[1:-1] for hit in found)
    lines = (after.count("\n", 0, max(after.find(text), 0)) + 1 for text in spelt)
    return [hit._replace(line=line) for hit, line in zip(found, lines, strict=True)]


def _code_cells(notebook: str) -> dict[str, str]:
    """Map the id of each code cell to its source. What is no notebook has none."""
    try:
        cells = items(mapping(json.JSONDecoder().raw_decode(notebook.lstrip())[0]).get("cells"))
        return {
            str(cell.get("id", f"cell-{index}")): "".join(cell.get("source", ""))
            for index, cell in enumerate(cells)
            if cell.get("cell_type") == "code"
        }
    except (ValueError, TypeError, RecursionError):
        return {}


def hits(repo: Repo, scope: Scope, versions: Sequence[FileVersion]) -> list[list[Violation]]:
    """Find each version's hits. Those that a comment waives are among them, marked."""
    with contained(repo, "rules"):  # if ast-grep fails, the other rules still hold
        return [list(_hits_in(scope, version, with_syntax=True)) for version in versions]
    return [list(_hits_in(scope, version, with_syntax=False)) for version in versions]


def waived_ids(text: str) -> list[str]:
    """List the ids, in lower case, that `reflect-allow:` comments name."""
    if "reflect-allow" not in text.lower():
        return []
    return [id_.strip().lower() for ids in re.findall(_WAIVER, text) for id_ in ids.split(",")]


def waives(ids: Sequence[str], guard: Guard) -> bool:
    key = guard.lesson.id.lower()
    prefixes = (id_ for id_ in ids if len(id_) >= _SHORTEST_WAIVED_ID)
    return key in ids or key.startswith(tuple(prefixes))


def _hits_in(scope: Scope, version: FileVersion, *, with_syntax: bool) -> Iterator[Violation]:
    path, lines = version.path, version.text.split("\n")
    for guard in version.guards:
        found: dict[int, Rule] = {}
        for rule in guard.rules("forbid"):
            if _is_only_mentioned(guard, rule, path):
                continue
            for number in _matching_lines(rule.pattern, version, lines, with_syntax):
                if len(found) == _MOST_HITS:
                    break
                found.setdefault(number, rule)
        passages = scope.lines(guard, path, version.text) if found else None
        for number, rule in sorted(found.items()):
            if passages is None or any(first <= number <= last for first, last in passages):
                waived = waives(waived_ids("\n".join(lines[max(number - 2, 0) : number])), guard)
                in_file = version.numbers[number] if version.numbers else number
                yield Violation(guard, rule, _shown(lines[number - 1]), path, in_file, waived)


def _is_only_mentioned(guard: Guard, rule: Rule, path: str) -> bool:
    """Whether a file would name the text without using it, as the one that states the rule does."""
    if any(anchor.path.endswith(_PROSE) or anchor.path == path for anchor in guard.lesson.anchors):
        return False
    if re.search(_INSTRUCTIONS, path):
        return True
    form, text = text_pattern.parse(rule.pattern)
    is_code = not re.fullmatch(_ORDINARY_WORDS, text) or bool(re.search(r"\b[a-z]+[A-Z]", text))
    return form == "word" and is_code and not guard.lesson.anchors and path.lower().endswith(_PROSE)


def _matching_lines(
    pattern: str, version: FileVersion, lines: list[str], with_syntax: bool
) -> Iterator[int]:
    (form, text), clues = text_pattern.parse(pattern), text_pattern.clues(pattern)
    wanted = range(1, len(lines) + 1) if version.numbers is None else version.numbers
    if form != "ast":
        for number in wanted:
            line = lines[number - 1] if number <= len(lines) else ""
            if any(c in line.lower() for c in clues) and text_pattern.line_test(pattern)(line):
                yield number
    elif with_syntax and clues[0] in version.text.lower():
        from reflectgit.lesson.syntax_pattern import find

        # A match of several lines is on the one that has the pattern's own name, as in `$A.unwrap()`.
        for first, last in find(version.path, version.text, text):
            named = [n for n in range(first, last + 1) if clues[0] in lines[n - 1].lower()]
            if (number := (named or [first])[-1 if text.startswith("$") else 0]) in wanted:
                yield number


def _identity(hit: Violation) -> tuple[object, ...]:
    return hit.id, hit.rule, squeezed(hit.text), hit.waived


def _take_earlier_form(hit: Violation, gone: list[Violation]) -> bool:
    """Whether a hit is one that the edit took away, reworded. Each of those can be taken once."""
    words = set(re.findall(r"\w+|\S", hit.text))
    for old in gone:
        is_alike = jaccard(words, set(re.findall(r"\w+|\S", old.text))) >= _SAME_LINE
        if is_alike and (old.id, old.rule, old.waived) == (hit.id, hit.rule, hit.waived):
            gone.remove(old)
            return True
    return False


def _shown(line: str) -> str:
    from reflectgit.safety.credentials import without_credentials

    return clip(without_credentials(line.strip()[: 20 * _SHOWN_CHARS]), _SHOWN_CHARS)
