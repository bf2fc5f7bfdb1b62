"""Markdown as a tree of plain data, from which the page builds elements. No HTML is ever parsed.

A node is a string, or a list of a tag, its attributes and its children. Many lessons were written
as plain text, and to drop a mark would change them. So every mark is shown, but for the backticks
of code, the brackets of a link and the rules of a table, which are drawn.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import markdown_it
from markdown_it.rules_block import StateBlock, list_block
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from reflectgit.base.text import squeezed
from reflectgit.git import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.store import cache

Node = str | list[Any]

_CACHE = f"trees-{markdown_it.__version__}"
_PLAIN_SOURCE = re.compile(r"\.jsonl?(?::\d+)?$|^commit ")
_ADDRESS = re.compile(r"""(https?://[^\s<>]*[^\s<>.,;:!?'")\]])""")
_BOLD = re.compile(r"(?<![^\s(])\*\*(?=[\w`])(?:[^*`]|`[^`]*`)++(?<![\s/])\*\*(?![^\s).,:;!?])")
_NO_ITEM = re.compile(r"[-*+]\s+[-*+]\s|\*\s+[\d*]")  # as in a line of a crontab
_DRAWN = re.compile(r"(?m)^(?=.*\|)[ \t|:-]+$|[`|]")
_PIPE = "\ufdd0"  # no character, so it can stand for a pipe that ends no cell
_WRAPPED_CHARS = 60  # a shorter line was ended on purpose


def _keep_backslash(state: StateInline, silent: bool) -> bool:
    """Let a backslash keep the next mark from being markup, and show both."""
    if state.src[state.pos] != "\\":
        return False
    pair = state.src[state.pos : min(state.pos + 2, state.posMax)].rstrip("\n")
    if not silent:
        state.pending += pair
    state.pos += len(pair)
    return True


def _bold(state: StateInline, silent: bool) -> bool:
    """Take `**` around whole words for emphasis, and no other mark."""
    if silent or not (found := _BOLD.match(state.src, state.pos, state.posMax)):
        return False
    end, state.pos, state.posMax = state.posMax, found.start() + 2, found.end() - 2
    state.push("mark", "", 0).content = "**"
    state.push("strong_open", "strong", 1)
    state.md.inline.tokenize(state)
    state.push("strong_close", "strong", -1)
    state.push("mark", "", 0).content = "**"
    state.pos, state.posMax = found.end(), end
    return True


def _list(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    is_item = not _NO_ITEM.match(state.src, state.bMarks[line] + state.tShift[line])
    return is_item and list_block(state, line, end, silent)


class _Parser(markdown_it.MarkdownIt):
    def __init__(self, *, blocks: bool) -> None:
        super().__init__("commonmark", {"html": False})
        self.enable("table").disable(["entity", "reference", "autolink"])
        self.disable(["lheading", "blockquote", "hr"])
        self.inline.ruler.at("escape", _keep_backslash)
        self.inline.ruler.at("emphasis", _bold)
        self.block.ruler.at("list", _list, {"alt": ["paragraph"]})
        if not blocks:
            self.disable(["heading", "list", "table"])

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url

    def validateLink(self, url: str) -> bool:  # noqa: N802
        """Take only addresses and Markdown files for links: `handlers[name](event)` is none."""
        return bool(re.match(r"(?i)https?://|mailto:|[^:]+\.md(?:#|$)", url))


_MARKDOWN, _PLAIN = _Parser(blocks=True), _Parser(blocks=False)


def tree(text: str, *, plain: bool = False) -> list[Node]:
    """Parse a text. A block of which Markdown would hide anything is shown as typed.

    In a `plain` text, such as a commit message, no line is a heading, an item or a row.
    """
    text = re.sub(r"\r\n?", "\n", text)
    masked = re.sub(r"(?<!`)(`++).+?\1|\\\|", lambda code: code[0].replace("|", _PIPE), text)
    tokens = (_PLAIN if plain else _MARKDOWN).parse(masked)
    starts = [(at, t.map[0]) for at, t in enumerate(tokens) if t.level == 0 and t.map]
    lines, nodes = text.split("\n"), list[Node]()
    for (first, top), (end, bottom) in pairwise([*starts, (len(tokens), len(lines))]):
        block, typed = _block(tokens[first:end], plain), "\n".join(lines[top:bottom]).rstrip()
        is_lossy = Counter(squeezed(_DRAWN.sub("", typed))) - Counter(_text_of(block))
        nodes.append(["pre", {}, ["code", {}, typed]] if is_lossy else block)
    return nodes


def _text_of(node: Node) -> str:
    if isinstance(node, str):
        return node
    link = f"![]({node[1]['href']})" if node[0] == "a" else ""
    return link + "".join(map(_text_of, node[2:]))


def _block(tokens: Sequence[Token], plain: bool) -> Node:
    open_nodes: list[list[Any]] = [[]]
    in_link, marker = False, ""
    for token in _flat(tokens, plain):
        parent = open_nodes[-1]
        in_link = token.nesting == 1 if token.tag == "a" else in_link
        if token.type in ("list_item_open", "heading_open"):
            marker += f"{token.info}{token.markup} "
        elif marker and token.type != "paragraph_open":
            parent.append(["span", {"class": "mark bullet"}, marker])
            marker = ""
        if token.nesting == -1:
            open_nodes.pop()
        elif token.nesting == 0:
            parent += _leaves(token, in_link)
        elif token.hidden:
            open_nodes.append(parent)
        else:
            open_nodes.append([token.tag, _attributes(token)])
            parent.append(open_nodes[-1])
    return open_nodes[0][0] if len(open_nodes[0]) == 1 else ["div", {}, *open_nodes[0]]


def _flat(tokens: Iterable[Token], plain: bool) -> Iterator[Token]:
    """Yield the tokens within too. Only a line that looks like wrapped prose runs on."""
    for token in tokens:
        pairs = pairwise(token.content.split("\n"))
        for each in token.children if token.type == "inline" and token.children else [token]:
            if each.type in ("softbreak", "hardbreak"):
                line, following = next(pairs, ("", ""))
                runs_on = len(line) > _WRAPPED_CHARS and following.lstrip()[:1].isalpha()
                if runs_on and not plain and each.type == "softbreak":
                    each = Token("text", "", 0, content=" ")
            yield each


def _leaves(token: Token, in_link: bool) -> list[Node]:
    text = token.content.replace(_PIPE, "|")
    match token.type:
        case "softbreak" | "hardbreak":
            return [["br", {}]]
        case "mark":
            return [["span", {"class": "mark"}, text]]
        case "code_inline":
            return [["code", {}, text]]
        case "fence" | "code_block":
            info = ["div", {"class": "mark"}, token.info.replace(_PIPE, "|").strip()]
            return [["pre", {}, info, ["code", {}, text.rstrip("\n")]]]
        case "image":  # fetching it would tell its host who reads the lesson
            label = f"Image: {text}" if text else "Image"
            return [label if in_link else ["a", {"href": token.attrs["src"]}, label]]
    parts = [text] if in_link else _ADDRESS.split(text)
    return [["a", {"href": part}, part] if n % 2 else part for n, part in enumerate(parts) if part]


def _attributes(token: Token) -> dict[str, object]:
    if style := token.attrs.get("style"):
        return {"class": str(style).removeprefix("text-align:")}
    return {"href": token.attrs["href"]} if token.tag == "a" else {}


def of_lessons(repo: Repo, entries: Iterable[Entry]) -> dict[str, list[Node]]:
    """Parse the bodies, by blob. This is the slowest part of a large page, so it is cached."""
    known: dict[str, list[Node]] = cache.load(repo, "prose", _CACHE) or {}
    trees = {}
    for entry in entries:
        is_plain = bool(_PLAIN_SOURCE.search(entry.lesson.source))
        trees[entry.blob] = known.get(entry.blob) or tree(entry.lesson.body, plain=is_plain)
    if trees.keys() != known.keys():
        cache.save(repo, "prose", trees, _CACHE)
    return trees
