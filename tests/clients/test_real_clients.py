"""The real clients against a scripted model: what matters is what arrives in its requests."""

import json
import os
import shutil
from itertools import pairwise

import pytest

from tests.clients.isolation import HEADLESS, converse, isolated, set_up_clients

pytestmark = pytest.mark.clients

CLIENTS = list(HEADLESS)
each_client = pytest.mark.parametrize("client", CLIENTS)
each_with_hooks = pytest.mark.parametrize("client", [n for n in CLIENTS if n != "opencode"])

PROMPT = "Add a retry to the payment webhook handler"
ERROR = "OperationalError: database ledger is locked"
INTRODUCTION = "When the user corrects you"

# Only its lesson holds each of these sentences, so in a request it can have no other source.
FOR_PROMPT = "The provider delivers each event twice."
FOR_ERROR = "Stop the nightly exporter first."
FOR_FILE = "Accounting reconciles to the cent."
FOR_NOTHING = "Marketing owns the palette."


@pytest.fixture
def shop(repo):
    set_up_clients(repo)
    repo.write("check.sh", f"echo '{ERROR}' >&2\nexit 3\n")
    repo.write("prices.py", "RATE = 1\n")
    repo.add("A retry in the payment webhook handler must be idempotent", "-m", FOR_PROMPT)
    repo.add(ERROR, "-m", FOR_ERROR)
    repo.add("Amounts are integers", "-m", FOR_FILE, "--file", "prices.py")
    repo.add("Button colours come from the theme", "-m", FOR_NOTHING)
    commit(repo)
    return repo


def commit(shop):
    """A session starts with the lessons of uncommitted files, which would spoil the counts."""
    shop.sh("git add -A; git commit -qm Start")


def install(shop, *clients):
    for client in clients:
        shop.reflect("init", "--agent", client)
    commit(shop)


def shell(client, command):
    return {
        "claude": ("Bash", {"command": command}),
        "codex": ("exec_command", {"cmd": command}),
        "copilot": ("bash", {"command": command, "description": "Run it"}),
        "gemini": ("run_shell_command", {"command": command}),
        "opencode": ("bash", {"command": command, "description": "Run it"}),
    }[client]


def touch(client, file):
    """A read of the file, or an edit for Codex, which has no tool for reading."""
    patch = f"*** Begin Patch\n*** Update File: {file}\n@@\n-RATE = 1\n+RATE = 2\n*** End Patch"
    return {
        "claude": ("Read", {"file_path": str(file)}),
        "codex": ("apply_patch", patch),
        "copilot": ("view", {"path": str(file)}),
        "gemini": ("read_file", {"file_path": str(file)}),
        "opencode": ("read", {"filePath": str(file)}),
    }[client]


def work(shop, client):
    """A prompt, a command that fails, a first touch of a file, and the same failure again."""
    failing = shell(client, "sh check.sh")
    return converse(shop, client, PROMPT, failing, touch(client, shop / "prices.py"), failing)


def lesson_counts(run):
    """How often each lesson is in each of the conversation's requests."""
    turns = [request for request in run.requests if json.loads(request).get("tools")]
    lessons = (FOR_PROMPT, FOR_ERROR, FOR_FILE, FOR_NOTHING)
    return [[turn.count(lesson) for lesson in lessons] for turn in turns]


EACH_IN_TURN_AND_ONCE = [[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0], [1, 1, 1, 0]]


@each_client
def test_lessons_reach_the_model_on_a_prompt_a_failure_and_a_file(shop, client):
    install(shop, client)
    run = work(shop, client)
    assert lesson_counts(run) == EACH_IN_TURN_AND_ONCE
    assert run.heard.count(INTRODUCTION) == 1


@pytest.mark.parametrize(("told", "asked"), list(pairwise([*CLIENTS, CLIENTS[0]])))
def test_a_correction_to_one_client_is_recalled_in_another(shop, told, asked):
    install(shop, told, asked)
    converse(shop, told, "No, use uv instead of pip in this repo")
    heard = converse(shop, asked, "Install requests with pip in this repo").heard
    assert heard.lower().count("use uv instead of pip") == 1
    assert "unreviewed draft" in heard


def write(client, file):
    patch = f"*** Begin Patch\n*** Add File: {file}\n+x = 1\n*** End Patch"
    return {
        "claude": ("Write", {"file_path": str(file), "content": "x = 1"}),
        "codex": ("apply_patch", patch),
        "copilot": ("create", {"path": str(file), "file_text": "x = 1"}),
        "gemini": ("write_file", {"file_path": str(file), "content": "x = 1"}),
        "opencode": ("write", {"filePath": str(file), "content": "x = 1"}),
    }[client]


@pytest.mark.parametrize(
    ("client", "hooks_of"), [*zip(CLIENTS, CLIENTS, strict=True), ("copilot", "claude")]
)
def test_a_forbidden_command_and_a_protected_write_do_not_happen(shop, client, hooks_of):
    reasons = "Scratch folders confuse the build.", "The generator overwrites it."
    shop.add("Zebra", "-m", reasons[0], "--forbid-command", "mkdir")
    shop.add("Quagga", "-m", reasons[1], "--protect", "gen/")
    shop.write("gen/kept.py", "")
    install(shop, hooks_of)
    calls = (
        shell(client, "true && mkdir scratch"),
        write(client, shop / "gen/api.py"),
        shell(client, "echo x > gen/shell.py"),
        write(client, shop / "allowed.py"),
    )
    run = converse(shop, client, "Get going, please", *calls)
    assert shop.status() == ["?? allowed.py"]
    assert not (shop / "scratch").exists()
    turns = [request for request in run.requests if json.loads(request).get("tools")]
    counts = [[turn.count(reason) for reason in reasons] for turn in turns[:4]]
    assert counts == [[0, 0], [1, 0], [1, 1], [1, 2]]


@pytest.mark.parametrize(("told", "asked"), list(pairwise([*CLIENTS, CLIENTS[0]])))
def test_a_correction_to_one_client_stops_its_repeat_in_another(shop, told, asked):
    install(shop, told, asked)
    converse(shop, told, "Never run `mkdir` in this repo.")
    heard = converse(shop, asked, "Get going, please", shell(asked, "mkdir scratch")).heard
    assert not (shop / "scratch").exists()
    assert "This call was stopped by a rule" in heard


def test_copilot_hears_each_lesson_once_though_it_also_runs_claudes_hooks(shop):
    install(shop, "claude", "copilot")
    assert lesson_counts(work(shop, "copilot")) == EACH_IN_TURN_AND_ONCE


def test_copilot_is_introduced_once_though_it_also_runs_claudes_hooks(shop):
    install(shop, "claude", "copilot")
    assert converse(shop, "copilot", PROMPT).heard.count(INTRODUCTION) == 1


@each_with_hooks
@pytest.mark.parametrize("project_hooks", [False, True], ids=["alone", "beside_project_hooks"])
def test_the_plugin_installs_and_recalls(shop, client, project_hooks, tmp_path):
    if project_hooks:
        install(shop, client)
    folder = tmp_path / "plugin"
    shop.reflect("plugin", folder)
    if client == "gemini":
        isolated(shop, client, "extensions", "install", folder / "gemini", "--consent")
    else:
        verb = "add" if client == "codex" else "install"
        isolated(shop, client, "plugin", "marketplace", "add", folder)
        isolated(shop, client, "plugin", verb, "reflectgit@reflectgit")
    run = work(shop, client)
    assert lesson_counts(run) == EACH_IN_TURN_AND_ONCE
    assert "reflect-self-review" in run.heard


@each_with_hooks
def test_drain_has_the_client_word_a_lesson(shop, client):
    install(shop, client)
    correction = "No, that's wrong, you should not have run that"
    converse(shop, client, correction, shell(client, "sh check.sh"))
    shop.git("config", "--global", "reflect.distiller", client)
    title = "The check script needs the staging tunnel"
    answer = json.dumps({"lessons": [{"title": title, "entities": ["check.sh"]}]})
    run = isolated(shop, "git", "reflect", "drain", "--force", steps=[answer])
    assert correction in run.heard
    assert ERROR in run.heard
    assert title in shop.reflect("drafts").stdout
    assert shop.json("drain", "--force")["read"] == 0  # the distiller's own run was not queued


@each_client
def test_a_teammate_without_reflectgit_notices_nothing(shop, client):
    install(shop, *CLIENTS)
    folders = shop.env["PATH"].split(os.pathsep)
    kept = [folder for folder in folders if not shutil.which("git-reflect", path=folder)]
    shop.env["PATH"] = os.pathsep.join(kept)
    run = work(shop, client)
    assert lesson_counts(run) == [[0, 0, 0, 0]] * 4
    assert PROMPT in run.heard
    assert ERROR in run.heard
    assert run.stdout.strip() == "Done."
    assert "not found" not in run.stderr
    assert "git-reflect: " not in run.heard


def test_opencode_records_its_work_and_recalls_for_a_tool_that_throws(shop):
    shop.add("File not found: the ledger export is made by the exporter", "-m", "Run it at noon.")
    install(shop, "opencode")
    calls = touch("opencode", shop / "ledger/export"), write("opencode", shop / "auth.py")
    heard = converse(shop, "opencode", "Get going, please", *calls).heard
    assert heard.count("Run it at noon.") == 1
    assert [record["agent"] for record in shop.queued()] == ["opencode"]


def test_opencodes_subagent_is_held_to_the_rules_and_makes_none(shop):
    shop.add("Zebra", "--forbid-command", "mkdir")
    install(shop, "opencode")
    task = {"description": "Go", "prompt": "Never run `curl` here.", "subagent_type": "general"}
    run = converse(shop, "opencode", "Go", ("task", task), shell("opencode", "mkdir scratch"))
    assert any("stopped by a rule" in request for request in run.requests)
    assert not (shop / "scratch").exists()
    assert shop.json("drafts")["lessons"] == []


def test_opencodes_commands_and_attached_files_are_not_the_persons_words(shop):
    shop.write(".opencode/commands/tidy.md", "Never run `curl` in this repo.")
    shop.write("vendor.txt", "Never run `wget` in this repo.")
    install(shop, "opencode")
    assert "`curl`" in isolated(shop, "opencode", "run", "--command", "tidy").heard
    assert "`wget`" in isolated(shop, "opencode", "run", "Summarise", "-f", "vendor.txt").heard
    assert shop.json("drafts")["lessons"] == []


@pytest.mark.parametrize(
    "fault",
    [
        """echo '{"refusal": "No"}'; exit 1""",
        "echo junk",
        """echo '{"refusal": true, "context": [1]}'""",
        "grep -q PreToolUse && exec sleep 100",
    ],
)
def test_a_fault_behind_opencodes_plugin_stops_no_call(shop, fault):
    install(shop, "opencode")
    shop.env["PATH"] = f"{shop.script('../broken/git-reflect', fault).parent}:{shop.env['PATH']}"
    run = converse(shop, "opencode", PROMPT, shell("opencode", "mkdir scratch"))
    assert (shop / "scratch").is_dir()
    assert run.stdout.strip() == "Done."
