"""post-commit's shim starts Python only if pre-commit left something to do."""

import pytest

from reflectgit.records.self_report import read_trailers

slow = pytest.mark.slow


def starts_post_commit(repo, script):
    """Whether a commit of the script got as far as running our post-commit."""
    shim = repo / ".git/hooks/post-commit"
    spy = repo.script(".git/spy", "touch .git/started; exec git-reflect hook post-commit")
    lines = shim.read_text().splitlines()
    shim.write_text("\n".join(f"python={spy}" if s.startswith("python=") else s for s in lines))
    repo.sh(script)
    return (repo / ".git/started").exists()


def test_an_ordinary_commit_needs_none_and_is_not_taken_for_an_aborted_one(repo):
    assert not starts_post_commit(repo, "save a.py")
    record = repo.added(folder=".reflect")
    repo.sh("git reset -q --soft HEAD~; git commit -qm Again")
    assert repo.added(folder=".reflect") == record
    assert repo.status() == repo.queued() == []


@pytest.mark.parametrize(
    "line",
    [
        "  - LESSON : Queues drain at night",
        pytest.param("Confidence: 0.4", marks=slow),
        pytest.param("Most likely wrong: the retry", marks=slow),
        pytest.param("Known-not-in-diff\xa0: the flag", marks=slow),
    ],
)
def test_a_message_with_one_of_our_lines_is_read(repo, line):
    assert any(read_trailers(line))
    assert starts_post_commit(repo, f"save a.py x 'Change\n\n{line}'")


ABORTED = "stage a.py; GIT_EDITOR=false git commit -q || true"


@slow
@pytest.mark.parametrize(
    "script",
    [
        "stage .reflect/lessons/a.md 'Queues drain'; save a.py",
        "stage a.py; git reflect assess --confidence 0.5; git commit -qm A",
        f"{ABORTED}; git reflect assess --confidence 0.5; git commit -qnm A",
        f"{ABORTED}; git reflect risk --ack; git commit -qnm A",
        f"{ABORTED}; git commit -qn --amend -m A",
        f"{ABORTED}; git reset -q; stage b.py; git commit -qnm B",
        f"{ABORTED}; stage .reflect/lessons/a.md 'Queues drain'; git commit -qnm A",
    ],
)
def test_any_other_commit_than_the_planned_one_is_looked_at(repo, script):
    assert starts_post_commit(repo, script)
