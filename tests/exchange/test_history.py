from reflectgit.base import ids
from reflectgit.exchange.history import lesson_of_fix, lesson_of_revert
from reflectgit.git.change import FileChange
from reflectgit.git.revisions import Commit
from tests.exchange.drafted import anchors, drafts, titles
from tests.sandbox import TOKEN

HISTORY = f"""
save src/cache.py 0; save src/pool.py "$(seq 20)"; save old.py 0; save src/ui.py 0
save src/cache.py 1 "Cache prices"
git revert -n HEAD; git commit -qm 'Revert "Cache prices"' -m "This reverts commit $(git rev-parse HEAD).

Customers saw stale prices because nothing evicts them. Found with {TOKEN}."
stage tests/test_pool.py
save src/pool.py "$(seq 21)" "fix(db): close the pool before forking

The hang was caused by a socket that children shared.

Signed-off-by: Ana <ana@shop-corp.com>"
save src/ui.py 1 "Fix the button"
save README.md 1 "Fix a typo because it was wrong"
save old.py 1 "Fix the parser, because it looped"
save src/ui.py 2 "Animate the button"; git revert --no-edit HEAD
save src/ui.py 3 "Fix a flicker because of the timer"; git revert --no-edit HEAD
git revert --no-edit HEAD
git rm -q old.py; git mv src/pool.py src/db.py; git commit -qm Tidy
"""


def test_reverts_and_explained_fixes_best_first(fresh):
    fresh.sh(HISTORY)
    best = '"Cache prices" was reverted: Customers saw stale prices because nothing evicts them'
    assert titles(fresh.json("import", "--from", "history", "-n", "1")) == [best]
    assert fresh.json("import", "--from", "history", "-n", "1")["drafts"] == []
    report = fresh.json("import", "--from", "history")
    assert titles(report) == [
        "Fix in db: close the pool before forking",
        "Fix a flicker because of the timer",
        '"Animate the button" was reverted',
    ]
    assert report["skipped"] == dict.fromkeys(
        (
            *("restores a reverted change", "reverted later", "trivial"),
            *("a fix that gives no cause", "its files are gone", "already known"),
        ),
        1,
    )
    found = drafts(fresh)
    fix = found["Fix in db: close the pool before forking"]
    commit, day = fresh.git("log", "--grep=forking", "--format=%H %as").split()
    assert fix.id == ids.id_from(f"commit {commit}".encode())
    assert (fix.body, fix.created) == ("The hang was caused by a socket that children shared.", day)
    assert (anchors(fix), anchors(found[best])) == (["src/db.py"], ["src/cache.py"])
    assert "Found with [redacted]." in found[best].body


def test_a_shallow_clone_says_so(fresh):
    fresh.sh("save a.py; save a.py 2 'Fix a, because b'; git clone -q --depth 1 file://$PWD ../c")
    assert "--unshallow" in fresh.at("../c").reflect("import", "--from", "history").stderr


def test_any_revert_gives_a_draft():
    deleted = [FileChange("src/new/a.py", "D"), FileChange(".reflect/lessons/a.md", "D")]
    lesson = lesson_of_revert(Commit("a" * 40, (), 0, ""), deleted)
    assert (lesson.title, anchors(lesson)) == ("Commit aaaaaaaaaaaa", ["src/new/"])


def test_a_squash_does_not_say_its_subject_twice_nor_keep_its_emoji():
    subject, cause = "🐛 fix(cli): close the pool", "It hung because of a socket."
    commit = Commit("a" * 40, (), 0, f"{subject} (#7)\n\n* {subject}\n\n{cause}", 0)
    lesson = lesson_of_fix(commit, [])
    assert (lesson.title, lesson.body) == ("Fix in cli: close the pool (#7)", cause)
