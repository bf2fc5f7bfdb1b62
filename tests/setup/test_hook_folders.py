import sys

import pytest

from tests.sandbox import git_version


def snapshot(folder):
    files = (file for file in folder.rglob("*") if file.is_file() or file.is_symlink())
    return {file: (file.lstat().st_mode, file.is_file() and file.read_bytes()) for file in files}


def test_init_says_what_it_does_and_does_it_once(fresh):
    before = snapshot(fresh.root)
    planned = fresh.json("init", "--dry-run")["changes"]
    assert snapshot(fresh.root) == before
    assert fresh.json("init")["changes"] == planned
    assert len(planned) == 5
    after = snapshot(fresh.root)
    assert "nothing changed" in fresh.reflect("init").stdout
    assert snapshot(fresh.root) == after
    assert fresh.json("status")["hooks"] == {"pre-commit": "plain", "post-commit": "plain"}


def test_a_teammates_clone_only_gets_hooks(repo):
    repo.sh("git clone -q . ../mate")
    mate = repo.at("../mate")
    assert all(".git/hooks" in change for change in mate.json("init")["changes"])
    assert mate.status() == []


def test_hooks_none(fresh):
    fresh.reflect("init", "--hooks", "none")
    fresh.sh("git add -A; save a")
    fresh.reflect("doctor")
    assert fresh.named() == []


def test_a_foreign_hook_runs_throughout_and_comes_back_byte_for_byte(fresh):
    fresh.script(".git/hooks/helper", 'echo "$1" >> ../ran; test ! -e ../refuse')
    fresh.script(".git/hooks/pre-commit", '"$(dirname "$0")/helper" "$(basename "$0")"')
    fresh.script("tools/after", "echo linked >> ../ran")
    (fresh / ".git/hooks/post-commit").symlink_to("../../tools/after")
    before = snapshot(fresh / ".git/hooks")
    fresh.reflect("init")
    fresh.reflect("init")
    fresh.add("Kept")
    fresh.sh("save a")
    assert (fresh / "../ran").read_text().split() == ["pre-commit", "linked"]
    assert fresh.named() == [["a"]]
    fresh.sh("touch ../refuse; save b", status=1)
    assert (fresh / "../ran").read_text().split() == ["pre-commit", "linked", "pre-commit"]
    fresh.reflect("uninstall")
    fresh.sh("rm ../refuse; git commit -qm B")
    assert snapshot(fresh / ".git/hooks") == before
    assert not (fresh / ".git/hooks.kept").exists()
    assert fresh.added() == ["b"]
    assert fresh.recall("kept") == ["Kept"]


def test_lines_appended_to_our_hook_run_and_are_kept(repo):
    repo.sh("echo 'echo mine >> ../ran' >> .git/hooks/pre-commit")
    repo.reflect("init")
    repo.sh("save a")
    repo.reflect("uninstall")
    repo.sh("save b")
    assert (repo / "../ran").read_text() == "mine\nmine\n"


def test_doctor_mends_a_displaced_hook(repo):
    repo.script(".git/hooks/pre-commit", "touch ../ran")
    assert "pre-commit hook was displaced" in repo.reflect("doctor", status=1).stdout
    repo.reflect("doctor", "--fix")
    repo.sh("save a")
    assert repo.named() == [["a"]]
    assert (repo / "../ran").exists()


def test_an_outdated_shim_still_counts_as_installed(repo):
    repo.sh("sed -i '2a # from an older version' .git/hooks/post-commit")
    assert repo.json("status")["hooks"]["post-commit"] == "plain"
    assert repo.json("init")["changes"] == ["update .git/hooks/post-commit"]


def test_a_minimal_path(repo):
    repo.sh("save a", env={"PATH": repo.env["PATH"].split(":")[1]})
    assert repo.named() == [["a"]]


@pytest.mark.parametrize(
    "loss",
    [pytest.param("true", marks=pytest.mark.slow), "rm -r ../venv"],
    ids=["package", "interpreter"],
)
def test_commits_go_on_when_reflectgit_is_gone(repo, loss):
    repo.run(sys.executable, "-m", "venv", "--without-pip", "../venv")
    shims = ".git/hooks/p*-commit .git/reflect/hooks/*"
    repo.sh(f"sed -i 's|^python=.*|python={repo / '../venv/bin/python'}|' {shims}; {loss}")
    done = repo.sh("save a", env={"PATH": repo.env["PATH"].split(":")[1]})
    assert (len(done.stderr.splitlines()), repo.added()) == (1, ["a"])
    repo.sh("save b")  # with it on PATH again
    assert repo.named() == [["b"]]
    assert "interpreter" in repo.reflect("doctor", status=1).stdout
    repo.reflect("doctor", "--fix")


@pytest.mark.parametrize(
    "ending", [pytest.param("", marks=pytest.mark.slow), "\nexit 0\n", "\ntest ! -e ../refuse"]
)
def test_a_tracked_hooks_folder_gets_no_path_of_ours(fresh, ending):
    hook = fresh.script(".githooks/pre-commit", "")
    hook.write_text(f"#!/bin/sh\ntouch ../ran{ending}")
    before = snapshot(fresh / ".githooks")
    fresh.git("config", "core.hooksPath", ".githooks")
    fresh.reflect("init")
    fresh.sh("git add -A; save a")
    assert "a" in fresh.named()[0]
    assert (fresh / "../ran").exists()
    assert fresh.at(".githooks").files_holding(sys.executable) == []
    mate = "git clone -q . ../mate; cd ../mate; git config core.hooksPath .githooks; save b"
    assert fresh.sh(mate).text == ""
    fresh.sh("touch ../refuse; save c", status=int("refuse" in ending))
    fresh.reflect("uninstall")
    assert snapshot(fresh / ".githooks") == before


def test_huskys_folder_without_husky(fresh):
    fresh.git("config", "core.hooksPath", ".husky/_")
    fresh.reflect("init")
    fresh.sh("save a")
    assert fresh.named() == [["a"]]


@pytest.mark.parametrize(
    "setting",
    [
        "git config --global core.hooksPath '~/hooks'",
        'git config core.hooksPath "$HOME/hooks"',
        pytest.param(
            "git config -f ~/i core.hooksPath ~/hooks; git config --global includeIf.gitdir:/.path i",
            marks=pytest.mark.slow,
        ),
        "rm -r .git/hooks; ln -s ~/hooks .git/hooks",
    ],
)
def test_a_shared_folder_is_never_written_and_still_runs(fresh, setting):
    fresh.script("../home/hooks/pre-commit", "echo pre >> ../ran")
    fresh.sh(setting)
    before = snapshot(fresh / "../home"), fresh.git("config", "--list")
    fresh.reflect("init")
    assert "nothing changed" in fresh.reflect("init").stdout
    assert snapshot(fresh / "../home") == before[0]
    added_later = fresh.script("../home/hooks/commit-msg", 'cat "$1" >> ../ran')
    fresh.sh("save a x 'Lesson: Shared'")
    fresh.reflect("doctor")
    assert (fresh / "../ran").read_text() == "pre\nLesson: Shared\n"
    assert (fresh.named(), fresh.recall()) == ([["a"]], ["Shared"])
    route = "git config" if git_version() >= (2, 54) else "forwarding"
    assert set(fresh.json("status")["hooks"].values()) == {route}
    added_later.unlink()
    fresh.reflect("uninstall")
    assert (snapshot(fresh / "../home"), fresh.git("config", "--list")) == before
