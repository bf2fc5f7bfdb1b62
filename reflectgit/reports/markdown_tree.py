"""Markdown as a tree of plain data, from which the page builds elements. No HTML is ever parsed.

A node is a string, or a list of a tag, its attributes and its children. Many lessons were written
as plain text, so a mark that could be part of a name, a path or a pattern is shown as typed.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import markdown_it
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.store import cache

Node = str | list[Any]

_DEEPEST = 30
_CACHE = f"bodies-{markdown_it.__version__}"
_PLAIN_SOURCE = re.compile(r"\.jsonl?(?::\d+)?$|^commit ")
_ADDRESS = re.compile(r"""(https?://[^\s<>]*[^\s<>.,;:!?'")\]])""")


def _keep_backslash(state: StateInline, silent: bool) -> bool:
    """Let a backslash keep the next mark from being markup, and show both."""
    if state.src[state.pos] != "\\":
        return False
    pair = state.src[state.pos : min(state.pos + 2, state.posMax)].rstrip("\n")
    if not silent:
        state.pending += pair
    state.pos += len(pair)
    return True


class _Parser(markdown_it.MarkdownIt):
    def __init__(self, *, blocks: bool) -> None:
        super().__init__("commonmark", {"html": False})
        self.enable(["table", "strikethrough"]).disable(["entity", "reference"])
        self.inline.ruler.at("escape", _keep_backslash)
        if not blocks:
            self.disable(["heading", "lheading", "blockquote", "hr", "list", "table"])

    def validateLink(self, url: str) -> bool:  # noqa: N802
        """Take only addresses and Markdown files for links: `handlers[name](event)` is none."""
        return bool(re.match(r"(?i)https?://|mailto:|[^:]+\.md(?:#|$)", url))


_MARKDOWN, _PLAIN = _Parser(blocks=True), _Parser(blocks=False)


def tree(text: str, *, plain: bool = False) -> list[Node]:
    """Parse a text. In a `plain` one, such as a commit message, each line stays as it starts."""
    root: list[Node] = []
    open_nodes: list[list[Any]] = [root]
    in_link = False
    for token in _flat((_PLAIN if plain else _MARKDOWN).parse(text)):
        parent = open_nodes[-1]
        in_link = token.nesting == 1 if token.tag == "a" else in_link
        if token.nesting == -1:
            open_nodes.pop()
        elif plain and token.type == "softbreak":
            parent.append(["br", {}])
        elif token.nesting == 0:
            parent += _leaves(token, in_link)
        elif token.hidden or len(open_nodes) > _DEEPEST:
            open_nodes.append(parent)
        else:
            open_nodes.append([token.tag, _attributes(token)])
            parent.append(open_nodes[-1])
    return root


def _flat(tokens: Iterable[Token]) -> Iterator[Token]:
    for token in tokens:
        if token.type == "inline":
            yield from _with_doubtful_marks(token.children or [])
        else:
            yield token


def _with_doubtful_marks(tokens: list[Token]) -> list[Token]:
    """Turn emphasis back into its marks, unless it is set around whole words."""
    result, opened = list(tokens), []
    for end, token in enumerate(tokens):
        is_mark = token.tag in ("em", "strong", "s")
        if is_mark and token.nesting == 1:
            opened.append(end)
        elif is_mark and not _is_emphasis(tokens, start := opened.pop(), end):
            result[start] = result[end] = Token("text", "", 0, content=token.markup)
    return result


def _is_emphasis(tokens: list[Token], start: int, end: int) -> bool:
    def typed(part: list[Token]) -> str:
        return "".join(each.content or (each.markup if each.nesting else "") for each in part)

    before, after = typed(tokens[max(start - 1, 0) : start]), typed(tokens[end + 1 : end + 2])
    if re.search(r"[^\s(\"']$", before[-1:]) or re.match(r"[^\s).,:;!?\"']|\.\w", after):
        return False
    inside = typed(tokens[start + 1 : end])
    if "_" in tokens[start].markup:  # as in `__init__ and __new__`
        return bool(re.fullmatch(r"[^\W_][^_]* [^_]*", inside))
    is_pattern = inside.startswith(("/", ".")) or inside.endswith("/")
    return not is_pattern and (len(tokens[start].markup) == 2 or " " in inside)


def _leaves(token: Token, in_link: bool) -> list[Node]:
    match token.type:
        case "softbreak":
            return [" "]
        case "hardbreak" | "hr":
            return [[token.tag, {}]]
        case "code_inline":
            return [["code", {}, token.content]]
        case "fence" | "code_block":
            return [["pre", {}, ["code", {}, token.content.rstrip("\n")]]]
        case "image":  # fetching it would tell its host who reads the lesson
            label = f"Image: {token.content}" if token.content else "Image"
            return [label if in_link else ["a", {"href": token.attrs["src"]}, label]]
    parts = [token.content] if in_link else _ADDRESS.split(token.content)
    return [["a", {"href": part}, part] if n % 2 else part for n, part in enumerate(parts) if part]


def _attributes(token: Token) -> dict[str, object]:
    kept: dict[str, object] = {k: v for k, v in token.attrs.items() if k in ("href", "start")}
    if style := token.attrs.get("style"):
        kept["class"] = str(style).removeprefix("text-align:")
    return kept


def of_lessons(repo: Repo, entries: Iterable[Entry]) -> dict[str, list[Node]]:
    """Parse the bodies, by blob. This is the slowest part of a large page, so it is cached."""
    known: dict[str, list[Node]] = cache.load(repo, "prose", _CACHE) or {}
    trees = {e.blob: known[e.blob] if e.blob in known else _of_lesson(e) for e in entries}
    if trees.keys() != known.keys():
        cache.save(repo, "prose", trees, _CACHE)
    return trees


def _of_lesson(entry: Entry) -> list[Node]:
    return tree(entry.lesson.body, plain=bool(_PLAIN_SOURCE.search(entry.lesson.source)))
