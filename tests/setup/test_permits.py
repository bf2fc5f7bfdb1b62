"""The leave that an agent has to save a draft, and settings that keep a rule from being checked."""

import json

import pytest

from reflectgit.clients import protocol

pytestmark = pytest.mark.usefixtures("unhooked")
PERMITS = {n: c.ABOUT.permit_file for n, c in protocol.all_clients().items() if c.ABOUT.permit}
SAVE = "git reflect add --draft"


def test_a_permit_is_named_and_stays_in_its_clone(repo):
    exclude = (repo / ".git/info/exclude").read_bytes()
    said = repo.reflect("init", *(f"--agent={name}" for name in PERMITS)).stdout
    assert said.count(f"run `{SAVE} …` unasked") == len(PERMITS)
    assert "outside its sandbox" in said
    repo.sh("git add -A; git commit -qm Agents; git clone -q . ../mate")
    mate = repo.at("../mate")
    assert [path for path in PERMITS.values() if (mate / path).exists()] == []
    assert "allowed" not in json.loads((mate / ".gemini/settings.json").read_text()).get(
        "tools", {}
    )

    assert mate.reflect("doctor", status=None).stdout.count("needs a permit") == len(PERMITS)
    mate.reflect("init", "--hooks", "none")
    assert all((mate / path).exists() for path in PERMITS.values())
    assert mate.status() == []

    repo.reflect("uninstall")
    assert [path for path in PERMITS.values() if (repo / path).exists()] == []
    assert (repo / ".git/info/exclude").read_bytes() == exclude


def test_a_permit_that_was_taken_out_comes_back_only_by_name(repo):
    repo.reflect("init", "--agent", "codex")
    (permit := repo / PERMITS["codex"]).unlink()
    repo.reflect("init")
    repo.reflect("doctor", "--fix")
    assert not permit.exists()
    repo.reflect("init", "--agent", "codex")
    assert permit.exists()


def test_the_persons_own_permissions_stay_and_a_tracked_file_gets_none(repo):
    own = '{\n  "permissions": {\n    "allow": ["Read"]\n  }\n}\n'
    local = repo.write(PERMITS["claude"], own)
    repo.reflect("init", "--agent", "claude")
    assert json.loads(local.read_text())["permissions"]["allow"] == ["Read", f"Bash({SAVE} *)"]
    repo.reflect("uninstall")
    assert local.read_text() == own
    repo.git("add", "-f", local)
    repo.reflect("init", "--agent", "claude")
    assert local.read_text() == own


@pytest.mark.parametrize(
    ("tool", "line", "is_allowed"),
    [
        ("bash", f"""{SAVE} 'It'\\''s `a` > $(b); c' -m "Why" \\\n --file=src/a.py""", True),
        ("powershell", f"{SAVE} 'It''s $(b)' -m 'Why'", True),
        ("bash", "git reflect add 'x'", False),
        ("bash", f"{SAVE}s 'x'", False),
        *(("bash", f"{SAVE} 'x'{rest}", False) for rest in ("; ls", "\nls", " > a", " < a", " *")),
        *(("bash", f"{SAVE} {word}", False) for word in ('"$(ls)"', '"`ls`"', "$A", "\\'; ls '")),
        ("powershell", f"{SAVE} 'x\u2019; ls; \u2018'", False),
        ("other", f"{SAVE} 'x'", False),
    ],
)
def test_copilot_is_allowed_a_line_that_only_saves(repo, tool, line, is_allowed):
    def answer(**more):
        payload = {"sessionId": "s", "toolName": tool, "toolInput": {"command": line, **more}}
        return repo.reflect(
            "hook", "copilot", "permissionRequest", stdin=json.dumps(payload)
        ).stdout

    assert answer() == ('{"behavior": "allow"}' if is_allowed else "")
    assert answer(requestSandboxBypass=True) == ""


def test_add_and_doctor_say_when_settings_keep_a_rule_from_being_checked(repo):
    repo.reflect("init", "--agent", "claude")
    settings = json.loads((file := repo / ".claude/settings.json").read_text())
    settings["hooks"]["PreToolUse"][0]["matcher"] = "Bash|Edit|Write"
    file.write_text(json.dumps(settings))
    assert "Claude" not in repo.reflect("add", "No npm", "--forbid-command", "npm").stderr
    gap = "Claude Code does not check forbid_read"
    assert gap in repo.reflect("add", "Private", "--forbid-read", ".env").stderr
    assert gap in repo.reflect("doctor", status=1).stdout
    repo.reflect("doctor", "--fix")
    assert "matcher" not in file.read_text()
    assert "Claude" not in repo.reflect("add", "No web", "--forbid-tool", "WebFetch").stderr

    repo.write(PERMITS["claude"], '{"disableAllHooks": true}')
    assert "checks no rule" in repo.reflect("add", "No yarn", "--forbid-command", "yarn").stderr
