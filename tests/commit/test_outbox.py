"""Each item of the outbox ends as committed, as a draft, or as dropped with a reason."""

from functools import partial

import pytest

from reflectgit.commit.pre_commit import asks_to_amend

slow = partial(pytest.param, marks=pytest.mark.slow)

ON_BRANCH = (
    "git switch -qc t; save a x 'A\n\nLesson: Queues drain\nConfidence: 0.4'; git switch -q main"
)
SQUASH = "git merge -q --squash t; REFLECTGIT_DISABLE=1 git commit -qm Squashed"


def reasons(repo):
    return [item["reason"] for item in repo.json("status")["dropped"]]


def test_the_items_of_an_abandoned_branch_leave(repo):
    repo.sh(f"{ON_BRANCH}; git branch -qD t")
    assert [hit["origin"] for hit in repo.json("recall", "queues")["hits"]] == ["draft"]
    assert reasons(repo) == ["its commit is on no branch"]
    assert repo.outbox_size() == 0


@pytest.mark.slow
@pytest.mark.parametrize("records", ["always", "notable"])
def test_the_items_of_a_squashed_branch_are_committed_once(repo, records):
    repo.configure(f'[capture]\nrecords = "{records}"')
    repo.sh(f"{ON_BRANCH}; {SQUASH}")
    assert repo.recall("queues") == (["Queues drain"] if records == "always" else [])
    repo.sh("save b; git branch -qD t; save c")
    assert repo.recall("queues", "--branch", "HEAD") == ["Queues drain"]
    assert len(repo.at(".reflect").files_holding('"confidence": 0.4')) == 1
    assert repo.outbox_size() == 0


@pytest.mark.slow
def test_a_cherry_pick_leaves_the_branch_its_lesson(repo):
    repo.sh(f"{ON_BRANCH}; save m; git cherry-pick t; save b; git switch -q t")
    assert repo.recall("queues") == ["Queues drain"]


@pytest.mark.slow
def test_items_follow_a_branch_that_is_renamed_from_elsewhere(repo):
    repo.sh(f"{ON_BRANCH}; git switch -q t; git reset -q --hard main; save b x 'Lesson: Second'")
    repo.sh("git reset -q --hard main; git switch -q main; git branch -m t u; git branch -m u v")
    assert repo.recall("second") == []
    repo.sh("git switch -q v")
    assert [hit["origin"] for hit in repo.json("recall", "second")["hits"]] == ["repo"]


def test_a_new_lesson_is_carried_after_its_clone_moves(repo):
    repo.add("Portable")
    repo.sh("git config core.autocrlf true; git config core.safecrlf true; mv ../shop ../moved")
    repo.at("../moved").sh("printf 'a\\r\\n' > a; git add a; git commit -qm A")
    assert len(repo.at("../moved").tracked("lessons")) == 1


@pytest.mark.slow
def test_pending_records_do_not_pile_up(repo):
    repo.sh("put stray")
    for session in range(12):
        repo.stop(f"s{session}")
    assert len(repo.queued()) == 2
    repo.sh("rm stray; save a")
    assert repo.queued() == []
    assert reasons(repo) == ["the work that it describes is gone"]


@pytest.mark.slow
def test_a_reword_replaces_its_own_line_only(repo):
    repo.sh("save a x 'Lesson: First'; stage b; git commit -qnm 'Lesson: At night'")
    editors = "GIT_SEQUENCE_EDITOR='sed -i s/^pick/reword/' GIT_EDITOR='sed -i s/night/noon/'"
    repo.sh(f"{editors} git rebase -qi HEAD~")
    assert sorted(repo.recall()) == ["At noon", "First"]


@pytest.mark.parametrize(
    ("arguments", "amends"),
    [
        ("-a --amend", True),
        ("--amen -m x", True),
        ("-am --amend", False),
        ("--message --amend", False),
        ("--amend --no-amend", False),
        ("-- --amend", False),
    ],
)
def test_an_amend_is_told_by_its_arguments(arguments, amends):
    assert asks_to_amend(arguments.split()) is amends


@pytest.mark.slow
def test_a_commit_runs_no_more_git_for_a_fuller_outbox(repo):
    runs = []
    for branches in ("a", "b c d e"):
        work = 'git switch -qc $b main; save $b x "Lesson: About $b"'
        repo.sh(f"for b in {branches}; do {work}; done; git switch -q main; save warm{len(runs)}")
        trace = repo / f"../trace{len(runs)}"
        repo.git("config", "--global", "trace2.normalTarget", trace)
        repo.sh(f"save timed{len(runs)}")
        runs.append(trace.read_text().count(" start "))
    assert runs[0] == runs[1]
