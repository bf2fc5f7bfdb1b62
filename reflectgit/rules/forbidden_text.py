"""Find what `forbid` rules forbid among the lines that a change adds."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from reflectgit.base.json_text import items, mapping
from reflectgit.base.text import clip, jaccard, squeezed
from reflectgit.git.repo import Repo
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

# The first and last line of each `ast:` pattern's matches.
_Spans = dict[str, list[tuple[int, int]]]


class FileVersion(NamedTuple):
    """One version of a file, with the guards that watch it."""

    path: str
    text: str
    guards: Sequence[Guard]
    only_lines: Collection[int] | None = None  # by number, where not all of them count


def added_by_edit(
    repo: Repo, guards: list[Guard], path: str, before: str, after: str
) -> list[Violation]:
    """Find the hits that an edit adds. One that it only moves or retouches was there already."""
    scope = Scope(repo)
    guards = [guard for guard in guards if scope.covers(guard, path)]
    old, new = hits(repo, scope, [FileVersion(path, text, guards) for text in (before, after)])
    unmatched = Counter(map(_identity, old))
    fresh = []
    for hit in new:
        unmatched[_identity(hit)] -= 1
        if unmatched[_identity(hit)] < 0:
            fresh.append(hit)
    gone = [hit for hit in old if unmatched[_identity(hit)] > 0]
    return [hit for hit in fresh if not _take_earlier_form(hit, gone)]


def added_to_notebook(
    repo: Repo,
    guards: list[Guard],
    path: str,
    before: str,
    after: str,
    edit: Mapping[str, str] = {},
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
    pairs = zip(versions, _syntax_matches(repo, versions), strict=True)
    return [list(_hits_in(scope, version, in_syntax)) for version, in_syntax in pairs]


def waived_ids(text: str) -> list[str]:
    """List the ids, in lower case, that `reflect-allow:` comments name."""
    if "reflect-allow" not in text.lower():
        return []
    return [id_.strip().lower() for ids in re.findall(_WAIVER, text) for id_ in ids.split(",")]


def waives(ids: Sequence[str], guard: Guard) -> bool:
    key = guard.lesson.id.lower()
    return any(
        id_ == key or (len(id_) >= _SHORTEST_WAIVED_ID and key.startswith(id_)) for id_ in ids
    )


def _hits_in(scope: Scope, version: FileVersion, in_syntax: _Spans) -> Iterator[Violation]:
    path, lines = version.path, version.text.split("\n")
    wanted = range(1, len(lines) + 1) if version.only_lines is None else version.only_lines
    for guard in version.guards:
        numbers: dict[int, Rule] = {}
        for rule in guard.rules("forbid"):
            if _is_only_mentioned(guard, rule, path):
                continue
            for number in _matching_lines(rule.pattern, lines, in_syntax, wanted):
                if len(numbers) == _MOST_HITS:
                    break
                numbers.setdefault(number, rule)
        passages = scope.lines(guard, path, version.text) if numbers else None
        for number, rule in sorted(numbers.items()):
            if passages is None or any(first <= number <= last for first, last in passages):
                waived = waives(waived_ids("\n".join(lines[max(number - 2, 0) : number])), guard)
                yield Violation(guard, rule, _shown(lines[number - 1]), path, number, waived)


def _is_only_mentioned(guard: Guard, rule: Rule, path: str) -> bool:
    """Whether a file would name the text without using it, as the one that states the rule does."""
    if any(anchor.path.endswith(_PROSE) or anchor.path == path for anchor in guard.anchors):
        return False
    if re.search(_INSTRUCTIONS, path):
        return True
    form, text = text_pattern.parse(rule.pattern)
    is_code = not re.fullmatch(_ORDINARY_WORDS, text) or bool(re.search(r"\b[a-z]+[A-Z]", text))
    return form == "word" and is_code and not guard.anchors and path.lower().endswith(_PROSE)


def _matching_lines(
    pattern: str, lines: list[str], in_syntax: _Spans, wanted: Collection[int]
) -> Iterator[int]:
    form, text = text_pattern.parse(pattern)
    clues = text_pattern.clues(pattern)
    if form == "ast":
        # A match of several lines is on the one that has the pattern's own name, as in `$A.unwrap()`.
        for first, last in in_syntax.get(text, ()):
            named = [n for n in range(first, last + 1) if clues[0] in lines[n - 1].lower()]
            number = (named or [first])[-1 if text.startswith("$") else 0]
            if number in wanted:
                yield number
        return
    for number in wanted:
        line = lines[number - 1] if number <= len(lines) else ""
        if any(clue in line.lower() for clue in clues) and text_pattern.line_test(pattern)(line):
            yield number


def _syntax_matches(repo: Repo, versions: Sequence[FileVersion]) -> list[_Spans]:
    wanted = list(map(_syntax_patterns, versions))
    if any(wanted):
        from reflectgit.lesson.syntax_pattern import find

        with contained(repo, "rules"):  # the other rules still hold
            return [
                {pattern: find(version.path, version.text, pattern) for pattern in patterns}
                for version, patterns in zip(versions, wanted, strict=True)
            ]
    return [{} for _ in versions]


def _syntax_patterns(version: FileVersion) -> list[str]:
    patterns = dict.fromkeys(pattern for guard in version.guards for pattern in guard.lesson.forbid)
    of_code = (each for each in patterns if text_pattern.parse(each).form == "ast")
    clued = (each for each in of_code if text_pattern.clues(each)[0] in version.text.lower())
    return [text_pattern.parse(each).text for each in clued]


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
