"""No setting of the user's changes what we read from git."""

import pytest

from reflectgit.base.errors import NotARepositoryError
from reflectgit.git import remote
from reflectgit.git.repo import Repo

DIFF = ("diff", "--cached", "-U0", "--", ":(literal)web/a")


@pytest.fixture
def staged(in_process, unhooked):
    in_process.sh("mkdir web; seq 5 > web/a; git add web; git commit -qm A")
    in_process.sh("echo 6 >> web/a; git add web")
    return in_process


def test_a_diff_is_the_same_under_any_setting(staged, monkeypatch):
    plain = Repo().run(*DIFF)
    assert plain.endswith(b"@@ -5,0 +6 @@\n+6\n")
    for name, value in {
        "GIT_DIFF_OPTS": "-u3",
        "GIT_ICASE_PATHSPECS": "1",
        "GIT_LITERAL_PATHSPECS": "1",
        "GIT_EXTERNAL_DIFF": "true",
        "GIT_CONFIG_PARAMETERS": "'diff.noPrefix=true' 'core.bigFileThreshold=1' 'user.name=Ada'",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "color.diff",
        "GIT_CONFIG_VALUE_0": "always",
    }.items():
        monkeypatch.setenv(name, value)
    assert Repo().run(*DIFF) == plain
    assert Repo().ask("config", "user.name") == "Ada"


def test_a_hooks_index_is_found_from_another_folder(staged, monkeypatch):
    monkeypatch.chdir(staged / "web")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert Repo().fields("diff", "--cached", "--name-only", "-z") == ["web/a"]


def test_git_answers_in_english(in_process, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("LANGUAGE", "de")
    assert Repo().attempt("rev-parse", "--verify", "nothing").stderr.startswith(b"fatal: Needed")


def test_another_owners_repository_gets_gits_advice(in_process, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(NotARepositoryError) as raised:
        Repo()
    assert "--add safe.directory" in raised.value.hint


@pytest.mark.parametrize(("theirs", "default"), [("sha256", "sha1"), ("sha1", "sha256")])
def test_a_copy_takes_the_remotes_hash_function(in_process, monkeypatch, theirs, default):
    in_process.sh(f"git init -q --object-format={theirs} ../team; cd ../team; save a")
    monkeypatch.setenv("GIT_DEFAULT_HASH", default)
    copy = remote.fetch_tip(str(in_process / "../copy"), str(in_process / "../team"), print)
    assert copy.hash_name == theirs
    assert copy.fields("ls-tree", "--name-only", "-z", remote.TIP) == ["a"]


@pytest.mark.parametrize(
    ("steps", "branch"),
    [
        ("git switch -qc topic/a", "topic/a"),
        ("git switch -qc packed; git pack-refs --all", "packed"),
        ("git switch -q --detach", ""),
        ("git switch -q --orphan unborn", "unborn"),
        (
            "git branch real; git symbolic-ref refs/heads/alias refs/heads/real; "
            "git symbolic-ref HEAD refs/heads/alias",
            "real",
        ),
    ],
)
def test_the_branch_is_the_one_that_git_names(in_process, unhooked, steps, branch):
    in_process.sh(f"git commit -qm A --allow-empty; {steps}")
    assert Repo().branch == branch
