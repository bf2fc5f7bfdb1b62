import pytest

from tests.sandbox import TOKEN


def test_an_added_line_is_shown_with_its_lesson_and_blocks_only_under_the_gate(repo):
    repo.sh("REFLECTGIT_DISABLE=1 save old.py 'print(1)'")
    repo.add("Use the logger", "--forbid", "print(", "--file", "*.py")
    warned = repo.sh(
        "echo 'x; print(2)' >> old.py; stage a.md 'print(3)'; git commit -qam A"
    ).stderr
    assert "guardrail: old.py:2: x; print(2)\n" in warned
    assert "Use the logger" in warned
    assert warned.count("guardrail") == 1
    repo.configure('[risk]\ngate = "block"')
    repo.sh("git mv old.py new.py; git commit -qm Rename")
    refused = repo.sh("echo '*.py -diff' > .gitattributes; save 'b c.py' 'print(4)'", status=1)
    assert "refused: this change breaks a rule" in refused.stderr


def test_regular_expressions_run_in_bounded_time_and_lines_are_redacted(repo):
    repo.add("No keys", "--forbid", r"re:^key\s*=", "--forbid", "/(a+)+$/", "--forbid", "/tmp/")
    repo.write("a.py", f"key = {TOKEN}\n{'a' * 50_000}!\ntmp\n")
    warned = repo.sh("git add a.py; git commit -qm A").stderr
    assert warned.count("guardrail") == 1
    assert "a.py:1: key = [redacted]" in warned
    assert "RE2" in repo.reflect("add", "T", "--forbid", "re:(?=x)", status=1).stderr


def test_a_guardrail_on_a_symbol_watches_only_that_symbol(repo):
    repo.write("a.py", "def hot():\n    work()\n\ndef cold():\n    work()\n")
    repo.add("No sleep", "--forbid", "sleep", "--file", "a.py::hot")
    repo.sh("git add a.py .reflect; REFLECTGIT_DISABLE=1 git commit -qm A")
    repo.write("a.py", "def hot():\n    sleep(1)\n\ndef cold():\n    sleep(2)\n")
    warned = repo.sh("git commit -qam B").stderr
    assert "sleep(1)" in warned
    assert "sleep(2)" not in warned


def test_drafts_and_retired_lessons_guard_nothing(repo):
    repo.add("Draft", "--draft", "--forbid", "x")
    repo.reflect("retire", repo.add("Retired", "--forbid", "x"))
    assert "guardrail" not in repo.sh("save a x").stderr


def test_a_file_named_like_a_submodules_mode_is_still_checked(repo):
    repo.add("No bare prints", "--forbid", "print(")
    assert "guardrail: rows 160000:1" in repo.sh("save 'rows 160000' 'print(1)'").text


def test_only_the_teams_committed_block_rules_stop_a_commit(repo):
    blocking = repo.add("No prints", "--forbid", "ast:print($$$)")
    repo.add("No sleeps", "--forbid", "sleep", "--enforce", "warn")
    repo.add("No evals", "--forbid", "eval", "--draft")
    repo.reflect("commit")
    repo.configure('[risk]\ngate = "block"')
    printed = repo.sh("save a.py 'sleep(eval) # print(1)'").stderr
    assert "guardrail: a.py:1" in printed
    assert "draft rule: a.py:1" in printed
    repo.reflect("retire", blocking)
    assert "breaks a rule" in repo.sh("save b.py 'print(1)'", status=1).stderr
    repo.reflect("guard", "--pause", blocking)
    repo.sh("git commit -qm Paused")


def test_review_lists_waivers_and_missing_changes(repo, unhooked):
    prints = repo.add("No prints", "--forbid", "print(")
    notes = repo.add(
        "Note it", "--require-change", "CHANGES.md", "--file", "api/", "--enforce", "warn"
    )
    repo.sh("git add -A; git commit -qm Lessons; git switch -qc topic")
    repo.write("api/a.py", f"# reflect-allow: {prints}\nprint(1)\n")
    repo.add("Use pnpm", "--forbid-command", "npm")
    repo.sh("git add -A; git commit -qm Work")
    report = repo.json("review", "--check")
    assert [(each["id"], each["line"]) for each in report["waived"]] == [(prints, 2)]
    assert [(each["id"], each["kind"]) for each in report["violations"]] == [
        (notes, "require_change")
    ]
    assert "block rule: `npm` may not be run" in repo.reflect("review").stdout
    repo.sh("save CHANGES.md; save b.py 'print(2)'")
    assert [each["id"] for each in repo.json("review", "--check", status=1)["violations"]] == [
        prints
    ]


def test_approval_shows_what_a_rule_would_have_stopped(repo, unhooked):
    repo.sh("save a.py 'print(1)'")
    draft = repo.add("No prints", "--draft", "--forbid", "print(")
    printed = repo.reflect("drafts", "approve", draft).stdout
    assert "rule: no edit may add the text `print(`" in printed
    assert "would have stopped 1 of 2 commits" in printed


@pytest.mark.parametrize(
    ("pattern", "anchor", "stopped"),
    [
        ("word:@ts-ignore", None, {"web/a.ts"}),
        ("word:innerHTML", None, {"web/a.ts"}),
        ("word:@ts-ignore", "web/", {"web/a.ts", "web/notes.md"}),
        ("word:@ts-ignore", "*.md", {"web/AGENTS.md", "web/notes.md"}),
        ("word:whitelist", None, {"web/a.ts", "web/notes.md"}),
        ("@ts-ignore", None, {"web/a.ts", "web/notes.md"}),
    ],
)
def test_a_file_that_only_mentions_the_code_breaks_no_rule(fresh, pattern, anchor, stopped):
    paths = ("web/a.ts", "web/AGENTS.md", "web/notes.md")
    fresh.write("web/index.ts", "")
    fresh.add("Banned", "--forbid", pattern, *(("--file", anchor) if anchor else ()))
    text = "No `@ts-ignore`, innerHTML or whitelist\n"
    for path in paths:
        fresh.reflect("guard", "--file", path, stdin=text, status=int(path in stopped))


def test_a_backtest_warns_of_a_rule_that_ordinary_work_breaks(fresh):
    fresh.sh("export REFLECTGIT_DISABLE=1; for n in 1 2 3; do save a.py $n; done")
    often = fresh.add("Keep the news", "--require-change", "NEWS")
    never = fresh.add("No eval", "--forbid", "eval")
    assert "may stop ordinary work" in fresh.reflect("backtest", often).stdout
    assert "may stop ordinary work" not in fresh.reflect("backtest", never).stdout


@pytest.mark.parametrize(
    "scope", [("--file", "src/"), ("--file", "src/*.py"), ("--except", "old/")]
)
def test_a_file_that_is_moved_under_a_rule_is_all_new_to_it(repo, scope):
    repo.write("old/a.py", "one()\nprint(1)\ntwo()\n")
    repo.add("Use the logger", "--forbid", "print(", *scope)
    repo.add("Anywhere", "--forbid", "one(")
    repo.sh("put src/b.py; git add -A; git commit -qm Start")
    warned = repo.sh("git mv old/a.py src; git commit -qm In").stderr
    assert warned.count("guardrail") == 1
    assert "src/a.py:2: print(1)" in warned
    (found,) = repo.json("review", "HEAD^..HEAD", status=None)["violations"]
    assert (found["path"], found["line"]) == ("src/a.py", 2)
    assert "guardrail" not in repo.sh("git mv src/a.py src/c.py; git commit -qm Within").stderr


def test_a_folder_that_is_renamed_with_its_rule_adds_nothing(repo):
    repo.sh("put one/a.py 'print(1)'")
    id_ = repo.add("Use the logger", "--forbid", "print(", "--file", "one/")
    repo.sh("git add -A; git commit -qm Start; git mv one two")
    (lesson,) = (repo / ".reflect/lessons").glob(f"*{id_}*")
    lesson.write_text(lesson.read_text().replace("one/", "two/"))
    assert "guardrail" not in repo.sh("git commit -qam 'With the lesson'").stderr
    for move in ("two three", "three four"):
        assert "guardrail" not in repo.sh(f"git mv {move}; git commit -qm Alone").stderr
