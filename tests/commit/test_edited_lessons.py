"""What a command changes in a committed lesson is carried and rescued, as a new lesson is."""

import pytest

from tests.learning.past import plant_lesson

slow = pytest.mark.slow
COMMANDS = {
    "edit": ("edit", "pnpm", "-m", "Two lock files drift apart.", "--forbid-command", "npm"),
    "retire": ("retire", "pnpm"),
    "restore": ("restore", "yarn"),
    "confirm": ("confirm", "pnpm", "--file", "base.txt"),
    "curate": ("curate", "apply", "--all"),
}


@pytest.fixture(params=COMMANDS)
def edited(repo, request):
    """The new text of each lesson that the command changed, by its path."""
    plant_lesson(repo, "pnpm", "Use pnpm")
    plant_lesson(repo, "yarn", "Yarn has a cache", front="status: retired")
    plant_lesson(repo, "one", "Pin every image by digest", 2)
    plant_lesson(repo, "two", "Pin every image by digest", 1)
    repo.sh("git add -A; REFLECTGIT_DISABLE=1 git commit -qm Lessons")
    repo.reflect(*COMMANDS[request.param])
    paths = repo.git("diff", "--name-only", "--", ".reflect/lessons").splitlines()
    assert paths
    return {path: (repo / path).read_text() for path in paths}


@pytest.mark.parametrize(
    "script",
    [
        "save a",
        "git reflect commit",
        pytest.param("stage a; git commit -m '' || git commit -qm Again", marks=slow),
    ],
)
def test_the_next_commit_carries_it(repo, edited, script):
    repo.sh(script)
    assert {path: repo.run("git", "show", f"HEAD:{path}").stdout for path in edited} == edited
    assert repo.status() == []
    assert repo.outbox_size() == 0
    assert repo.json("drafts")["lessons"] == []


@pytest.mark.parametrize("script", ["git reset -q --hard", "git checkout -q -- .reflect/lessons"])
@pytest.mark.parametrize("edited", ["edit"], indirect=True)
def test_what_was_typed_and_discarded_comes_back_as_a_draft(repo, edited, script):
    repo.sh(script)
    assert "draft" in repo.reflect("list").stderr
    assert sorted(file.read_text() for file in repo.draft_files()) == sorted(edited.values())
    assert repo.reflect("list").stderr == ""


@pytest.mark.parametrize("edited", ["retire", "curate"], indirect=True)
def test_a_change_with_no_typed_text_can_simply_be_undone(repo, edited):
    repo.sh("git checkout -q -- .reflect/lessons; save a")
    assert repo.json("drafts")["lessons"] == []
    assert (repo.status(), repo.outbox_size()) == ([], 0)


@pytest.fixture
def typed(repo):
    """The id of a committed lesson that was edited on the branch `topic`."""
    id_ = repo.add("Use pnpm")
    repo.sh("git reflect commit; git switch -qc topic")
    repo.reflect("edit", id_, "-m", "Two lock files drift apart.", "--forbid-command", "npm")
    return id_


@pytest.mark.parametrize(
    "script",
    [
        "save a; git reset -q --hard HEAD~",
        "save a; git switch -q main; git reflect list; git branch -qD topic",
        "save a; git revert --no-edit HEAD",
        "git stash -q; git reflect list; git stash drop -q",
        "stage a; git commit -m '' || git reset -q --hard",
    ],
)
def test_an_edit_that_goes_with_other_work_is_rescued(repo, typed, script):
    repo.sh(script)
    (draft,) = repo.json("drafts")["lessons"]
    assert (draft["id"], draft["body"]) == (typed, "Two lock files drift apart.")
    assert repo.json("show", typed)["body"] == ""
    assert [rule["enforce"] for rule in repo.json("guard")["rules"]] == ["warn"]
    repo.reflect("drafts", "reject", typed[:4])
    assert repo.json("drafts")["lessons"] == repo.json("guard")["rules"] == []


@pytest.mark.parametrize(
    "script",
    [
        "save a; git switch -q main",
        "save a; git switch -q main; git merge -q --squash topic; git commit -qm S; git branch -qD topic",
        "sed -i s/drift/grow/ .reflect/lessons/*; REFLECTGIT_DISABLE=1 git commit -qam Reword",
        "save a; sed -i s/drift/grow/ .reflect/lessons/*; git commit -qam Reword",
        "save a; git rm -qr .reflect/lessons; git commit -qm Remove",
    ],
)
def test_an_edit_that_lives_on_or_was_replaced_is_no_draft(repo, typed, script):
    repo.sh(script)
    assert repo.json("drafts")["lessons"] == []


def test_an_edit_to_an_uncommitted_lesson_outlives_an_abort_and_a_reset(repo):
    id_ = repo.add("Use pnpm")
    repo.sh("stage a; git commit -m '' || true")
    repo.reflect("edit", id_, "-m", "Two lock files drift apart.")
    repo.git("reset", "-q", "--hard")
    assert repo.json("show", id_)["body"] == "Two lock files drift apart."


def test_approving_that_draft_puts_the_edit_back(repo):
    saved = repo.json("add", "Use pnpm")
    repo.reflect("commit")
    repo.reflect("edit", saved["id"], "-m", "Two lock files drift apart.")
    repo.git("reset", "-q", "--hard")
    repo.reflect("drafts", "approve", "--all")
    assert "drift apart" in (repo / saved["path"]).read_text()
    assert repo.recall("pnpm") == ["Use pnpm"]


def test_a_stashed_edit_is_no_draft(repo):
    id_ = repo.add("Use pnpm")
    repo.reflect("commit")
    repo.reflect("edit", id_, "-m", "Two lock files drift apart.")
    repo.git("stash", "-q")
    assert repo.json("drafts")["lessons"] == []
    repo.sh("git stash pop -q; save a")
    assert repo.status() == []
