import os

import pytest

from reflectgit.git import diff, revisions
from reflectgit.git.repo import Repo

pytestmark = pytest.mark.usefixtures("unhooked")
NAMES = ["a b.py", 'q"uote.py', "né\\w.py", "tab\t.py", "new\nline.py", "*.py", ":(top)x", "end "]


def listed(lines):
    return sorted((line.change.path, line.added, line.number, line.text) for line in lines)


def everywhere(repo):
    """Read a change in the work tree, in the index and as a commit, which must all agree."""
    opened = Repo(repo.root)
    on_disk = listed(diff.changed_lines(opened, diff.uncommitted(opened), on_disk=True))
    repo.git("add", "-A")
    changes = diff.staged(opened)
    assert listed(diff.changed_lines(opened, changes)) == on_disk
    repo.git("commit", "-qm", "Change")
    commits = revisions.range_of(Repo(repo.root), "HEAD")
    assert listed(diff.changed_lines(opened, changes, commits)) == on_disk
    return on_disk


def test_both_sides_are_numbered_and_content_is_never_a_header(repo, monkeypatch):
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u3")
    repo.write("a.sql", "one\n-- a/x\nthree\nfour")
    everywhere(repo)
    repo.write("a.sql", "one\n++ b/x\nthree\nfour\ndiff --git a b\r\n")
    assert everywhere(repo) == [
        ("a.sql", False, 2, "-- a/x"),
        ("a.sql", False, 4, "four"),
        ("a.sql", True, 2, "++ b/x"),
        ("a.sql", True, 4, "four"),
        ("a.sql", True, 5, "diff --git a b"),
    ]


def test_odd_names_with_the_same_blob_each_have_their_lines(repo):
    for name in NAMES:
        repo.write(name, "same\n")
    assert everywhere(repo) == [(name, True, 1, "same") for name in sorted(NAMES)]


def test_a_link_a_nul_and_an_attribute_hide_nothing(repo):
    os.symlink("target", repo.root / "link.py")
    repo.write(".gitattributes", "*.py binary\n")
    everywhere(repo)
    os.remove(repo.root / "link.py")
    repo.write("link.py", "print(1)\n")
    repo.write("nul.py", b"# \0\npri\0nt(2)\n")
    repo.write("logo.png", b"\x89PNG\0\nprint(3)\n")
    repo.write("program", bytes(range(256)) + b"\nprint(4)\n")
    assert everywhere(repo) == [
        ("link.py", False, 1, "target"),
        ("link.py", True, 1, "print(1)"),
        ("nul.py", True, 1, "# "),
        ("nul.py", True, 2, "print(2)"),
    ]
