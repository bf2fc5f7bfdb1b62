"""Subscribe to other repositories' lessons. Only `add` and `sync` use the network."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from reflectgit.base import MalformedError, ReflectError, dates, ids, layout, limits
from reflectgit.git import Repo, objects, remote
from reflectgit.safety.credentials import find_credentials, without_credentials
from reflectgit.store import config, files, places

_RESERVED = ("repo", "draft", "user", "session")
_LOCK_SECONDS = 60


class Source(NamedTuple):
    name: str = ""
    url: str = ""
    synced: str = ""  # empty for one that the config names and this user has not agreed to
    lessons: int = 0


def listed(repo: Repo) -> list[Source]:
    folder = places.private(repo, "sources")
    homes = files.names_in(folder)
    read = (files.read_record(f"{folder}/{home}/source.json", Source()) for home in homes)
    own = [source for source in read if source.name]
    # Consent is to an address: if the config changes it, the new one waits again.
    agreed = {(source.name, source.url) for source in own}
    named = config.load(repo).settings.sources.items()
    new = [Source(name, url) for name, url in named if (name, _absolute(repo, url)) not in agreed]
    return own + new


def add(repo: Repo, address: str, name: str, progress: Callable[[str], None]) -> Source:
    """Subscribe to `address`: a git URL, a path, or the name of a source in the config."""
    if address in (named := config.load(repo).settings.sources):
        address, name = _absolute(repo, named[address]), address
    elif os.path.isdir(address):
        address = os.path.abspath(address)
    name = name or ids.slug(re.split(r"[/:\\]", address.rstrip("/"))[-1].removesuffix(".git"))
    if not re.fullmatch(r"\w[\w.-]{0,63}", name) or name.lower() in _RESERVED:
        raise ReflectError(f"`{name}` cannot be a source's name", "Choose another with --name")
    if find_credentials(address):
        raise ReflectError("the address holds a credential", "Use a credential helper, or SSH")
    if name not in named and any(s.name == name and s.url != address for s in listed(repo)):
        raise ReflectError(f"another source is named `{name}`", "Choose another with --name")
    return sync(repo, Source(name, address), progress)


def sync(repo: Repo, source: Source, progress: Callable[[str], None]) -> Source:
    """Fetch a source. If that fails, what was fetched before goes on being served."""
    home = places.private(repo, "sources", source.name)
    with files.locked(places.private(repo, "locks", "sources"), _LOCK_SECONDS):
        try:
            copy = remote.fetch_tip(f"{home}/git", source.url, progress)
        except ReflectError as error:
            if not os.path.exists(f"{home}/source.json"):
                files.remove_tree(home)
            raise ReflectError(f"{source.name}: {error.message}", error.hint) from None
        blobs = objects.files_in(copy, remote.TIP, layout.LESSONS)
        contents = objects.read_blobs(copy, blobs.values(), limits.FILE_BYTES)
        # Flat, and under names of our making: a tree from elsewhere may hold any path.
        wanted = {
            f"{ids.digest(path, 8)}/{re.sub(r'[^A-Za-z0-9_.-]', '-', os.path.basename(path))}": blob
            for path, blob in blobs.items()
            if path.endswith(layout.MARKDOWN)
        }
        for path, blob in wanted.items():
            with suppress(MalformedError):
                data = without_credentials(files.decode(contents.get(blob, b""))).encode()
                if files.read_bytes(file := f"{home}/lessons/{path}") != data:
                    files.write_bytes(file, data, durable=False)
        for old in set(files.names_in(f"{home}/lessons")) - {path[:8] for path in wanted}:
            files.remove_tree(f"{home}/lessons/{old}")
        source = source._replace(synced=dates.timestamp(time.time()), lessons=len(wanted))
        files.write_json(f"{home}/source.json", source._asdict())
    return source


def find(repo: Repo, name: str) -> Source:
    for source in listed(repo):
        if source.name == name and source.synced:
            return source
    raise ReflectError(f"you are not subscribed to `{name}`", "See `git reflect source`")


def remove(repo: Repo, source: Source) -> None:
    files.remove_tree(places.private(repo, "sources", source.name))


def _absolute(repo: Repo, url: str) -> str:
    return os.path.normpath(repo.path(url)) if url.startswith(".") else url
