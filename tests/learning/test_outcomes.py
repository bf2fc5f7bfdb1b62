import shutil

import pytest

from tests.learning.past import NO_HOOKS, ago, commit
from tests.sandbox import Sandbox, make_env

CODE = "def total(items):\n    tax = 0.2\n\n    return sum(items) * tax\n"
FIXED = CODE.replace("0.2", "1.2")


def outcomes(repo):
    return [
        (each["commit"], each["kind"], each["by"]) for each in repo.json("outcomes")["outcomes"]
    ]


def states(repo):
    return sorted(
        (each["confidence"], each["outcome"]) for each in repo.json("outcomes")["reports"]
    )


def assessed(repo, days, path, confidence, text=CODE):
    repo.write(path, text)
    repo.git("add", path)
    repo.reflect("assess", "--confidence", confidence, env={"REFLECTION_AGENT": "codex"})
    return commit(repo, days, path, text, f"Add {path}", hooks=True)


@pytest.fixture(scope="module")
def assessed_cart(tmp_path_factory, initialised, scratch_path):
    """A history whose last commit added cart.py 90 days ago, with a confidence of 0.9."""
    folder = tmp_path_factory.mktemp("cart")
    shutil.copytree(initialised, folder / "shop")
    shop = Sandbox(folder / "shop", make_env(folder / "home", scratch_path))
    assessed(shop, 90, "cart.py", 0.9)
    return shop.root


@pytest.fixture
def cart(outside, assessed_cart):
    shutil.copytree(assessed_cart, outside.root, dirs_exist_ok=True)
    outside.git("update-index", "-q", "--refresh")
    yield outside
    assert outside.logged_errors() == ""


def revert(repo, *args, days=0):
    repo.git("revert", "--no-edit", *args, env=ago(days))
    return repo.git("rev-parse", "HEAD")


def test_a_revert_is_tied_to_the_record_that_it_deleted(cart):
    bad = cart.git("rev-parse", "HEAD")
    (record,) = cart.added(bad, ".reflect/reflections")
    by = revert(cart, bad)
    (found,) = cart.json("outcomes")["outcomes"]
    assert [found[key] for key in ("commit", "kind", "by", "records", "inferred")] == [
        bad,
        "revert",
        by,
        [record],
        True,
    ]
    assert not (cart / record).exists()
    assert cart.json("calibration")["by_agent"]["codex"]["brier"] == 0.81
    cart.reflect("outcomes")
    assert [each["title"] for each in cart.json("drafts")["lessons"]] == [
        '"Add cart.py" was reverted'
    ]
    assert cart.status() == []


def test_right_after_thirty_quiet_days_and_open_until_then(repo):
    assessed(repo, 31, "a.py", 0.6)
    commit(repo, 31, "b.py", "b", "Add b\n\nConfidence: 70%", hooks=True)
    assessed(repo, 29, "c.py", 0.8)
    commit(repo, 1, "d.py", "d", "Add d\n\nConfidence: 0.9")
    assert states(repo) == [(0.6, "confirmed"), (0.7, "confirmed"), (0.8, "open"), (0.9, "open")]


def test_an_amended_commit_counts_once(repo):
    commit(repo, 40, "a.py", "a", "Add a\n\nConfidence: 0.7", hooks=True)
    repo.sh("stage a.py more; stage b.py; git commit -q --amend --no-edit; save c.py", env=ago(40))
    assert states(repo) == [(0.7, "confirmed")]


@pytest.mark.parametrize(
    ("days", "text", "message", "found"),
    [
        (29, FIXED, "Fix the tax", True),
        (31, FIXED, "Fix the tax", False),
        (1, FIXED, "Raise the tax", False),
        (1, CODE.replace("    ", "\t").replace("\n\n", "\n"), "Fix the indentation", False),
        (1, CODE.replace("sum(items)", "sum(\nitems\n)"), "Fix a long line", False),
        (1, CODE + "\nother = 1\n", "Fix a missing name", False),
        (60, CODE + "#\n", 'Mind the tax\n\nFixes: {id:.12} ("Add cart.py")', True),
        (60, CODE + "#\n", "Mind the tax\n\nFixes: #1234567", False),
    ],
)
def test_follow_up_fixes(cart, days, text, message, found):
    first = cart.git("rev-parse", "HEAD")
    by = commit(cart, 90 - days, "cart.py", text, message.format(id=first))
    assert outcomes(cart) == [(first, "fix", by)] * found
    assert states(cart) == [(0.9, "corrected" if found else "confirmed")]


def test_blame_looks_through_white_space_and_renames_and_past_our_files(repo, unhooked):
    repo.git("config", "blame.ignoreRevsFile", "missing")
    repo.add("A lesson")
    repo.reflect("commit")
    first = commit(repo, 9, "ca rt é.py", CODE, "Add a cart")
    commit(repo, 8, "ca rt é.py", CODE.replace("    ", "  ") + "x = 1\n", "Tidy")
    repo.sh("git mv ca* basket.py; git commit -qm Rename", env=ago(7))
    by = commit(repo, 6, "basket.py", FIXED.replace("    ", "  ") + "x = 1\n", "Fix the tax")
    commit(repo, 5, repo.tracked("lessons")[0], "# Reworded", "Fix the lesson")
    assert outcomes(repo) == [(first, "fix", by)]


def test_a_revert_and_a_reference_survive_a_rebase_in_another_clone(repo):
    repo.git("switch", "-qc", "topic")
    one, two = assessed(repo, 9, "a.py", 0.9), assessed(repo, 9, "b.py", 0.8, "b\n")
    revert(repo, one)
    commit(repo, 0, "c.py", "c", f'Mind b\n\nFixes: {two[:12]} ("Add b.py")')
    repo.sh("git switch -q main; save other.py; git rebase -q main topic", env=NO_HOOKS)
    repo.git("clone", "-q", "--no-local", ".", "../clone")
    mind, undo, b, a = repo.git("rev-list", "-4", "HEAD").split()
    for each in (repo, repo.at("../clone")):
        assert outcomes(each) == [(b, "fix", mind), (a, "revert", undo)]
        assert states(each) == [(0.8, "corrected"), (0.9, "corrected")]


def test_a_fix_marks_only_its_own_part_of_a_squash(repo):
    repo.git("switch", "-qc", "topic")
    assessed(repo, 50, "a.py", 0.9)
    assessed(repo, 50, "b.py", 0.8, "b\n")
    repo.sh(
        "git switch -q main; git merge -q --squash topic; git commit -qm Both; git branch -qD topic",
        env=ago(45),
    )
    squash, by = repo.git("rev-parse", "HEAD"), commit(repo, 40, "a.py", FIXED, "Fix the tax")
    assert outcomes(repo) == ([(squash, "fix", by)])
    assert states(repo) == ([(0.8, "confirmed"), (0.9, "corrected")])
    revert(repo, by, squash)
    assert states(repo) == [(0.8, "corrected"), (0.9, "corrected")]


def test_a_reverted_merge_stands_for_its_commits(repo):
    repo.git("switch", "-qc", "topic")
    assessed(repo, 5, "a.py", 0.9)
    repo.sh("git switch -q main; git merge -q --no-ff --no-edit topic")
    merge, by = repo.git("rev-parse", "HEAD"), revert(repo, "-m1", "HEAD")
    assert outcomes(repo) == ([(merge, "revert", by)])
    assert states(repo) == ([(0.9, "corrected")])


def test_a_revert_in_other_words(cart):
    bad = cart.git("rev-parse", "HEAD")
    cart.sh("git revert -n HEAD; git commit -qm 'Back out the cart'")
    assert outcomes(cart) == [(bad, "revert", cart.git("rev-parse", "HEAD"))]


def test_a_person_overrules_and_it_outlives_a_rebase(repo):
    repo.git("switch", "-qc", "topic")
    bad = assessed(repo, 5, "a.py", 0.9)
    commit(repo, 4, "a.py", FIXED, "Fix the tax")
    repo.reflect("resolve", bad[:10], "--outcome", "confirmed", "-m", "The law changed")
    repo.reflect("commit")
    repo.sh("git switch -q main; save other.py; git rebase -q main topic", env=NO_HOOKS)
    assert repo.json("outcomes")["outcomes"][0]["overruled"] is True
    assert [repo.json("calibration")[key] for key in ("n", "inferred", "brier")] == [1, 0, 0.01]


def test_only_new_commits_are_read_and_blamed(repo):
    first = commit(repo, 9, "a.py", CODE, "Add a")
    by = commit(repo, 8, "a.py", FIXED, "Fix a")
    outcomes(repo)
    commit(repo, 7, "b.py", "b", "Add b")
    repo.git("config", "--global", "trace2.normalTarget", str(repo / "../trace"))
    repo.reflect("outcomes")
    trace = (repo / "../trace").read_text()
    assert " blame " not in trace
    assert f"--no-walk {repo.git('rev-parse', 'HEAD')} --" in trace
    repo.git("reset", "-q", "--hard", first)
    assert outcomes(repo) == []
    repo.git("reset", "-q", "--hard", by)
    assert outcomes(repo) == [(first, "fix", by)]


def test_a_shallow_clone_blames_nothing_on_its_edge(repo):
    first = commit(repo, 9, "a.py", CODE, "Add a")
    commit(repo, 8, "b.py", "b", "Add b")
    by = commit(repo, 7, "a.py", FIXED, "Fix a")
    repo.git("clone", "-q", "--depth=2", f"file://{repo.root}", "../clone")
    clone = repo.at("../clone")
    assert outcomes(clone) == ([])
    assert "--unshallow" in clone.reflect("outcomes").stderr
    clone.git("fetch", "-q", "--unshallow")
    assert outcomes(clone) == [(first, "fix", by)]


def test_a_fix_that_restores_the_old_line_is_a_fix(repo):
    commit(repo, 50, "a.py", FIXED, "Add a")
    bad, by = (
        commit(repo, 9, "a.py", CODE, "Simplify"),
        commit(repo, 8, "a.py", FIXED, "Fix the tax"),
    )
    assert outcomes(repo) == [(bad, "fix", by)]


@pytest.mark.parametrize(
    ("hooks", "message"),
    [
        pytest.param("", "--no-edit", marks=pytest.mark.slow),
        ("", "-m 'Revert both'"),
        ("export REFLECTGIT_DISABLE=1;", "--no-edit"),
        ("export REFLECTGIT_DISABLE=1;", "-m 'Revert both'"),
    ],
)
def test_one_revert_of_several_commits(repo, hooks, message):
    repo.sh(f"{hooks} save a.py; save b.py; git revert -n HEAD HEAD~1; git commit -q {message}")
    by, *undone = repo.git("rev-list", "-3", "HEAD").split()
    assert sorted(outcomes(repo)) == sorted((each, "revert", by) for each in undone)


def test_a_squash_keeps_every_confidence_line(repo):
    repo.git("switch", "-qc", "topic")
    commit(repo, 9, "a.py", "a", "Add a\n\nConfidence: 0.9", hooks=True)
    commit(repo, 9, "b.py", CODE, "Add b\n\nConfidence: 0.3", hooks=True)
    repo.sh("git switch -q main; git merge -q --squash topic; git commit -q --no-edit")
    commit(repo, 0, "b.py", FIXED, "Fix b")
    assert states(repo) == [(0.3, "corrected"), (0.9, "open")]


def test_an_amends_confidence_replaces_the_earlier_one(repo):
    assessed(repo, 40, "a.py", 0.9)
    repo.sh("stage a.py new")
    repo.reflect("assess", "--confidence", 0.5)
    repo.git("commit", "-q", "--amend", "--no-edit", env=ago(40))
    assert states(repo) == [(0.5, "confirmed")]


def test_work_that_was_given_up_is_not_scored(repo):
    repo.sh("stage a.py")
    repo.reflect("assess", "--confidence", 0.9)
    repo.git("reset", "-q", "--hard")
    repo.reflect("commit", env=ago(40))
    assert states(repo) == []


def test_blame_is_right_when_clocks_are_out_of_order(repo):
    first = commit(repo, 10, "a.py", CODE, "Add a")
    commit(repo, 60, "b.py", "b", "Add b")
    by = commit(repo, 0, "a.py", FIXED, "Fix a")
    assert outcomes(repo) == [(first, "fix", by)]
