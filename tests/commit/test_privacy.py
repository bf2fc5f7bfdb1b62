"""Nothing private is committed unseen."""

import pytest

from reflectgit.records.self_report import read_trailers
from reflectgit.safety.credentials import without_credentials

PASSWORD = "Tr0ub4" + "dorX9q"


def in_head(repo, text):
    return bool(repo.git("grep", "-li", text, "HEAD", "--", ".reflect", status=None))


@pytest.mark.parametrize(
    "page",
    [
        "| user | password |\n|---|---|\n| guest | none |\n| admin | {} |",
        "user | **Password** (staging)\r\n--|--\r\nadmin | `{}`\r\n",
        "| Password                                 | {} |",
        "+----+\n| name | passwd |\n+----+\n| root | {} |\n+----+",
        "user\tpassword\nadmin\t{}",
        "Password:\n```\n{}\n```",
        "The staging password is\n\n~~~text\n{}\n~~~",
        "## Password\n\n`{}`",
        "**Password**\n\n    {}",
        "- Password:\n  - {}",
        "Password:\n> {}",
    ],
)
def test_a_password_is_found_where_the_layout_sets_it_apart(page):
    assert without_credentials(page.format(PASSWORD)) == page.format("[redacted]")


@pytest.mark.parametrize(
    "page",
    [
        "| field | password |\n|---|---|\n| hash | argon2id |\n| set by | `$DB_PASSWORD` |",
        "| password | note |\n|---|---|\n| required | Sprint24 |",
        "| user | password |\n\n| build | id |\n| a | Sprint24 |",
        "Password:\n```\n<your password>\n```",
        "password:\n  secretKeyRef2:\n    name: db",
        "Reset the password\nSprint24",
    ],
)
def test_a_page_about_passwords_passes(page):
    assert without_credentials(page) == page


@pytest.mark.parametrize(
    "message",
    [
        "Add Quiz\n\nFields:\n- lesson: foreign key\n- confidence: 0.2 by default",
        "Add Quiz\n\nFields:\n\n* Lesson: foreign key\n* Confidence: 0.2",
        "Add Quiz\n\n- lesson: foreign key",
        "Add Quiz\n\nIt has:\n\nlesson: foreign key\nconfidence: 0.2",
        "Add Quiz\n\n    lesson: Lesson\n    confidence: 0.2",
        "Add Quiz\n\n```yaml\nLesson: intro\n```",
        "Add Quiz\n\nEach quiz belongs to one\nlesson: the first that it names.",
        "lesson: sort the quizzes",
    ],
)
def test_a_message_about_lessons_states_none(message):
    assert not any(read_trailers(message))


@pytest.mark.parametrize(
    "message",
    [
        "Add Quiz\n\nFields:\n- name\n\nLesson: Real",
        "Add Quiz (#2)\n\n* Add a model\n\n* Lesson: Real",
        "Add Quiz\n\n- Add a model\n- Lesson: Real",
        "Squashed commit of the following:\n\ncommit 1\n\n    Fields:\n    - a\n\n    Lesson: Real",
    ],
)
def test_a_lesson_line_counts_beside_a_list(message):
    assert read_trailers(message).lessons == ("Real",)


def test_what_git_ignores_stays_out_and_is_not_lost(fresh):
    fresh.sh("save a; echo .reflect/ >> .git/info/exclude; git reflect init")
    assert "git ignores" in fresh.reflect("add", "Quote high").stderr
    fresh.sh("stage b")
    fresh.reflect("assess", "--confidence", "0.3")
    assert fresh.json("commit")["paths"] == []
    assert fresh.sh("save b b 'Lesson: Invoice early'").text == ""
    fresh.sh("save c")
    assert fresh.tracked("") == fresh.status() == []
    assert fresh.recall("invoice") + fresh.recall("quote") == ["Invoice early", "Quote high"]
    assert fresh.outbox_size() == 0


def test_what_comes_from_an_ignored_file_is_personal(repo):
    repo.write(".gitignore", "notes.md\n")
    repo.write("notes.md", "- Never ask Bob for reviews, because he is away.\n")
    repo.write("CLAUDE.local.md", "- Always quote high, because they pay late.\n")
    repo.sh("ln -s notes.md AGENTS.md")
    repo.reflect("import")
    repo.write_draft("old.md", "---\nid: old\ntitle: Drafted earlier\nsource: notes.md:1\n---\n")
    approved = repo.json("drafts", "approve", "--all")["lessons"]
    assert [lesson["origin"] for lesson in approved] == ["user"] * 3
    assert not (repo / ".reflect/lessons").exists()


@pytest.mark.parametrize("private", [["--draft"], ["--scope", "user"]])
def test_a_note_is_as_private_as_its_lesson_and_still_counts(repo, private):
    id_ = repo.add("The sandbox resets nightly", *private)
    assert repo.json("confirm", id_, "-m", "Anna said so")["event"] is None
    assert repo.json("show", id_)["confidence"] == "user-confirmed"
    assert repo.status() == []


def test_a_commit_shows_the_notes_that_it_carries(repo):
    id_ = repo.add("The sandbox resets nightly")
    repo.reflect("dispute", id_, "--agent", "bot", "-m", "Anna said not")
    assert "Anna said not" in repo.reflect("commit", "--dry-run").stdout
    assert "adding a note: Anna said not" in repo.sh("save a").text


def test_a_record_names_the_project(repo):
    repo.sh("git remote add upstream git@example.com:acme/store.git; save a")
    assert [(each["repo"], each["task_ref"]) for each in repo.records()] == [
        ("store", "store#main")
    ]


@pytest.mark.parametrize(
    "undo",
    [
        "git reset -q --soft HEAD~; git rm -q --cached layoffs.csv",
        "git reset -q HEAD~; git add a .reflect",
        "git reset -q HEAD~; git reflect commit; git add a",
    ],
)
def test_nothing_names_a_file_that_was_taken_out_of_its_commit(repo, undo):
    repo.sh("stage a; stage layoffs.csv")
    repo.reflect("assess", "--confidence", "0.3")
    repo.sh(f"git commit -qm Work; {undo}; git commit -qm Work")
    assert not in_head(repo, "layoffs")
    assert in_head(repo, '"confidence": 0.3')
    assert repo.status() == ["?? layoffs.csv"]


def test_a_moved_anchor_does_not_take_unstaged_words_along(repo):
    repo.sh("save old.py")
    path = repo.json("add", "It is slow", "--file", "old.py")["path"]
    repo.sh(f"git mv old.py new.py; git commit -qm Move; echo 'Blame Anna' >> {path}")
    assert "Moved" in repo.reflect("check", "--fix").stdout
    repo.sh("save b")
    assert not in_head(repo, "Anna")


def test_a_lesson_deleted_after_an_aborted_commit_is_not_committed(repo):
    path = repo.json("add", "Blame Anna")["path"]
    repo.sh(f"stage a; GIT_EDITOR=false git commit -q || true; rm {path}; git commit -qm A")
    assert not in_head(repo, "Anna")


def test_approval_shows_every_word_first_and_asks_once_on_a_terminal(repo):
    text = "---\nid: one\ntitle: Use pnpm\nticket: bigbank\n---\n\nSaid after db7 failed\n"
    repo.write_draft("one.md", text)
    repo.add("Use uv", "--draft")
    refused = repo.in_terminal("drafts", "approve", "--all", typed="\n")
    shown, _ = refused.split("Approve 2 drafts? [y/N]")
    assert all(line in shown for line in text.splitlines())
    assert repo.status() == []
    assert "Approved" in repo.in_terminal("drafts", "approve", "one", typed="y\n")
    assert (repo / ".reflect/lessons/one.md").read_text() == text
    shown, _ = repo.reflect("drafts", "approve", "--all").stdout.split("Approved")
    assert "title: Use uv" in shown
