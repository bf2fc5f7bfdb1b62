import os
import select

import pytest

from reflectgit.base.errors import GitError
from reflectgit.git import objects
from reflectgit.git.process import run_git
from reflectgit.git.repo import Repo

NOISY = 'alias.noisy=!printf "%0200000d" 0 >&2; printf "%0200000d" 0; exit 3'


@pytest.fixture(params=["polled", "threaded"])
def opened(request, in_process, monkeypatch):
    """The repository, on each of the two ways to start git. Neither may leave a pipe open."""
    if request.param == "threaded":
        monkeypatch.delattr(select, "poll", raising=False)
    before = len(os.listdir("/dev/fd"))
    yield Repo(in_process.root)
    assert len(os.listdir("/dev/fd")) <= before


@pytest.mark.parametrize("stdin", [b"", b"unread" * 50_000], ids=["no input", "unread input"])
def test_both_outputs_are_read_past_a_pipes_size(opened, stdin):
    done = run_git(("-c", NOISY, "noisy"), opened.root, opened.env, stdin)
    assert done == (3, b"0" * 200_000, b"0" * 200_000)


def test_input_and_output_flow_together(opened):
    data = bytes(range(256)) * 4000
    assert opened.run("-c", "alias.echo=!cat", "echo", stdin=data) == data


def test_a_stream_fails_with_gits_reason_and_may_be_left_early(opened):
    with opened.stream("log", "nothing") as output, pytest.raises(GitError) as raised:
        output.read()
    assert raised.value.message.startswith("git log failed: ambiguous argument 'nothing'")
    with opened.stream("-c", "alias.endless=!yes", "endless") as output:
        assert output.readline() == b"y\n"


@pytest.mark.parametrize("times", [1, 30])
def test_blobs_read_the_same_from_a_shared_reader(opened, times):
    large, small = b"x" * 600_000, b"one\ntwo"
    big, little = (
        opened.run("hash-object", "-w", "--stdin", stdin=data).decode().strip()
        for data in (large, small)
    )
    names = [big, "HEAD:no such file", "HEAD", "a\nb", little] * times

    def check():
        assert objects.read_blobs(opened, names) == {big: large, little: small}
        assert objects.read_blobs(opened, names, 10) == {big: b" " * 11, little: small}
        assert objects.blob_sizes(opened, names) == {big: 600_000, little: 7}
        assert objects.ids_of(opened, names) == {big: big, "HEAD": opened.head, little: little}

    check()
    with objects.one_reader(opened):
        assert next(objects.each_blob(opened, [little, big], None)) == (little, small)
        check()


def test_a_small_commit_starts_cat_file_once(repo):
    repo.add("No prints", "--forbid", "print(")
    repo.sh("git add -A; save a.py; stage a.py 'print(1)'")
    repo.reflect("guard", "--command", "ls")  # caches the rules, which new lessons have outdated
    trace = repo / "../trace"
    real = repo.sh("command -v git").stdout.strip()
    folder = repo.script("../bin/git", f'echo "$*" >> "{trace}"; exec "{real}" "$@"').parent
    path = {"PATH": f"{folder}{os.pathsep}{repo.env['PATH']}"}
    assert "a.py:1" in repo.run("git-reflect", "hook", "pre-commit", env=path).stdout
    assert trace.read_text().count(" cat-file ") == 1
