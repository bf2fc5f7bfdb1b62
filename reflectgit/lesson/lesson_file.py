"""Read a lesson from Markdown and write it back, and point out likely mistakes in one."""

import os
import posixpath
import re
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from reflectgit.base import MalformedError, MalformedFileError, Problem, clip, dates, limits, values
from reflectgit.base.text import without_fences
from reflectgit.base.values import key_name, shown, split_list
from reflectgit.lesson import model, rule_syntax
from reflectgit.lesson.model import RULE_KINDS, Anchor, Entity, Lesson, Relation, field_name
from reflectgit.safety import credentials, policy
from reflectgit.store import markdown
from reflectgit.store.front_matter import Fields
from reflectgit.store.markdown import Document

_OTHER_NAMES = {"tags": "tag", "anchors": "anchor", "created": "date"}

_RELATION = (
    r"(?:(?P<source>.{1,200}?) )?(?P<type>causes|solves|requires|contradicts|supersedes|relates_to)"
    r" (?P<target>.+)"
)

# Names that people give a key, and that are not spelt like it.
_SYNONYMS = {
    **dict.fromkeys(("file", "files"), "anchors"),
    **dict.fromkeys(("exclude", "excludes", "exceptions"), "except"),
    "replaces": "supersedes",
    "until": "expires",
}
_READ_ELSEWHERE = ("scope", credentials.HARMLESS_KEY)
_LIKENESS = 0.8


def parse(text: str) -> tuple[Lesson, list[MalformedError]]:
    """Read a lesson, with an empty id if it states none, and the faults of the fields left out.

    Raises when it would be wrong to serve the lesson at all.
    """
    document = markdown.read(text)
    fields: dict[str, Any] = {}
    faults = []
    for key, name in keys_read(document.fields).items():
        if document.fields.get(key) in (None, ""):
            continue
        try:
            fields[field_name(name)] = _READERS[name](name, document.fields[key])
        except MalformedError as error:
            error.line = document.line(key)
            if name in ("id", "title", "status"):
                raise
            faults.append(error)
    fields["body"] = document.body
    if not fields.get("title"):
        fields["title"], fields["body"] = split_heading(document.body)
    lesson = Lesson(**{"id": "", **fields})
    for key, _, fault in rule_syntax.faults(lesson):
        faults.append(MalformedError(fault.message, fault.hint, document.line(key)))
    stated = [warning for warning in lesson.warnings if warning not in policy.WARNINGS]
    # A YAML escape can spell a character that the file's own text does not show.
    seen = policy.warnings_for("\n".join((lesson.text, lesson.id, *lesson.tags)), text)
    return lesson._replace(warnings=(*seen, *stated)), faults


def keys_read(fields: Fields) -> dict[str, str]:
    """Map each key that is read from this front matter to the field that it fills."""
    return {name if name in fields else _OTHER_NAMES.get(name, name): name for name in _READERS}


def rewrite(text: str, updates: Mapping[str, Any], body: str | None = None) -> str:
    """Set some fields, each in place of the key that held it, such as `tag` for `tags`."""
    read = keys_read(markdown.read(text).fields)
    replaced = {key: "" for key, name in read.items() if name in updates and key != name}
    return markdown.rewrite(text, {**replaced, **updates}, body)


def is_known(key: str) -> bool:
    return key in _READERS or key in _OTHER_NAMES.values()


def render(lesson: Lesson) -> str:
    return markdown.write(front_matter(lesson), lesson.body)


def front_matter(lesson: Lesson) -> dict[str, Any]:
    return {
        **lesson.stated(("id", "type", "title", "tags", "confidence")),
        "status": "" if lesson.status == "active" else lesson.status,
        **lesson.stated(("reason", "created", "supersedes", "source")),
        "passages": [anchor_fields(passage) for passage in lesson.passages],
        "anchors": [anchor_fields(anchor) for anchor in lesson.anchors],
        **lesson.stated(model.RULE_KEYS),
        "before": lesson.before[0] if len(lesson.before) == 1 else lesson.before,
        "always": lesson.always or None,
        "held": lesson.held or None,
        "entities": [{"name": n, "type": kind} if kind else n for n, kind in lesson.entities],
        "relations": [
            {key: value for key, value in relation._asdict().items() if value or key != "source"}
            for relation in lesson.relations
        ],
        "warnings": lesson.warnings,
    }


def changed_fields(before: Lesson, after: Lesson) -> dict[str, Any]:
    """List what a rewrite has to set to turn one's front matter into the other's."""
    old = front_matter(before)
    return {key: value for key, value in front_matter(after).items() if value != old[key]}


def split_heading(body: str) -> tuple[str, str]:
    """Split the text of a lesson that states no title into a title and the rest."""
    first, _, rest = body.partition("\n")
    unfenced = body.partition("```")[0]
    if heading := re.search(r"(?m)^ {0,3}#{1,6}[ \t]+(\S.*)", unfenced):
        title = re.sub(r" #+$", "", heading[1].rstrip())
        rest = rest if heading.start() == 0 else body
    else:
        title, rest = first.strip(), re.sub(r"\A(?:=+|-{3,})[ \t]*(?:\n|\Z)", "", rest)
    if not title:
        raise MalformedFileError("has no title", "Give it one, or delete it")
    if len(title) > limits.TITLE_CHARS:
        return clip(title, 120), body
    return title, markdown.tidy(rest)


def anchor_fields(anchor: Anchor) -> str | dict[str, str]:
    if anchor == Anchor(anchor.path) and not re.search(r"[:,#]", anchor.path):
        return anchor.path
    fields = {**anchor._asdict(), "lines": "{}-{}".format(*anchor.lines) if anchor.lines else ""}
    return {key: value for key, value in fields.items() if value}


def anchor_notes(text: str) -> dict[Anchor, dict[str, Any]]:
    """Map each of a lesson's anchors to the keys beside it that mean nothing to us."""
    fields = markdown.read(text).fields
    notes, ours = {}, (*Anchor._fields, "line")
    for item in _items(fields.get("anchors", fields.get("anchor"))):
        if isinstance(item, Fields):
            (anchor,) = _anchors("anchors", [item])
            notes[anchor] = {item.typed_keys[key]: item[key] for key in item if key not in ours}
    return notes


def read_tags(name: str, value: object) -> tuple[str, ...]:
    tags = (tag.removeprefix("#").lower() for tag in _texts(name, value, r"[,;]"))
    return tuple(dict.fromkeys(filter(None, tags)))


def parse_anchor(text: str) -> Anchor:
    """Read `path`, `dir/`, a glob, `path:10-24` or `path::symbol`. The path is left as typed."""
    text = text.strip()
    path, separator, symbol = text.partition("::")
    if separator:
        if not symbol.strip():
            raise MalformedError(f"anchor {shown(text)} names no symbol", "Write path::symbol")
        return Anchor(path.strip(), symbol=symbol.strip())
    if match := re.fullmatch(r"(.+?)(?::|#L)(\d+(?:\s*-\s*L?\d+)?)", text):
        return Anchor(match[1], lines=parse_lines(match[2]))
    return Anchor(text)


def parse_lines(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"L?([0-9]{1,9})(?:\s*[-,:]\s*L?([0-9]{1,9}))?", text.strip())
    if not match or not 0 < int(match[1]) <= int(match[2] or match[1]):
        raise MalformedError(f"{shown(text)} is not a range of lines", "Write it like 10-24")
    return int(match[1]), int(match[2] or match[1])


def tree_path(path: str) -> str:
    """Spell a path from the repository's root as git does, and refuse one that leads out."""
    slashed = path.strip().replace("\\", "/")
    normal = posixpath.normpath(slashed) if slashed else ""
    is_rooted = normal.startswith("/") or os.path.splitdrive(normal)[0]
    if not normal or is_rooted or ".." in normal.split("/") or "\0" in normal:
        hint = "Write it from the repository's root, like src/app.py"
        raise MalformedError(f"anchor {shown(path)} is not a path inside the repository", hint)
    return f"{normal}/" if slashed.endswith("/") else normal


def likely_mistakes(path: str, text: str, lesson: Lesson) -> list[Problem]:
    """Warn of what `text` may have meant otherwise than it was read, which was as `lesson`."""
    document = markdown.read(text)
    ambiguities = document.fields.ambiguities
    found = [
        *((document.first_line + line + 1, message) for line, message in ambiguities),
        *_unread_keys(document, lesson),
        *_keys_in_body(document, text, bool(lesson.rules)),
        *_odd_patterns(document, lesson),
        *_idle_keys(document, lesson),
    ]
    return [Problem(path, line, message, fault=False) for line, message in found]


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise MalformedError(f"{name} must be text", "Put it in quotes")
    return value.strip()


def _title(name: str, value: object) -> str:
    title = " ".join(line.strip() for line in _text(name, value).split("\n"))
    if len(title) > limits.TITLE_CHARS:
        fault = f"the title is over the limit of {limits.TITLE_CHARS} characters"
        raise MalformedError(fault, "Move the rest to the body")
    return title


def _items(value: object, separators: str = "") -> list[Any]:
    """Read a list, however it was typed."""
    if isinstance(value, str) and separators:
        value = values.quoted_list(value) or values.split_list(value, separators)
    return [item for item in (value if isinstance(value, list) else [value]) if item]


def _texts(name: str, value: object, separators: str = "") -> tuple[str, ...]:
    texts = (_text(name, item) for item in _items(value, separators))
    return tuple(dict.fromkeys(filter(None, texts)))


def _anchors(name: str, value: object) -> tuple[Anchor, ...]:
    anchors = map(_anchor, _items(value, r",\s"))
    return tuple(anchor._replace(path=tree_path(anchor.path)) for anchor in anchors)


def _anchor(item: object) -> Anchor:
    if not isinstance(item, Mapping):
        return parse_anchor(_text("an anchor", item))
    text = {key: _text(key, item.get(key) or "") for key in ("path", "symbol", "blob", "digest")}
    lines = "-".join(_texts("lines", item.get("lines") or item.get("line")))
    if not (path := text["path"]):
        raise MalformedError("an anchor has no `path`", "Write it like: - src/app.py:10-24")
    anchor = Anchor(path, text["symbol"], parse_lines(lines) if lines else None)
    blob = text["blob"].lower() if re.fullmatch(r"[0-9a-fA-F]{7,64}", text["blob"]) else ""
    anchor = anchor if anchor.narrow else parse_anchor(path)
    return anchor._replace(blob=blob, digest=text["digest"].lower())


def _forbid(name: str, value: object) -> tuple[str, ...]:
    rules = []
    for item in _items(value):
        if isinstance(item, Mapping) and (pattern := item.get("regex") or item.get("pattern")):
            item = f"re:{_text('regex', pattern)}"
        elif isinstance(item, Mapping):
            typed = "".join(item.typed_keys.values()) if isinstance(item, Fields) else ""
            # `- TODO: remove`, with no quotes, reads as a mapping.
            unquoted = f"{typed}: {next(iter(item.values())) or ''}".strip()
            item = item.get("text") or item.get("literal") or (unquoted if len(item) == 1 else None)
        if _text(f"each {name} entry", item):
            rules.append(item)  # unstripped: a space may be part of the text
    return tuple(rules)


def _paths(name: str, value: object) -> tuple[str, ...]:
    paths = (path.replace("\\", "/") for path in _texts(name, value, r",\s"))
    return tuple(re.sub(r"^\./(?=[^/]+/?$)", "/", path).removeprefix("./") for path in paths)


def _before(name: str, value: object) -> tuple[str, ...]:
    moments = {said: moment for moment in model.MOMENTS for said in (moment, f"git {moment}")}
    return tuple(moments.get(text.lower(), text) for text in _texts(name, value, ","))


def _branches(name: str, value: object) -> tuple[str, ...]:
    return tuple(text.removeprefix("refs/heads/") for text in _texts(name, value, r"[,|]"))


def _date(name: str, value: object) -> str:
    return dates.read_date(name, _text(name, value))


def _entities(name: str, value: object) -> tuple[Entity, ...]:
    entities = []
    for item in _items(value, ","):
        fields = item if isinstance(item, Mapping) else {"name": _text("an entity", item)}
        named = _text("an entity's name", fields.get("name"))
        entities.append(Entity(named, _text("type", fields.get("type") or "").lower()))
    return tuple(entities)


def _relations(name: str, value: object) -> tuple[Relation, ...]:
    relations = []
    for item in _items(value):
        if isinstance(item, str) and (match := re.fullmatch(_RELATION, item.strip())):
            item = match.groupdict()
        if not isinstance(item, Mapping):
            raise MalformedError(f"each of {name} needs a source, a type and a target")
        source = _text("source", item.get("source") or item.get("from") or "")
        kind = values.key_name(_text("a relation's type", item.get("type")))
        target = _text("target", item.get("target") or item.get("to"))
        relations.append(Relation(source, kind, target))
    return tuple(relations)


def _source(name: str, value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {item}" for key, item in value.items() if isinstance(item, str))
    return ", ".join(_texts(name, value))


def _unread_keys(document: Document, lesson: Lesson) -> Iterator[tuple[int, str]]:
    from difflib import get_close_matches

    read = keys_read(document.fields)
    for key, value in document.fields.items():
        if key in read or not value:
            continue
        typed, line = shown(document.fields.typed_keys[key]), document.line(key)
        nested = [item for item in _items(value) if isinstance(item, Mapping)]
        inside = [kind for kind in RULE_KINDS if any(kind in item for item in nested)]
        likeness = 0.5 if key.startswith(("forbid", "protect", "require")) else _LIKENESS
        word = _SYNONYMS.get(key, key)
        known = [name for name in (*_READERS, "body") if name[0] == word[:1]]
        close = get_close_matches(word, known, 1, likeness)
        if inside:
            yield line, f"`{inside[0]}` is not read under {typed}. Start it at the margin"
        elif close == ["body"]:
            yield line, f"the key {typed} is not read. The body goes below the closing `---`"
        elif close:
            yield line, f"the key {typed} is not read. Did you mean `{close[0]}`?"
        elif lesson.rules and key not in _READ_ELSEWHERE:
            yield line, f"the key {typed} is not known to this version, so the rules ignore it"


def _idle_keys(document: Document, lesson: Lesson) -> Iterator[tuple[int, str]]:
    """Point out rules that have expired, and keys that have no rule to act on."""
    kinds = {rule.kind for rule in lesson.rules}
    if kinds and lesson.status == "active" and lesson.has_expired(dates.day(time.time())):
        yield document.line("expires"), f"its rules no longer hold: {lesson.expires} is past"
    for key, narrowed in (*rule_syntax.NARROWS.items(), ("before", {"require_command"})):
        if document.fields.get(key) and kinds.isdisjoint(narrowed):
            yield document.line(key), f"`{key}` does nothing: the lesson has no rule that it fits"


def _keys_in_body(document: Document, text: str, has_rules: bool) -> Iterator[tuple[int, str]]:
    keys = (*RULE_KINDS, *(model.NARROWING_KEYS if has_rules else ()))
    keys += () if document.first_line else ("id", "title", "tags", "anchors")
    front_lines = document.first_line + document.front.count("\n")
    for number, line in enumerate(without_fences(text).split("\n"), 1):
        typed = re.match(r"([a-z_-]+):", line)
        if number > front_lines and typed and key_name(typed[1]) in keys:
            message = f"`{typed[1]}` is outside the front matter, so it is not read"
            yield number, f"{message}. Keys go at the top, between two lines of `---`"
            return


def _odd_patterns(document: Document, lesson: Lesson) -> Iterator[tuple[int, str]]:
    for key, pattern in rule_syntax.patterns(lesson):
        oddity = _oddity(key, pattern, is_listed=isinstance(document.fields[key], list))
        if oddity and not any(f"{mark}{pattern}{mark}" in document.front for mark in "\"'"):
            yield document.line(key), f"{key} has {shown(pattern)}, {oddity}"


def _oddity(key: str, pattern: str, *, is_listed: bool) -> str:
    if re.fullmatch(r"`[^`]+`|[“”„‘’].+[“”‘’]", pattern):  # noqa: RUF001
        return "with its marks as part of it. Use straight quotes"
    if hidden := re.search("[\xa0\u200b\u202f\ufeff]", pattern):
        return f"with the invisible character U+{ord(hidden[0]):04X}. Type it again"
    if _READERS[key] is _forbid and not is_listed and split_list(pattern, r",\s")[1:]:
        return "as one text. Write a list as [a, b], or put the text in quotes"
    if _READERS[key] is _paths and split_list(pattern, r"[,;|\s]")[1:]:
        return "as one path. Write a list as [a, b], or put the path in quotes"
    return ""


_READERS: dict[str, Callable[[str, Any], object]] = {
    "id": _text,
    "title": _title,
    "type": partial(values.choice, choices=model.TYPES),
    "tags": read_tags,
    "confidence": partial(values.choice, choices=model.CONFIDENCES),
    "status": partial(values.choice, choices=model.STATUSES),
    "created": _date,
    "anchors": _anchors,
    "passages": _anchors,
    "supersedes": partial(_texts, separators=r"[,;]"),
    "warnings": _texts,
    "source": _source,
    "reason": _text,
    "forbid": _forbid,
    "forbid_command": partial(_texts, separators=r",\s"),
    "protect": _paths,
    "require_command": partial(_texts, separators=r",\s"),
    "require_change": _paths,
    "forbid_message": _forbid,
    "require_message": _forbid,
    "forbid_tool": partial(_texts, separators=r",\s"),
    "forbid_read": _paths,
    "unless": partial(_texts, separators=r",\s"),
    "except": _paths,
    "branch": _branches,
    "expires": _date,
    **dict.fromkeys(model.EXAMPLE_KEYS, _texts),
    "before": _before,
    "enforce": partial(values.choice, choices=model.ENFORCEMENTS),
    "always": values.flag,
    "held": values.flag,
    "entities": _entities,
    "relations": _relations,
}
