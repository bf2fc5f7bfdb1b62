import json

import pytest

from reflectgit.git.repo import Repo
from reflectgit.lesson.library import Library
from tests.exchange.review_samples import ADVICE, TITLE, github, gitlab, imported, stored, titles

CODE = "import time\n\ndef handle():\n    time.sleep(1)\n"
ONE, TWO = github(1, ADVICE), github(2, "Thanks!")


@pytest.mark.parametrize(
    "saved",
    [
        [ONE, TWO],
        [[ONE], [TWO]],
        json.dumps([ONE]) + json.dumps([TWO]),
        f"\ufeff{json.dumps(ONE)}\r\n{json.dumps(TWO)}\r\n",
        [{"id": "d1", "notes": [gitlab(1, ADVICE), gitlab(2, "Done")]}],
        [gitlab(1, ADVICE), gitlab(2, "Lesson: added 1 commit", system=True)],
        [ONE, 3, {"body": None, "user": None, "path": 1}],
    ],
)
def test_each_way_to_save_them(fresh, saved):
    assert titles(imported(fresh, saved)) == [TITLE]


@pytest.mark.parametrize(
    ("saved", "reason"),
    [
        ('[{"id":\n', "comments.json:2: is not valid JSON"),
        ('{"message": "Not Found"}', "holds no review"),
    ],
)
def test_a_file_that_is_no_list_of_comments(fresh, saved, reason):
    file = fresh.write("../comments.json", saved)
    assert reason in fresh.reflect("import", "--from", "reviews", str(file), status=1).stderr


def test_a_draft_is_anchored_and_linked_and_names_nobody(fresh):
    fresh.write("app.py", CODE)
    hunk = "@@ -1 +1,2 @@\n def handle():\n-    pass\n+    time.sleep(1)"
    comments = [
        github(1, f"@bob-k {ADVICE} As ada-l found.", diff_hunk=hunk, original_line=90),
        github(
            2, "Lesson: Close the pool, says @bob-k", diff_hunk="@@ -1 +1 @@\n+pool = open_pool()"
        ),
        github(3, "Lesson: Stay inside", path="../../etc/passwd"),
        github(4, "Lesson: Buy ours", user={"login": "Copilot", "type": "Bot"}),
    ]
    drafts = imported(fresh, comments)["drafts"]
    assert {draft["source"][-2:]: draft["anchors"] for draft in drafts} == {
        "r1": ["app.py:4-4"],
        "r2": ["app.py"],
        "r3": [],
    }
    assert "bob-k" not in stored(fresh)
    assert "ada-l" not in stored(fresh)


def test_gitlab_lines_are_read_from_the_reviewed_commit(fresh):
    fresh.write("app.py", CODE)
    fresh.sh("git add app.py; REFLECTGIT_DISABLE=1 git commit -qm App")
    fresh.sh("git remote add origin git@gitlab.com:a/b/c.git")
    fresh.write("app.py", f"# Moved down\n{CODE}")
    position = {
        "new_path": "app.py",
        "new_line": 4,
        "head_sha": fresh.git("rev-parse", "HEAD").strip(),
    }
    (draft,) = imported(fresh, [gitlab(5, ADVICE, position=position)])["drafts"]
    assert draft["anchors"] == ["app.py:5-5"]
    assert draft["source"] == "https://gitlab.com/a/b/c/-/merge_requests/7#note_5"


def test_advice_with_no_reason_has_to_recur_across_pull_requests(fresh):
    first, again = (
        "Use `logger` instead of `print`.",
        "Please use the logger rather than print here",
    )
    assert titles(imported(fresh, [github(1, first), github(2, again)])) == []
    assert titles(imported(fresh, [github(1, first), github(2, again, pull=2)])) == [first[:-1]]


def test_a_nit_is_passed_over(fresh):
    assert imported(fresh, [github(1, f"Nit. {ADVICE}")])["skipped"]["a nit"] == 1


def test_advice_that_its_author_took_back(fresh):
    report = imported(fresh, [ONE, github(2, "Never mind, I misread.", in_reply_to_id=1)])
    assert (titles(report), report["skipped"]["taken back in its thread"]) == ([], 1)


def test_a_second_import_adds_nothing_whatever_was_decided(fresh):
    comments = [github(n, f"Lesson: {title}") for n, title in enumerate(("Tea", "Milk", "Rum"))]
    kept, dropped, _ = (draft["id"] for draft in imported(fresh, comments)["drafts"])
    fresh.reflect("drafts", "approve", kept)
    fresh.reflect("drafts", "reject", dropped)
    assert titles(imported(fresh, comments)) == []


def test_no_agent_gets_a_draft_until_it_is_approved(fresh):
    fresh.write("app.py", CODE)
    comment = github(1, "Never run `npm install`, because it rewrites the lockfile.")
    (draft,) = imported(fresh, [comment])["drafts"]

    def served():
        entries = Library.of_work_tree(Repo(fresh.root)).served
        return [rule.kind for entry in entries for rule in entry.lesson.rules]

    def recalled():
        return draft["id"] in fresh.reflect("recall", "npm install lockfile", "--json").stdout

    assert (served(), recalled()) == ([], False)
    fresh.reflect("drafts", "approve", draft["id"])
    assert (served(), recalled()) == (["forbid_command"], True)
