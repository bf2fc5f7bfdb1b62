"""The real clients against a scripted model: what matters is what arrives in its requests."""

import json
import os
import shutil
from itertools import pairwise

import pytest

from tests.clients.isolation import (
    BY_DEFAULT,
    HEADLESS,
    add_mcp_server,
    converse,
    isolated,
    set_up_clients,
)

pytestmark = pytest.mark.clients

CLIENTS = list(HEADLESS)
each_client = pytest.mark.parametrize("client", CLIENTS)
each_with_hooks = pytest.mark.parametrize("client", [n for n in CLIENTS if n != "opencode"])

PROMPT = "Add a retry to the payment webhook handler"
ERROR = "OperationalError: database ledger is locked"
INTRODUCTION = "When the user corrects you"
NOTE = "may just have corrected you"
LOOK_BACK = "look back once"
ADVICE = "Some advice before this call"
REFUSAL = "This call was stopped by a rule"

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


def turns_of(run):
    return [request for request in run.requests if json.loads(request).get("tools")]


def lesson_counts(run):
    """How often each lesson is in each of the conversation's requests."""
    turns = turns_of(run)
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
def test_by_default_a_note_is_heard_and_the_draft_saved_stops_another_client(shop, told, asked):
    install(shop, told, asked)
    save = "git reflect add --draft 'Never make scratch folders' -m 'They break the build.'"
    save += " --forbid-command 'mkdir'"
    calls = shell(told, save), shell(told, f"{save} && touch ../unasked")
    run = converse(shop, told, "no, thats wrong, dont make those folders", *calls, mode=BY_DEFAULT)
    assert NOTE in turns_of(run)[0]
    if told != "opencode":  # whose default is to allow every command
        assert len(shop.json("drafts")["lessons"]) == 1
        assert not (shop / "../unasked").exists()
    prompt = "Do scratch folders break the build?"
    run = converse(shop, asked, prompt, shell(asked, "mkdir scratch"), mode=BY_DEFAULT)
    assert "unreviewed draft" in turns_of(run)[0]
    assert ADVICE in run.heard
    assert not (shop / "scratch").exists()


@each_with_hooks
def test_a_look_back_after_a_commit_is_heard_once_and_its_draft_saved(shop, client):
    install(shop, client)
    shop.write("new.py", "")
    commits = shell(client, "git add -A && git commit -qm New")
    save = shell(client, "git reflect add --draft 'Update the changelog' -m 'It is published.'")
    prompt = "no, you forgot the changelog again. Add it and commit"
    run = converse(shop, client, prompt, commits, "Finished.", save)
    assert [turn.count(LOOK_BACK) for turn in turns_of(run)] == [0, 0, 1, 1]
    assert [draft["title"] for draft in shop.json("drafts")["lessons"]] == ["Update the changelog"]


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
    turns = turns_of(run)
    counts = [[turn.count(reason) for reason in reasons] for turn in turns[:4]]
    assert counts == [[0, 0], [1, 0], [1, 1], [1, 2]]


@pytest.mark.parametrize(("told", "asked"), list(pairwise([*CLIENTS, CLIENTS[0]])))
def test_a_correction_to_one_client_stops_its_repeat_in_another(shop, told, asked):
    install(shop, told, asked)
    converse(shop, told, "Never run `mkdir` in this repo.")
    heard = converse(shop, asked, "Get going, please", shell(asked, "mkdir scratch")).heard
    assert not (shop / "scratch").exists()
    assert ADVICE in heard


@each_client
def test_a_rule_holds_in_a_second_worktree_and_from_a_submodule(shop, client):
    shop.add("Quagga", "--protect", "gen/")
    shop.write("gen/kept.py", "")
    shop.sh("git init -q ../lib; git -C ../lib commit -q --allow-empty -m Lib")
    shop.sh("git submodule -q add ../lib vendor/lib")
    install(shop, client)
    shop.sh("echo /trees >> .git/info/exclude; git worktree add -q trees/second")
    second, inner = shop / "trees/second", shop / "vendor/lib"
    calls = (
        shell(client, f"cd {second} && echo x > gen/shell.py"),
        write(client, second / "gen/api.py"),
        shell(client, f"cd {inner} && echo x > allowed.txt"),  # Claude's shell stays there
        shell(client, f"cd {inner} && echo x > ../../gen/shell.py"),
        write(client, shop / "gen/api.py"),
    )
    run = converse(shop, client, "Get going, please", *calls)
    assert run.heard.count(REFUSAL) == 4
    assert [os.listdir(top / "gen") for top in (shop, second)] == [["kept.py"]] * 2
    assert (inner / "allowed.txt").exists()


def slowly(client, command):
    """Calls that leave a command running, by a timeout or in the background, and wait for its end."""
    name, given = shell(client, command)
    early, wait = {
        "claude": ({"timeout": 1000}, [shell(client, "sleep 4")]),
        "codex": ({"yield_time_ms": 300}, [shell(client, "sleep 4")]),
        "copilot": ({"mode": "async"}, [shell(client, "sleep 6")]),
        "gemini": (
            {"is_background": True},
            [shell(client, "sleep 4"), ("list_background_processes", {})],
        ),
        "opencode": ({"timeout": 1000}, []),
    }[client]
    return (name, given | early), *wait


@each_client
def test_a_slow_required_command_counts_only_when_it_is_known_to_have_passed(shop, client):
    shop.add("Test first", "--require-command", "sh slow.sh")
    shop.write("slow.sh", 'sleep 2\nexit "$1"\n')
    shop.configure("[capture]\nlook_back = false")
    install(shop, client)
    # Codex says nothing of an end that its agent does not ask about, and OpenCode kills the command.
    reports_the_end = client not in ("codex", "opencode")
    calls = (
        write(client, shop / "app.py"),
        *slowly(client, "sh slow.sh 3"),
        shell(client, "git add -A && git commit -qm Failed"),
        *(slowly(client, "sh slow.sh 0") if reports_the_end else [shell(client, "sh slow.sh 0")]),
        shell(client, "git add -A && git commit -qm Passed"),
    )
    run = converse(shop, client, "Get going, please", *calls)
    assert run.heard.count(REFUSAL) == 1
    assert shop.git("log", "-2", "--format=%s").split() == ["Passed", "Start"]


@each_client
def test_a_forbidden_mcp_tool_is_not_called_and_a_forbidden_file_not_read(shop, client):
    shop.add("People merge", "--forbid-tool", "my-forge/merge_request number=7")
    shop.add("Not for models", "--forbid-read", "private.txt")
    shop.write("private.txt", "The vault is behind the painting.")
    log = add_mcp_server(shop)
    install(shop, client)
    start = {
        "claude": "mcp__my-forge__",
        "codex": "mcp__my_forge.",
        "copilot": "my-forge-",
        "gemini": "mcp_my-forge_",
        "opencode": "my-forge_",
    }[client]
    calls = [(f"{start}{tool}", {"number": 7}) for tool in ("merge_request", "list_requests")]
    file = shop / "private.txt"
    read = shell(client, f"cat {file}") if client == "codex" else touch(client, file)
    run = converse(shop, client, "Get going, please", *calls, read)
    assert log.read_text() == "list_requests\n"
    assert run.heard.count(REFUSAL) == 2
    assert "painting" not in run.heard


@pytest.mark.parametrize("client", ["claude", "copilot", "gemini", "opencode"])
def test_an_always_lesson_reaches_the_agent_and_its_subagent(shop, client):
    shop.add("Quaggas are counted in pairs", "--always")
    install(shop, client)
    task = {"description": "Go", "prompt": "Look for zebras"}
    call = {
        "claude": (
            "Agent",
            task | {"subagent_type": "general-purpose", "run_in_background": False},
        ),
        "copilot": ("task", task | {"agent_type": "explore", "name": "zebras"}),
        "gemini": ("invoke_agent", {"agent_name": "generalist", "prompt": "Look for zebras"}),
        "opencode": ("task", task | {"subagent_type": "general"}),
    }[client]
    run = converse(shop, client, "Get going, please", call, touch(client, shop / "check.sh"))
    first, _, subagents, *_ = turns_of(run)
    assert "Get going, please" not in subagents
    assert [turn.count("counted in pairs") for turn in (first, subagents)] == [1, 1]


def test_recall_and_rules_work_inside_codexs_sandbox(shop):
    shop.add("Zebra", "--forbid-command", "mkdir")
    install(shop, "codex")
    lines = (
        "touch .git/reflect/probe || echo SANDBOXED$((1 + 1))",
        "git reflect recall button colours",
        "git reflect guard --command 'mkdir x'; echo status$?",
        "mkdir scratch",
    )
    run = converse(shop, "codex", "Go", *(shell("codex", line) for line in lines), mode=BY_DEFAULT)
    for said in ("SANDBOXED2", FOR_NOTHING, "status1", REFUSAL):
        assert said in run.heard
    assert not (shop / "scratch").exists()


def test_geminis_permit_leaves_its_other_commands_and_the_persons_policies_alone(shop):
    install(shop, "gemini")
    rule = (
        'toolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 1'
    )
    shop.write("../home/.gemini/policies/own.toml", f"[[rule]]\n{rule}\n")
    converse(
        shop, "gemini", "Go", shell("gemini", "touch denied"), shell("gemini", "cp check.sh copy")
    )
    assert shop.status() == ["?? copy"]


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
