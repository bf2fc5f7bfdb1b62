import sys

import pytest

from tests.sandbox import PrivateFolder, index_env


def lesson(repo, id_, title, body="", more=""):
    repo.write(f".reflect/lessons/{id_}.md", f"---\ntitle: {title}\n{more}\n---\n{body}")


def ids(repo, *args):
    return [hit["id"] for hit in repo.json("recall", *args)["hits"]]


@pytest.mark.parametrize(
    ("better", "boost"),
    [
        ("confidence: verified", "confidence"),
        ("created: 2999-01-01", "recency"),
        ("tags: [cache]", "tag"),
        ("anchors: [base.txt]", "anchored to a file at hand"),
    ],
)
def test_a_boost_breaks_a_tie_and_is_explained(repo, better, boost):
    glob = "anchors: ['*.txt']"
    has_anchor = better.startswith("anchors")
    lesson(repo, "a", "Cache keys expire", more="" if has_anchor else glob)
    lesson(repo, "b", "Cache keys expire", more=better if has_anchor else f"{better}\n{glob}")
    best = repo.json("recall", "cache", "--explain", "--file", "base.txt")["hits"][0]
    assert (best["id"], list(best["explain"]["terms"])) == ("b", ["cach"])
    assert 1 < best["explain"]["boosts"][boost] <= 1.25
    assert boost in repo.reflect("recall", "cache", "--explain", "--file", "base.txt").stdout


def test_no_boost_outvotes_relevance(repo):
    lesson(repo, "old", "Redis cache keys expire", more="created: 2001-01-01")
    lesson(repo, "new", "Cache warming", more="confidence: user-confirmed\ncreated: 2999-01-01")
    assert ids(repo, "redis cache expiry keys") == ["old", "new"]


def test_other_branches_do_not_change_a_branchs_scores(repo, unhooked):
    for number in range(5):
        lesson(repo, f"m{number}", "Cache " + "retry " * number, "filler " * number)
    repo.sh("git add -A; git commit -qm Main")
    before = repo.json("recall", "cache retry")
    repo.sh("git switch -qc other")
    for number in range(30):
        lesson(repo, f"o{number}", f"Retry {number}")
    assert repo.recall("retry")
    repo.sh("git add -A; git commit -qm Other; git switch -q main")
    assert repo.json("recall", "cache retry") == before


def test_many_single_additions_keep_the_index_in_few_segments(repo):
    for number in range(40):
        lesson(repo, f"n{number}", f"Topic {number}")
        assert len(repo.recall("topic", "-n", "99")) == number + 1
    assert 0 < len({file.parent for file in PrivateFolder(repo).search_index()}) <= 4


def test_a_misspelt_word_gets_a_suggestion(repo):
    lesson(repo, "a", "Migrations lock the orders table")
    assert repo.json("recall", "migartions")["suggestion"] == "migrations"
    assert repo.json("recall", "migrations")["suggestion"] is None
    assert "Did you mean: lock orders" in repo.reflect("recall", "lock ordres").stdout


@pytest.mark.parametrize("others", [0, 29])
def test_strict_abstains_in_a_small_store(repo, others):
    lesson(repo, "a", "Stripe delivers a webhook more than once", "Add a check to the test file.")
    for number in range(others):
        lesson(
            repo, f"o{number}", f"Service{number} keeps queue{number} small", "It was slow before."
        )
    for query in ("webhook", "why does the stripe webhook handler charge twice?"):
        assert ids(repo, "--strict", query) == ["a"]
    for query in ("add a test for this file", "check that it works once more and then commit"):
        assert ids(repo, "--strict", query) == []
        assert ids(repo, query)[0] == "a"


def test_a_list_number_is_no_evidence(repo):
    lesson(repo, "a", "Upgrade OpenSSL to 1.1.1", "Version 1.1.0 has a hole, as 1.0.1 had.")
    assert ids(repo, "--strict", "yes, do the fix for 1 first") == []
    assert ids(repo, "--strict", "are we on openssl 1.1.1?") == ["a"]


def test_the_cause_is_found_from_the_symptom(repo):
    lesson(repo, "symptom", "Checkout hangs at noon", "The log shows PoolTimeoutError.")
    lesson(repo, "shared", "PoolTimeoutError means connections leaked")
    lesson(
        repo, "stated", "Exports crawl", more="relations:\n  - batch reports causes slow exports"
    )
    lesson(repo, "cause", "Batch reports hold table locks")
    lesson(repo, "apart", "Fonts load late")
    assert ids(repo, "checkout hangs") == ["symptom", "shared"]
    assert (
        ids(repo, "checkout hangs", "--no-graph")
        == ids(repo, "checkout hangs", "--strict")
        == ["symptom"]
    )
    assert (ids(repo, "crawl"), ids(repo, "crawl", "--strict")) == (["stated", "cause"], ["stated"])
    shown = repo.json("show", "shared")
    assert shown["entities"] == [{"name": "pooltimeouterror", "type": "error"}]
    assert [each["id"] for each in shown["related"]] == ["symptom"]
    repo.reflect("retire", "shared")
    assert ids(repo, "checkout hangs") == ["symptom"]


def test_without_a_model_recall_falls_back_and_doctor_says_so(repo):
    assert "keywords alone" in repo.reflect("doctor").stdout
    pytest.importorskip("onnxruntime")
    assert "holds no model" in repo.reflect("semantic", "setup", ".", status=1).stderr


@pytest.mark.tools
def test_the_real_model(repo):
    from tests.agent.talk import Agent

    if sys.version_info >= (3, 15):
        pytest.skip("onnxruntime has no build for this Python")
    lesson(repo, "a", "Stripe delivers a webhook more than once", "Customers get charged twice.")
    lesson(repo, "b", "Fonts load late on the landing page")
    repo.sh("git add -A; git commit -qm Two; git switch -qc topic")
    query = "duplicate payment notifications bill people two times"
    assert ids(repo, query) == []
    repo.reflect("semantic", "setup", env=index_env())
    assert ids(repo, query) == ["a"]
    assert ids(repo, query, "--no-semantic") == []
    homonym = ("--strict", "pilots landing a plane in a crosswind")
    assert (ids(repo, *homonym, "--no-semantic"), ids(repo, *homonym)) == (["b"], [])

    lesson(repo, "c", "The landing page's typefaces are loading late")
    repo.sh("git add -A; git commit -qm Again")
    assert repo.json("review")["added"][0]["duplicates"] == ["b"]

    prompt = "our payment provider sent the same webhook again and we billed the user a second time"
    assert Agent(repo).say(prompt) == ""
    repo.reflect("semantic", "setup", "--hooks", env=index_env())
    assert "Stripe" in Agent(repo).say(prompt)
    repo.sh("rm -r ~/.cache/huggingface")
    assert (ids(repo, query), ids(repo, "fonts")) == ([], ["b"])
    assert "are gone" in repo.reflect("doctor").stdout
