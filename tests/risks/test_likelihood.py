import json
from math import exp, log


def each(repo, *args):
    lines = repo.reflect("risk", "--each", "--json", *args).stdout.splitlines()
    return {row["commit"]: row["likelihood"] for row in map(json.loads, lines)}


def test_the_formula_and_its_explanation(fresh):
    fresh.sh("save a/x.py 1 'Fix one'; save a/x.py 2 'fix: two'; save a/x.py 3 Feature")
    fresh.sh("seq 10 19 > a/x.py; stage b/y.py; git add -A")
    found = fresh.json("risk")
    assert found["likelihood"] == round(1 / (1 + exp(2.96 - 0.43 * log(12) - 0.73 * log(3))), 4)
    assert found["likelihood_reason"] == "11 lines added in 2 folders; a/x.py had 2 earlier fixes"
    assert [file["path"] for file in found["files"]] == ["a/x.py", "b/y.py"]
    assert (found["score"], found["history"]) == (0, "full")


def test_it_uses_neither_its_own_message_nor_anything_but_ancestors(fresh):
    fresh.sh("save a 0; git switch -qc side; save a 1 'Fix on the side'; git switch -q main")
    fresh.sh("save a 2 Plain")
    plain = fresh.json("risk", "HEAD")["likelihood"]
    fresh.sh("git commit -q --amend -m 'Fix a crash'")
    commit = fresh.git("rev-parse", "HEAD")
    fresh.sh("git merge -q -s ours side -m Merge; save a 3 'Fix again'; save a 4")
    scores = each(fresh)
    assert scores[commit] == plain
    for id_ in fresh.git("rev-list", "--no-merges", "HEAD").split():
        assert scores[id_] == fresh.json("risk", id_)["likelihood"]
    assert each(fresh, "HEAD~2..HEAD").items() <= scores.items()


def test_kept_counts_follow_a_rewrite_and_a_clone_that_is_deepened(fresh):
    def fixes(repo):
        return repo.json("risk", "HEAD")["likelihood_reason"].partition("; ")[2]

    fresh.sh("save a.py 0; save a.py 1 'Fix one'; save a.py 2 'Fix two'; save a.py 3")
    assert fixes(fresh) == "a.py had 2 earlier fixes"
    fresh.sh("git reset -q --hard HEAD~2; save a.py 4; save a.py 5")
    assert fixes(fresh) == "a.py had 1 earlier fix"
    fresh.sh("git reset -q --hard HEAD~2; save a.py 6 'Fix three'; save a.py 7; save a.py 8")
    fresh.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
    assert fixes(fresh) == "a.py had 2 earlier fixes"
    fresh.git("clone", "-q", "--depth=2", fresh.root.as_uri(), "../clone")
    clone = fresh.at("../clone")
    assert fixes(clone) == "history is missing from this shallow clone"
    clone.git("fetch", "-q", "--unshallow")
    assert fixes(clone) == "a.py had 2 earlier fixes"


def test_changelogs_locks_and_docs_are_not_the_files_to_read_first(fresh):
    fresh.sh("seq 900 | tee CHANGELOG.md uv.lock > /dev/null; seq 9 > a.md; seq 2 > a.py")
    fresh.sh("git add -A")
    found = fresh.json("risk")
    assert [file["path"] for file in found["files"]] == ["a.py"]
    assert found["likelihood_reason"].startswith("11 lines added in 1 folder, not counting 1,800")
