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
    assert "refused: this change adds a line that a lesson forbids" in refused.stderr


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
