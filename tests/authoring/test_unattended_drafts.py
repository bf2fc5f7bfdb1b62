"""A client lets its agent run `add --draft` with any flags after it, so all of them must be safe."""

import pytest

from reflectgit.cli.parser import parser_for
from tests.sandbox import TOKEN

pytestmark = pytest.mark.usefixtures("unhooked")


def test_each_flag_has_been_thought_through():
    """A new one has to be safe outside a sandbox, and with nobody asked. Then list it here."""
    known = """help title message type confidence tag file source entity relation always json
        allow_personal allow_credential supersedes scope draft edit forbid forbid_command protect
        require_command require_change forbid_message require_message forbid_tool forbid_read
        unless except branch before stops allows expires enforce"""
    assert {action.dest for action in parser_for("add")._actions} == set(known.split())


@pytest.fixture
def editor(repo):
    return {"GIT_EDITOR": str(repo.script("../editor", f"touch {repo.root}/opened"))}


@pytest.mark.parametrize("flags", [[], ["T", "-e"], ["T", "--ed"], ["T", "-em", "x"], ["-m", ""]])
def test_no_editor_starts(repo, editor, flags):
    repo.reflect("add", "--draft", *flags, env=editor, status=2)
    assert not (repo / "opened").exists()


def test_a_terminal_that_a_client_gave_is_not_a_persons(repo, editor):
    agents = editor | {"CODEX_THREAD_ID": "1"}
    assert "needs a person" in repo.in_terminal("add", "--draft", "T", "-e", env=agents)
    assert "Drafted" in repo.in_terminal("add", "--draft", "T", env=agents)
    assert not (repo / "opened").exists()
    repo.in_terminal("add", "--draft", "T", "-e", env=editor)
    assert (repo / "opened").exists()


def test_an_agent_whose_draft_has_no_rule_is_shown_the_flags(repo):
    agents = {"CODEX_THREAD_ID": "1"}
    assert "--forbid-command" in repo.reflect("add", "--draft", "Use pnpm", env=agents).stdout
    for flags, env in (["--always"], agents), (["--protect", "gen/"], agents), ([], {}):
        said = repo.reflect("add", "--draft", f"Keep to {flags}", *flags, env=env).stdout
        assert "--forbid-command" not in said


def test_no_credential_check_is_overruled(repo):
    repo.reflect("add", "--draft", "T", "-m", TOKEN, "--allow-cred", status=2)
    kept = repo.json("add", "Sample", "-m", TOKEN, "--allow-credential")["path"]
    with_its_digest = (repo / kept).read_text().replace("id: ", "id: other")
    assert "credential" in repo.refusal("add", "--draft", stdin=with_its_digest)
    assert repo.draft_files() == []


def test_only_tracked_files_and_instructions_are_read(repo):
    repo.sh("save app.py 'def f(): pass'; put secret.py 'def f(): pass'; put diary.md 'Dear diary'")
    repo.write("CLAUDE.local.md", "Never push.\n")

    def saved(*flags):
        return (repo / repo.json("add", "--draft", "T", *flags)["path"]).read_text()

    assert "digest" in saved("--file", "app.py::f")
    for anchor in ("secret.py", "secret.py::f", "secret.py::missing", "secret.py:1-99"):
        assert "digest" not in saved("--file", anchor)
    assert "digest" in saved("--source", "CLAUDE.local.md:1")
    assert "does not track" in repo.refusal("add", "--draft", "T", "--source", "diary.md:1")


def test_no_program_that_the_repository_names_is_started(repo):
    repo.sh("save app.py 'def f(): pass'; put .gitattributes '* filter=x diff=x'")
    program = repo.script("../program", f"touch {repo.root}/started; cat")
    for key in ("core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external"):
        repo.git("config", key, program)
    repo.git("config", "filter.x.required", "true")
    flags = "--file", "app.py::f", "--file", "*.py", "--forbid", "pass"
    assert repo.json("add", "--draft", "T", *flags)["backtest"]["commits"] == 1
    assert not (repo / "started").exists()


def test_a_sample_shows_no_credential(repo):
    repo.sh(f"save app.py 'key = \"{TOKEN}\"'")
    said = repo.reflect("add", "--draft", "T", "--forbid", "key =").text
    assert "app.py:1" in said
    assert TOKEN[4:] not in said


@pytest.mark.parametrize("line", ["git commit -F ../secret", "git commit -F - < ../secret"])
def test_an_example_tells_nothing_of_a_file_that_it_names(repo, line):
    repo.write("../secret", "zebra\n")
    for guess in ("zebra", "quagga"):
        repo.reflect("add", "--draft", "T", "--forbid-message", guess, "--allows", line)
