"""Validate the whole store."""

import json
import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import Any, TypedDict

from reflectgit.agent import notes
from reflectgit.anchors.locator import Locator
from reflectgit.authoring.edit import follow_anchors
from reflectgit.base import MalformedError, Problem, ReflectError, clip, encoding, ids
from reflectgit.base.json_text import parse_json
from reflectgit.base.layout import CONFIG, EVENTS, GOALS, HYPOTHESES, LESSONS, MARKDOWN, STORE
from reflectgit.git import Repo, objects
from reflectgit.learning.file_formats import parse_goal, parse_prediction
from reflectgit.lesson import json_types, lesson_file
from reflectgit.lesson.catalog import LINK_FAULT
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import LessonRef, Located
from reflectgit.lesson.view import problems_json
from reflectgit.records import record_files
from reflectgit.rules import backtest, query
from reflectgit.safety import credentials, policy
from reflectgit.store import cache, config, credential_scan, documents, files, markdown, places

FixJson = TypedDict("FixJson", {"id": str, "from": str, "to": str})

CIRCLE = " in a circle"
_PARSERS: dict[str, Any] = {HYPOTHESES: parse_prediction, GOALS: parse_goal}
_READ_BYTES = 64 * 1024 * 1024


class CheckResult(TypedDict):
    ok: bool
    problems: list[json_types.ProblemJson]
    fixed: list[FixJson]


def check_store(library: Library, *, fix: bool = False) -> CheckResult:
    """Check the store. With `fix`, first rewrite the anchors whose code has moved."""
    fixed: list[FixJson] = []
    refused: list[Problem] = []  # the lessons that a rewrite would damage
    if fix:
        with Locator(library) as locator:
            for entry in (entry for entry in library.served if entry.is_shared):
                try:
                    moved = follow_anchors(locator, entry).rewritten
                    fixed += ({"id": entry.id, "from": str(a.anchor), "to": str(a)} for a in moved)
                except MalformedError as error:
                    refused.append(Problem(entry.path, error.line, f"was not fixed: {error}"))
        library = Library.of_work_tree(library.repo, private=False)
    problems = sorted([*check(library), *refused])
    ok = not any(problem.fault for problem in problems)
    return {"ok": ok, "problems": problems_json(problems), "fixed": fixed}


def check(library: Library, base: str = "", *, warnings: bool = True) -> list[Problem]:
    """List the faults and warnings in the store that `library` was read from, in file order.

    Of a commit's store it leaves out the records and events that `base` has too.
    """
    repo, commit = library.repo, library.commit
    contents, problems = _of_commit(repo, commit, base) if commit else _on_disk(repo)
    loaded = config.parse(contents[CONFIG]) if CONFIG in contents else config.Config()
    problems += [*loaded.problems, *(p for p in library.problems if p.path.startswith(STORE))]
    try:
        loaded.require_known_format()
    except ReflectError as error:
        problems.append(Problem(CONFIG, 1, str(error)))
    typed = {CONFIG} & contents.keys()  # the files that people write
    for folder, parse in _PARSERS.items():
        inside = [p for p in contents if p.startswith(f"{folder}/") and p.endswith(".md")]
        documents.parse_all({path: contents[path] for path in inside}, parse, problems)
        typed.update(inside)
    texts = {e: files.decode(contents[e.path]) for e in library.entries if e.path in contents}
    for entry, text in texts.items():
        problems += _lesson_faults(library, entry, text)
    if warnings:
        for path in (*typed, *(entry.path for entry in texts)):
            problems += _encoding_problems(path, contents[path])
        problems += [*_overflow(library), *_lesson_warnings(library, texts)]
    wanted = (problem for problem in problems if warnings or problem.fault)
    return sorted({p._replace(message=credentials.without_credentials(p.message)) for p in wanted})


def _overflow(library: Library) -> Iterator[Problem]:
    """Warn of the team's `always` lessons that an agent would not be given whole."""
    entries = [entry for entry in library.conventions if entry.is_shared]
    for entry, line in zip_longest(entries, notes.convention_lines(entries)):
        if line != notes.convention_line(entry):
            lost = "its body is" if line else "it is"
            limit = f"the `always` lessons are over {notes.CONVENTION_CHARS:,} characters together"
            yield Problem(entry.path, 1, f"{limit}, so {lost} left out. Shorten some", fault=False)


def _of_commit(repo: Repo, commit: str, base: str) -> tuple[dict[str, bytes], list[Problem]]:
    """Read the files that refer to one another, and check alone those that differ from `base`."""
    changed, links = objects.compare_trees(repo, base or repo.empty_tree, commit, "--", STORE)
    problems = _problems_alone(objects.read_files(repo, changed, _READ_BYTES), links)
    blobs = objects.files_in(repo, commit, CONFIG, LESSONS, HYPOTHESES, GOALS)
    return objects.read_files(repo, blobs, _READ_BYTES), problems


def _problems_alone(contents: dict[str, bytes], links: list[str]) -> list[Problem]:
    """List the problems that each file has by itself."""
    problems = [Problem(path, 1, LINK_FAULT) for path in links]
    for path, data in contents.items():
        problems += credential_scan.in_data(path, data)
        problems += _file_problems(path, data)
    return problems


def _file_problems(path: str, data: bytes) -> Iterator[Problem]:
    if path.startswith(f"{LESSONS}/"):
        if not path.endswith(MARKDOWN) and "/." not in path:
            yield Problem(path, 1, "is not Markdown, so it is not a lesson", fault=False)
        return
    try:
        if path.endswith((".json", ".md")):
            markdown.refuse_conflict_markers(text := files.decode(data))
        if record_files.is_record(path):
            yield from _hashed_json_problems(path, text, "reflection.v1")
        elif path.startswith(f"{EVENTS}/") and path.endswith(".json"):
            yield from _hashed_json_problems(path, text, "event.v1")
    except MalformedError as error:
        yield error.at(path)


def _hashed_json_problems(path: str, text: str, schema: str) -> Iterator[Problem]:
    errors = list(_validator(schema).iter_errors(parse_json(text)))
    for error in errors:
        keys = [part for part in error.absolute_path if isinstance(part, str)]
        line = _line_with(text, f'"{keys[-1]}"') if keys else 1
        where = f"`{'.'.join(keys)}`: " if keys else ""
        message = f"does not fit the schema {schema}: {where}{clip(error.message, 200)}"
        yield Problem(path, line, message)
    keys = _validator(schema).schema["properties"]
    if not errors and not record_files.is_unedited(path, text, keys):
        yield Problem(path, 1, "is not named by a hash of its values. Was it edited?", fault=False)


@lru_cache
def _validator(schema: str) -> Any:
    from jsonschema import Draft202012Validator  # slow, and `review` often needs none

    text = places.shipped_text("templates", "schemas", f"{schema}.json")
    return Draft202012Validator(json.loads(text))


def _line_with(text: str, needle: str) -> int:
    return text.count("\n", 0, max(text.find(needle), 0)) + 1


def _on_disk(repo: Repo) -> tuple[dict[str, bytes], list[Problem]]:
    contents = objects.read_files(repo, objects.skipped_files(repo, STORE), _READ_BYTES)
    links = [STORE] if os.path.islink(repo.path(STORE)) else []
    for file in () if links else places.walk(repo.path(STORE)):
        path = repo.from_root(file.path)
        if file.is_symlink():
            links.append(path)
        elif file.is_file() and os.access(file, os.R_OK):
            contents[path] = files.read_bytes(file.path, _READ_BYTES) or b""
    # A store has thousands of records, so those that were found sound are not read again.
    digests = {path: ids.digest(os.fsencode(f"{path}\0") + contents[path]) for path in contents}
    known = cache.load(repo, "checked") or set()
    problems = _problems_alone({p: contents[p] for p in contents if digests[p] not in known}, links)
    sound = {digests[path] for path in digests.keys() - {problem.path for problem in problems}}
    if sound != known:
        cache.save(repo, "checked", sound)
    return contents, problems


def _lesson_faults(library: Library, entry: Entry, text: str) -> Iterator[Problem]:
    twins = library.twins.get(entry.key, ())
    if other := next((twin for twin in twins if twin.path != entry.path), None):
        fault = f"repeats the id `{entry.id}` of {other.path}. Run `edit PATH --new-id` on the copy"
        yield Problem(entry.path, _line_with(text, entry.id), fault)
    for old, fault in broken_links(library, entry):
        message = f"supersedes `{old}`{fault}. Mend it, or `git reflect edit ID --unlink` it"
        yield Problem(entry.path, _line_with(text, old), message)
    if library.status(entry) == "active" and (entry.lesson.stops or entry.lesson.allows):
        for key, fault in backtest.failed_examples(library.repo, query.guard_of(entry).lesson):
            yield Problem(entry.path, markdown.read(text).line(key), fault)


def broken_links(library: Library, entry: Entry) -> Iterator[tuple[str, str]]:
    """Yield each of a lesson's `supersedes` that is at fault, with the fault."""
    for old in entry.summary.supersedes:
        if (link := LessonRef.parse(old)).store:  # only those who have that store could check it
            continue
        if link.key not in library.by_id:
            yield old, ", which is no lesson's id"
        elif _leads_back(library, link, entry):
            yield old, CIRCLE


def _lesson_warnings(library: Library, texts: dict[Entry, str]) -> Iterator[Problem]:
    with Locator(library) as locator:
        for entry, text in texts.items():
            yield from (Problem(entry.path, 1, each, fault=False) for each in entry.lesson.warnings)
            for finding in policy.find_personal_data(text):
                yield Problem(entry.path, finding.line(text), f"holds {finding.kind}", fault=False)
            yield from lesson_file.likely_mistakes(entry.path, text, entry.lesson)
            if library.status(entry) == "active":
                anchors = locator.of(entry) + locator.passages_of(entry)
                yield from (_anchor_problem(entry, a, text) for a in anchors if a.state != "fresh")


def _leads_back(library: Library, start: LessonRef, entry: Entry) -> bool:
    """Tell whether the `supersedes` links from `start` reach `entry`."""
    ahead, seen = [start], set()
    while ahead:
        store, key = ahead.pop()
        if not store and key not in seen and key in library.by_id:
            seen.add(key)
            ahead += map(LessonRef.parse, library.by_id[key].lesson.supersedes)
    return entry.key in seen


def _encoding_problems(path: str, data: bytes) -> Iterator[Problem]:
    try:
        if (name := encoding.exactly(data).encoding) != encoding.UTF_8:
            message = f"is not UTF-8, and is read as {name.upper()}. Save it as UTF-8"
            yield Problem(path, 1, message, fault=False)
    except MalformedError as error:
        yield error.at(path)._replace(fault=False)


def _anchor_problem(entry: Entry, located: Located, text: str) -> Problem:
    is_passage = located.anchor in entry.passages
    what, flag = ("passage", "--source") if is_passage else ("anchor", "--file")
    advice = {
        "moved": f"moved to {located}. `git reflect check --fix` rewrites it",
        "changed": f"changed. If the lesson still holds: `git reflect confirm {entry.id}`",
        "gone": f"is gone. Name another with `git reflect edit {entry.id} {flag}`, or retire it",
        "unmatched": f"matches no file. To name another: `git reflect edit {entry.id} {flag}`",
    }
    message = f"the {what} {located.anchor} {advice[located.label]}"
    return Problem(entry.path, _line_with(text, located.anchor.path), message, fault=False)
