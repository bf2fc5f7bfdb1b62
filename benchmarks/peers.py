"""Other search tools, each given the same lessons through its own interface.

Call `set_up` inside `stores.scratch()`: the tools keep their settings and indexes under HOME.
Neither `qmd search` nor `mulch search` uses the network.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from benchmarks import stock_whoosh
from benchmarks.stores import Text, run

Command = tuple[str | Path, ...]
HITS = 10


class Peer(NamedTuple):
    name: str
    folder: Path
    command: Callable[[str], Command]  # one search, in a new process
    search: Callable[[str], list[str]]  # ids, best first


def set_up(folder: Path, documents: Mapping[str, Text], prefix: Path | None) -> Iterator[Peer]:
    """Stock Whoosh; then qmd and mulch, if `prefix` is the npm prefix that holds them."""
    yield _whoosh(_new(folder / "whoosh"), documents)
    if prefix:
        modules = prefix / "node_modules"
        # Their own node and bun come first. Only the scratch environment is changed.
        os.environ["PATH"] = f"{modules / '.bin'}{os.pathsep}{os.environ['PATH']}"
        os.environ.update(NO_UPDATE_NOTIFIER="1", DO_NOT_TRACK="1")
        yield _qmd(_new(folder / "qmd"), documents, _version(modules / "@tobilu/qmd"))
        yield _mulch(_new(folder / "mulch"), documents, _version(modules / "@os-eco/mulch-cli"))


def _whoosh(folder: Path, documents: Mapping[str, Text]) -> Peer:
    index = stock_whoosh.build(str(folder), documents)
    return Peer(
        "stock Whoosh",
        folder,
        lambda text: (sys.executable, stock_whoosh.__file__, folder, text),
        lambda text: stock_whoosh.search(index, text, HITS),
    )


def _qmd(folder: Path, documents: Mapping[str, Text], version: str) -> Peer:
    ids = list(documents)
    lessons = _new(folder / "lessons")
    for number, (title, body) in enumerate(documents.values()):
        (lessons / f"{number}.md").write_text(f"# {title}\n\n{body}\n")
    run(folder, "qmd", "collection", "add", "lessons", "--name", "lessons")

    def command(text: str) -> Command:
        # A quote would open a phrase, and a leading hyphen would exclude its word.
        return "qmd", "search", "--json", "-n", str(HITS), re.sub(r'"|(?<!\w)-+', " ", text)

    def search(text: str) -> list[str]:
        return [ids[int(Path(hit["file"]).stem)] for hit in json.loads(run(folder, *command(text)))]

    return Peer(f"qmd {version} `search`", folder, command, search)


def _mulch(folder: Path, documents: Mapping[str, Text], version: str) -> Peer:
    ids = {f"mx-{number:06x}": id_ for number, id_ in enumerate(documents)}
    for step in (("git", "init", "-q"), ("mulch", "init"), ("mulch", "add", "lessons")):
        run(folder, *step)
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    common = {"type": "failure", "classification": "tactical", "recorded_at": now}
    with (folder / ".mulch" / "expertise" / "lessons.jsonl").open("w") as file:
        for key, (title, body) in zip(ids, documents.values(), strict=True):
            record = {"description": title, "resolution": body or title, "id": key}
            print(json.dumps(common | record), file=file)

    def command(text: str) -> Command:
        return "mulch", "search", "--json", "--", text

    def search(text: str) -> list[str]:
        domains = json.loads(run(folder, *command(text)))["domains"]
        return [ids[match["id"]] for domain in domains for match in domain["matches"][:HITS]]

    return Peer(f"mulch {version} `search`", folder, command, search)


def _new(folder: Path) -> Path:
    folder.mkdir(parents=True)
    return folder


def _version(package: Path) -> str:
    return str(json.loads((package / "package.json").read_text())["version"])
