"""Which lessons a client has in its context already."""

import pytest

from reflectgit.agent.instruction_files import Loaded
from reflectgit.anchors.passages import pin_paragraph
from reflectgit.git.repo import Repo
from reflectgit.lesson.model import Anchor, Lesson
from tests.agent.talk import Agent
from tests.exchange.drafted import drafts
from tests.in_process import enter

RULE = "## Money\n\n- Amounts are **integers**\n  in cents. Floats drift.\n"
LESSON = Lesson("a", "Money: Amounts are integers in cents", "Floats drift.")


@pytest.fixture(autouse=True)
def scratch_home(fresh, monkeypatch):
    enter(monkeypatch, fresh.root, fresh.env)


def having(repo, lesson=LESSON, paths=(), cwd="."):
    opened = Repo(str(repo.at(cwd).root))
    clients = ("claude", "codex", "copilot", "gemini")
    return " ".join(name for name in clients if Loaded(opened, name, paths).has(lesson))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"CLAUDE.md": RULE}, "claude copilot"),
        ({"AGENTS.md": RULE}, "claude codex copilot"),
        ({"AGENTS.md": RULE, "CLAUDE.md": "Not `@AGENTS.md`"}, "codex copilot"),
        ({"AGENTS.md": RULE, "CLAUDE.md": "@AGENTS.md @CLAUDE.md"}, "claude codex copilot"),
        ({"AGENTS.md": RULE, "AGENTS.override.md": "Other"}, "claude copilot"),
        ({"AGENTS.md": "word " * 7000 + f"\n{RULE}"}, "claude copilot"),
        ({"GEMINI.md": "See @./a/b.md.", "a/b.md": "@c.md", "a/c.md": RULE}, "gemini"),
        ({"CLAUDE.md": "@../outside.md", "../outside.md": RULE}, ""),
        ({".claude/rules/a/b.md": RULE}, "claude"),
        ({".github/instructions/a.instructions.md": f"---\napplyTo: '**'\n---\n{RULE}"}, "copilot"),
        ({"../home/.codex/AGENTS.md": RULE.encode("utf-16")}, "codex"),
        ({"CLAUDE.md": f"<!--\n{RULE}-->"}, ""),
        ({"CLAUDE.md": RULE.replace("Amounts", "Not all amounts")}, ""),
        ({"CLAUDE.md": RULE.replace(" Floats drift.", "")}, ""),
    ],
)
def test_each_client_loads_its_own_files(fresh, files, expected):
    for path, text in files.items():
        fresh.write(path, text)
    assert having(fresh) == expected


def test_scoped_files_count_once_the_client_is_there(fresh):
    fresh.write("api/AGENTS.md", RULE)
    fresh.write(".claude/rules/a.md", f'---\npaths:\n  - "web/*.{{ts,tsx}}"\n---\n{RULE}')
    assert having(fresh) == having(fresh, paths=["web/a.css"]) == ""
    assert having(fresh, paths=["api/a.py"]) == having(fresh, paths=["web/a.tsx"]) == "claude"
    assert having(fresh, cwd="api") == "claude codex copilot"


def test_a_link_is_followed_inside_the_tree_only(fresh):
    fresh.write("docs/ai.md", RULE)
    fresh.write("../outside.md", RULE)
    fresh.sh("ln -s docs/ai.md CLAUDE.md; ln -s ../outside.md AGENTS.md")
    assert having(fresh) == "claude copilot"


def test_every_imported_lesson_is_found_in_its_file(fresh):
    fresh.write(
        "CLAUDE.md",
        f"# Shop\n{RULE}**Never:**\n- Rebase the shared branch\n  - not even yours\n\n"
        "## Staging\n- Take a backup first\n## Production\n- Take a backup first\n"
        "## Ops\nThese hold only at night.\n### Steps\n1. Drain\n2. Stop:\n```sh\nmake stop\n```\n"
        f"## Long\n{'and more words ' * 30}\n",
    )
    fresh.reflect("import")
    loaded = Loaded(Repo(str(fresh.root)), "claude")
    found = drafts(fresh)
    assert (len(found), [title for title in found if not loaded.has(found[title])]) == (6, [])


def test_the_exported_block_counts_where_it_has_the_whole_lesson(fresh):
    fresh.write("CLAUDE.md", "Hello")
    short = Lesson(fresh.add("No eval", "-m", "It runs `input`."), "No eval", "It runs `input`.")
    long = Lesson(fresh.add("Long", "-m", "word " * 99), "Long", "word " * 99)
    fresh.reflect("export", "AGENTS.md")
    assert (having(fresh, short), having(fresh, long)) == ("codex copilot", "")


@pytest.mark.parametrize(
    ("client", "path", "front", "expected"),
    [
        ("opencode", "CLAUDE.md", "", True),
        ("cursor", "AGENTS.md", "", True),
        ("cursor", ".cursor/rules/a.mdc", "---\nglobs:\nalwaysApply: true\n---\n", True),
        ("cursor", ".cursor/rules/a.mdc", "---\ndescription: Money\n---\n", False),
        ("cursor", ".cursor/rules/a.md", "", False),
    ],
)
def test_what_cursor_and_opencode_load(fresh, client, path, front, expected):
    fresh.write(path, front + RULE)
    assert Loaded(Repo(str(fresh.root)), client).has(LESSON) == expected


def test_a_loaded_lesson_gives_up_its_place_in_that_client_alone(repo, unhooked):
    titles = [f"Stripe webhook retries need {what}" for what in ("keys", "logs", "locks", "queues")]
    repo.write("api/pay.py", "")
    for title in titles:
        repo.add(title, "--file", "api/pay.py")
    ask = "Why do Stripe webhook retries fail?"

    def among(said):
        return {title for title in titles if title in said}

    first = among(Agent(repo, "codex", "a").say(ask))
    repo.write("CLAUDE.md", "".join(f"- {title}\n" for title in first))
    rest = set(titles) - first
    assert len(rest) == 1
    assert among(Agent(repo, "claude", "b").say(ask)) == rest
    assert among(Agent(repo, "claude", "c").read("api/pay.py")) == rest
    assert among(Agent(repo, "codex", "d").say(ask)) == first
    assert among(Agent(repo, "claude", "e").say(ask, agent_id="explorer")) == first
    repo.sh("mv CLAUDE.md api/; put api/other.py")
    agent = Agent(repo, "claude", "f")
    assert among(agent.read("api/other.py") + agent.say(ask)) == rest


def test_a_client_that_has_loaded_a_passage_has_the_lesson_that_is_tied_to_it(fresh):
    fresh.write("GEMINI.md", RULE)
    passage = pin_paragraph(Repo(str(fresh.root)), Anchor("GEMINI.md", lines=(3, 3)))
    tied = Lesson("a", "No floats", passages=(passage,))
    assert having(fresh, tied) == "copilot gemini"
    fresh.write("GEMINI.md", RULE.replace("cents", "pence"))
    assert having(fresh, tied) == ""
