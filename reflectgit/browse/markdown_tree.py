"""Markdown as a tree of plain data, from which the page builds elements. No HTML is ever parsed.

A node is a string, or a list of a tag, its attributes and its children.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import markdown_it
from markdown_it.token import Token

from reflectgit.git.repo import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.store import cache, places

Node = str | list[Any]

_DEEPEST = 30
_PARSER = markdown_it.MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_ADDRESS = re.compile(r"""(https?://[^\s<>]*[^\s<>.,;:!?'")\]])""")


def tree(text: str) -> list[Node]:
    root: list[Node] = []
    open_nodes: list[list[Any]] = [root]
    in_link = False
    for token in _flat(_PARSER.parse(text)):
        parent = open_nodes[-1]
        in_link = token.nesting == 1 if token.tag == "a" else in_link
        if token.nesting == -1:
            open_nodes.pop()
        elif token.nesting == 0:
            parent += _leaves(token, in_link)
        elif token.hidden or len(open_nodes) > _DEEPEST:
            open_nodes.append(parent)
        else:
            open_nodes.append([token.tag, _attributes(token)])
            parent.append(open_nodes[-1])
    return root


def of_lessons(repo: Repo, entries: Iterable[Entry]) -> dict[str, list[Node]]:
    """Parse the bodies, by blob. This is the slowest part of a large page, so it is cached."""
    file = places.local(repo, "index", f"prose-{markdown_it.__version__}")
    known: dict[str, list[Node]] = cache.load(file) or {}
    trees = {e.blob: known[e.blob] if e.blob in known else tree(e.lesson.body) for e in entries}
    if trees.keys() != known.keys():
        cache.save(file, trees)
    return trees


def _flat(tokens: Iterable[Token]) -> Iterator[Token]:
    for token in tokens:
        if token.type == "inline":
            yield from token.children or ()
        else:
            yield token


def _attributes(token: Token) -> dict[str, object]:
    kept: dict[str, object] = {k: v for k, v in token.attrs.items() if k in ("href", "start")}
    if style := token.attrs.get("style"):
        kept["class"] = str(style).removeprefix("text-align:")
    return kept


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
