import asyncio
import json
import re
import shutil

import frontmatter
import pytest
from mcp import Client, StdioServerParameters

from reflectgit.cli.parser import COMMANDS, parser_for
from reflectgit.clients import protocol
from reflectgit.git.repo import Repo
from reflectgit.lesson.model import RULE_KEYS
from reflectgit.setup.client_settings import outdated, shipped_skills
from tests.sandbox import PROJECT, TOKEN

THEIRS = '{\n\t"model": "é",\n\t"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}\n}'
CLIENTS = protocol.names()
ALL = [word for client in CLIENTS for word in ("--agent", client)]


def test_init_merges_and_uninstall_gives_everything_back(repo):
    settings = repo.write(".claude/settings.json", THEIRS)
    repo.write(".agents/skills/reflect/SKILL.md", "Our own")
    repo.sh("git add -A; git commit -qm Theirs")
    repo.reflect("init", *ALL)
    assert repo.json("init", *ALL)["changes"] == []
    merged = json.loads(settings.read_text())
    assert (merged["model"], merged["hooks"]["Stop"][0]["hooks"]) == (
        "é",
        [{"command": "say done"}],
    )
    assert repo.json("status")["agents"] == CLIENTS
    assert (repo / ".agents/skills/reflect/SKILL.md").read_text() == "Our own"
    assert repo.at(".claude").files_holding(str(repo.root.parent)) == []
    repo.reflect("uninstall")
    assert repo.status() == []
    assert not any((repo / name).exists() for name in (".gemini", ".cursor", ".opencode"))


def test_uninstall_keeps_what_was_added_since(repo):
    repo.reflect("init", "--agent", "gemini")
    file = repo / ".gemini/settings.json"
    settings = json.loads(file.read_text())
    settings["hooks"]["AfterTool"][0]["hooks"].append({"command": "mine"})
    file.write_text(json.dumps(settings))
    repo.reflect("uninstall")
    assert json.loads(file.read_text()) == {
        "hooks": {"AfterTool": [{"hooks": [{"command": "mine"}]}]}
    }


def test_settings_that_cannot_be_read_are_left_alone(repo):
    file = repo.write(".gemini/settings.json", "{\nunquoted: 1\n}")
    assert ".gemini/settings.json:2" in repo.reflect("init", "--agent", "gemini", status=1).stderr
    assert file.read_text() == "{\nunquoted: 1\n}"


@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff", "\r\n")])
def test_the_teams_lines_stay_byte_for_byte_in_any_clone(repo, unhooked, start, newline):
    lines = ["{", '\t"allow": ["a",  "\\u00e9"], // why', "", '\t"limit": 1.50,', "}"]
    theirs = start + newline.join(lines)
    file = repo.write(".gemini/settings.json", theirs)
    repo.reflect("init", "--agent", "gemini")
    now = file.read_bytes().decode().removeprefix(start).split(newline)
    assert now[:5] + now[-3::2] == [*lines[:4], '\t"hooks": {', "\t},", "}"]
    repo.sh("git add -A; git commit -qm Agents; git clone -q . ../clone")
    repo.at("../clone").reflect("uninstall")
    assert (repo / "../clone/.gemini/settings.json").read_bytes().decode() == theirs


def hook_commands(*keys):
    hooks = json.dumps([protocol.load(client).hooks() for client in CLIENTS])
    found = re.findall(rf'"(?:{"|".join(keys)})": ("(?:\\.|[^"])*")', hooks)
    return sorted(set(map(json.loads, found)))


def without_us(repo):
    return {"PATH": repo.env["PATH"].split(":")[1]}


def test_a_teammate_without_reflectgit_notices_nothing(outside):
    for command in hook_commands("command", "commandWindows", "bash"):
        expected = "{}\n" if "echo {}" in command else ""
        assert outside.run("sh", "-c", command, env=without_us(outside)).text == expected


def test_a_broken_git_denies_nothing(repo, logs_errors):
    repo.write(".git/config", "[broken")
    for command in hook_commands("command"):
        if "cursor" not in command:  # which takes any status but 2 for a failure of the hook
            assert repo.run("sh", "-c", command).stdout == ""


@pytest.mark.parametrize("shell", ["sh", pytest.param("pwsh", marks=[pytest.mark.clients])])
@pytest.mark.parametrize("client", ["claude", "codex", "copilot", "cursor", "gemini"])
def test_one_entry_serves_every_shell(repo, unhooked, client, shell):
    repo.add("Use pnpm, señor", "--forbid-command", "npm")
    repo.git("worktree", "add", "../linked")
    hooks = protocol.load(client).hooks()["hooks"]
    event = next(name for name in hooks if name.lower() in ("pretooluse", "beforetool"))
    (entry,) = hooks[event][0].get("hooks", hooks[event])
    keys = ("bash", "command") if shell == "sh" else ("powershell", "commandWindows", "command")
    command = next(entry[key] for key in keys if key in entry)
    if shell == "pwsh":  # with the quoting of version 5.1, and wrapped as the client wraps it
        wrapped = {
            "cursor": f"[Console]::In.ReadToEnd() | & {{ $input | {command} }}",
            "gemini": f"{command}; if ($LASTEXITCODE -ne 0) {{ exit $LASTEXITCODE }}",
        }
        command = f"$PSNativeCommandArgumentPassing = 'Legacy'; {wrapped.get(client, command)}"
    program = shutil.which(shell) or PROJECT / ".tools/powershell/bin/pwsh"
    call = {"tool_name": "Shell", "tool_input": {"command": "npm ci"}, "cwd": str(repo.root)}
    stdin = json.dumps({"hook_event_name": event, "session_id": "s", **call})
    env = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    there = repo.at("../linked")
    answer = json.loads(there.run(program, "-c", command, stdin=stdin, env=env).text)
    assert "Use pnpm, señor" in json.dumps(answer, ensure_ascii=False)
    silence = there.run(program, "-c", command, stdin=stdin, env=env | without_us(repo))
    assert silence.text == ("{}\n" if client == "cursor" else "")


def test_outdated_names_the_clients_that_init_would_change(repo, unhooked):
    repo.reflect("init", *ALL)
    repo.sh("git add -A; git commit -qm Agents; git clone -qc core.autocrlf=true . ../crlf")
    assert outdated(Repo(repo.root)) == outdated(Repo(repo / "../crlf")) == []
    released = {"type": "command", "command": "git-reflect hook gemini 2>/dev/null || true"}
    repo.write(
        ".gemini/settings.json", json.dumps({"hooks": {"AfterTool": [{"hooks": [released]}]}})
    )
    repo.write(".cursor/hooks.json", "// git-reflect hook cursor")
    repo.sh("echo Older | tee -a .claude/skills/reflect/SKILL.md .opencode/plugins/reflectgit.js")
    assert outdated(Repo(repo.root)) == ["claude", "gemini", "opencode"]
    repo.reflect("init", "--agent", "claude", "--agent", "gemini", "--agent", "opencode")
    assert outdated(Repo(repo.root)) == []
    repo.at("../crlf").reflect("uninstall")
    assert list((repo / "../crlf").rglob("SKILL.md")) == []


def test_a_linked_folder_is_followed_inside_the_work_tree_only(repo):
    repo.sh(
        "put .agents/skills/ours/SKILL.md; mkdir .claude; ln -s ../.agents/skills .claude/skills"
    )
    repo.sh("git add -A; git commit -qm Links")
    repo.reflect("init", "--agent", "claude", "--agent", "codex")
    assert (repo / ".claude/skills").is_symlink()
    assert (repo / ".agents/skills/reflect/SKILL.md").is_file()
    repo.reflect("uninstall")
    assert repo.status() == []
    for target in ("..", ".git/hooks"):
        repo.sh(f"ln -sfn {target} .cursor")
        assert ".cursor is a symbolic link" in repo.refusal("init", "--agent", "cursor")


def test_another_plugin_of_our_name_is_left_alone(repo):
    file = repo.write(".opencode/plugins/reflectgit.js", "theirs")
    assert "is not ours" in repo.refusal("init", "--agent", "opencode")
    repo.reflect("uninstall")
    assert file.read_text() == "theirs"


def test_the_plugin_has_the_same_hooks_and_skills(repo):
    repo.reflect("init", *ALL)
    repo.reflect("plugin", "../out")
    for ours, plugins in {
        ".claude/settings.json": "plugin/hooks/hooks.json",
        ".github/hooks/reflectgit.json": "plugin/hooks/copilot.json",
        ".gemini/settings.json": "gemini/hooks/hooks.json",
        ".claude/skills/reflect/SKILL.md": "gemini/skills/reflect/SKILL.md",
    }.items():
        assert (repo / ours).read_text() == (repo / "../out" / plugins).read_text()


@pytest.mark.parametrize("path", shipped_skills())
def test_a_skill_is_well_formed_and_names_real_commands(path):
    skill = frontmatter.loads(shipped_skills()[path])
    assert (skill["name"], len(skill["description"]) <= 1024) == (path.split("/")[0], True)
    for command, rest in re.findall(r"`git reflect (\w+)([^`]*)`", skill.content):
        assert command in COMMANDS
        assert all(
            flag in parser_for(command).format_help() for flag in re.findall(r"--[\w-]+", rest)
        )
        assert command != "add" or {"--draft", "-h"} & set(rest.split())


def test_the_mcp_server_with_the_sdks_client(repo):
    id_ = repo.add("Webhooks repeat")
    repo.sh("stage auth.py")

    rule = {"protect": str(repo / "auth.py"), "forbid_command": ["npm"], "except": ["web/"]}

    async def converse():
        server = StdioServerParameters(
            command="git-reflect", args=["mcp"], env=repo.env, cwd=repo.root
        )
        async with Client(server) as client:
            names = {tool.name: tool for tool in (await client.list_tools()).tools}
            calls = {
                "recall": {"query": "webhook"},
                "add": {"title": f"Rotate {TOKEN}", "files": ["auth.py"], **rule},
                "feedback": {"id": id_, "helpful": True},
                "assess": {"confidence": 0.4},
                "risk": {},
            }
            results = {name: await client.call_tool(name, given) for name, given in calls.items()}
            return names, results, await client.call_tool("feedback", {"id": "zz", "helpful": True})

    names, results, refused = asyncio.run(converse())
    said = {name: result.structured_content for name, result in results.items()}
    assert names.keys() == said.keys()
    assert set(RULE_KEYS) <= names["add"].input_schema["properties"].keys()
    assert [n for n, tool in names.items() if tool.annotations.read_only_hint] == ["recall", "risk"]
    assert said["add"]["backtest"]["routine"] is False
    (draft,) = repo.draft_files()
    assert [frontmatter.load(draft)[key] for key in rule] == [["auth.py"], ["npm"], ["web/"]]
    assert (said["recall"]["hits"][0]["id"], said["risk"]["surface"]) == (id_, "auth")
    assert [draft["title"] for draft in repo.json("drafts")["lessons"]] == ["Rotate [redacted]"]
    assert (repo.json("show", id_)["helped"], repo.queued()[0]["confidence"]) == (1, 0.4)
    assert refused.is_error
    assert "no lesson has the id" in refused.content[0].text


def test_older_entries_are_brought_up_to_date_in_their_place(repo):
    old = {"type": "command", "command": "git-reflect hook codex"}
    theirs, own_way = (
        {"command": "mine"},
        [{"hooks": [{"command": "uv run git-reflect hook codex"}]}],
    )
    hooks = {
        "Stop": [{"hooks": [old]}, {"hooks": [theirs]}, {"hooks": [old]}],
        "PostToolUse": [{"hooks": [old, theirs]}],
        "PreToolUse": [{"matcher": "Bash", "hooks": [theirs, old]}],
        "SessionStart": own_way,
    }
    file = repo.write(".codex/hooks.json", json.dumps({"hooks": hooks}))
    assert (
        "update our hooks in .codex/hooks.json" in repo.reflect("init", "--agent", "codex").stdout
    )
    now, ours = json.loads(file.read_text())["hooks"], protocol.load("codex").hooks()["hooks"]
    assert now["Stop"] == [*ours["Stop"], {"hooks": [theirs]}]
    assert now["PostToolUse"] == [{"hooks": [*ours["PostToolUse"][0]["hooks"], theirs]}]
    assert now["PreToolUse"] == [{"matcher": "Bash", "hooks": [theirs]}, *ours["PreToolUse"]]
    assert now["SessionStart"] == own_way
    assert repo.json("init", "--agent", "codex")["changes"] == []
