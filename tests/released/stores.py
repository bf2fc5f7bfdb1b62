"""Rebuild a clone as a release left it. See README.md."""

import hashlib
import json
import os
import re
import shutil
import sys
import time
from pathlib import Path

FOLDER = Path(__file__).parent
RELEASES = ("f13d1cd", "fd4f533")
WORKTREES = ("shop", "tree")
DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-03-02T10:00:00Z")
TRANSCRIPT = "talk.jsonl"

# What the releases were given, and the tests give again.
STRIPE = "Stripe delivers a webhook more than once"
QUESTION = "Why does the Stripe webhook charge twice?"
REJECTED = "---\nid: d8jv4q3t\ntype: fact\ntitle: Advice that nobody wanted\n---\n"
REPORT = {"confidence": 0.9}
OWN_SETTINGS = '{ "model":   "mine" }\n'
FORGE = "git@github.com:shop/api.git"

_HOUR = 3600


def bookmark_name(top):
    """The releases named a bookmark by a digest of its transcript's path."""
    return hashlib.sha256(os.fsencode(top.resolve() / TRANSCRIPT)).hexdigest()[:16]


def rebuild(shop, release):
    """Fill an empty repository, as if the release had left it a moment ago."""
    saved, top = FOLDER / release, shop.root.parent
    facts = json.loads((saved / "facts.json").read_text())
    shop.run("git", "fast-import", "--quiet", stdin=(saved / "history").read_text("utf-8"))
    assert shop.git("rev-parse", "HEAD") == facts["head"]
    shop.git("worktree", "add", "-q", "--no-checkout", "../tree", "tree")
    for name in WORKTREES:
        tree = shop.at(f"../{name}")
        tree.git("read-tree", "--reset", "-u", f"refs/files/{name}")
        for path in tree.git("ls-files").splitlines():
            os.utime(tree / path, (time.time() - _HOUR,) * 2)
        tree.git("read-tree", f"refs/staged/{name}")
        tree.git("update-index", "-q", "--refresh")
        tree.sh(f"git update-ref -d refs/files/{name}; git update-ref -d refs/staged/{name}")
    shutil.copy(saved / TRANSCRIPT, top)
    for file in filter(Path.is_file, (saved / "git-folder").rglob("*")):
        path = file.relative_to(saved / "git-folder").as_posix()
        data = _moved_to_now(file.read_bytes(), facts["time"])
        data = data.replace(b"@TOP@", top.as_posix().encode())
        data = data.replace(b"@PYTHON@", os.fsencode(sys.executable))
        written = shop.write(f".git/{path.replace('@BOOKMARK@', bookmark_name(top))}", data)
        shutil.copymode(file, written)


def _moved_to_now(data, then):
    """Add the time that has passed to each count of seconds, so that no pause or limit has ended."""
    passed = int(time.time()) - then - 1

    def moved(match):
        seconds = int(match[0])
        return b"%d" % (seconds + passed if abs(seconds - then) < 24 * _HOUR else seconds)

    return re.sub(rb"(?<![\w.])\d{10}\b", moved, data)
