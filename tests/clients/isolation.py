"""Start a real client with a scratch HOME, a dummy key and no network but the scripted model."""

import json
import os
import shutil
import sys
from typing import NamedTuple

from tests.clients import mock_mcp, mock_model
from tests.clients.mock_model import URL
from tests.sandbox import PROJECT

INSTALLED = PROJECT / ".tools/clients/node_modules/.bin"

# Each is followed by the prompt. Approvals are off because nobody is there to give them.
HEADLESS = {
    "claude": "claude --permission-mode acceptEdits --allowedTools Bash,Read,Edit,mcp__my-forge -p",
    "codex": "codex exec -s danger-full-access --dangerously-bypass-hook-trust",
    "copilot": "copilot -s -p",
    "gemini": "gemini -m gemini-2.5-flash --yolo -p",
    "opencode": "opencode run",
}

# The same with each client's default permissions, in a folder that the person has trusted.
BY_DEFAULT = {
    "claude": "claude -p",
    "codex": "codex exec --dangerously-bypass-hook-trust",
    "copilot": "env -u COPILOT_ALLOW_ALL copilot -s --trust-folder -p",
    "gemini": "gemini -m gemini-2.5-flash -p",
    "opencode": "opencode run",
}

VARIABLES = {
    "ANTHROPIC_BASE_URL": URL,
    "ANTHROPIC_API_KEY": "dummy",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_AUTOUPDATER": "1",
    "CODEX_MOCK_KEY": "dummy",
    "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
    "COPILOT_PROVIDER_API_KEY": "dummy",
    "COPILOT_MODEL": "gpt-4.1",
    "COPILOT_OFFLINE": "true",
    "COPILOT_AUTO_UPDATE": "false",
    "COPILOT_ALLOW_ALL": "true",
    "GOOGLE_GEMINI_BASE_URL": URL,
    "GEMINI_API_KEY": "dummy",
    "GEMINI_MODEL": "gemini-2.5-flash",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    "npm_config_offline": "true",  # at its start, OpenCode tries to install its plugins' types
}

CODEX_CONFIG = """
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "CODEX_MOCK_KEY"
wire_api = "responses"

[projects."{root}"]
trust_level = "trusted"
"""

GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False},
}

OPENCODE_SETTINGS = {
    "autoupdate": False,
    "share": "disabled",
    "model": "mock/scripted",
    "enabled_providers": ["mock"],
    "provider": {
        "mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
            "models": {"scripted": {}},
        }
    },
}


class Run(NamedTuple):
    stdout: str
    stderr: str
    requests: list[str]

    @property
    def heard(self):
        """The whole conversation as the model last saw it, which side calls are shorter than."""
        return max(self.requests, key=len)


def set_up_clients(repo):
    missing = [name for name in ("node", *HEADLESS) if not (INSTALLED / name).exists()]
    assert not missing, f"`make test-clients` installs {', '.join(missing)}"
    home = repo.at(repo.env["HOME"])
    (home / "tmp").mkdir()
    path = os.pathsep.join([str(INSTALLED), repo.env["PATH"]])
    repo.env.update(VARIABLES, PATH=path, TMPDIR=str(home / "tmp"), SHELL=shutil.which("bash"))
    home.write(".codex/config.toml", CODEX_CONFIG.format(url=URL, root=repo.root))
    home.write(".gemini/settings.json", json.dumps(GEMINI_SETTINGS))
    home.write(".config/opencode/opencode.json", json.dumps(OPENCODE_SETTINGS))


def isolated(repo, *command, steps=("Done.",)):
    home = repo.at(repo.env["HOME"])
    # Clients start login shells, in which the system's profile would bring back the machine's PATH.
    home.write(".profile", f"PATH='{repo.env['PATH']}'\n")
    requests = home.write("requests.jsonl", "")
    unshare, ip = system_program("unshare"), system_program("ip")
    done = repo.run(
        # Root for as long as it takes to bring loopback up, then an ordinary user.
        *(unshare, "--map-root-user", "--net", "sh", "-c", '"$0" link set lo up && exec "$@"', ip),
        *(unshare, "--map-user=1000", "--map-group=1000"),
        *(sys.executable, mock_model.__file__, json.dumps(steps), requests, *command),
    )
    return Run(done.stdout, done.stderr, requests.read_text().splitlines())


def converse(repo, client, prompt, *calls, mode=HEADLESS):
    """A new conversation, in which the model makes these tool calls and then says it is done."""
    return isolated(repo, *mode[client].split(), prompt, steps=[*calls, "Done."])


def add_mcp_server(repo):
    """Give every client the server `my-forge`. Returns the file that lists its calls."""
    home = repo.at(repo.env["HOME"])
    log = home.write("mcp.log", "")
    arguments = [mock_mcp.__file__, str(log)]
    servers = {"mcpServers": {"my-forge": {"command": sys.executable, "args": arguments}}}
    repo.write(".mcp.json", json.dumps(servers))
    home.write(".gemini/settings.json", json.dumps(GEMINI_SETTINGS | servers))
    local = {"mcp": {"my-forge": {"type": "local", "command": [sys.executable, *arguments]}}}
    home.write(".config/opencode/opencode.json", json.dumps(OPENCODE_SETTINGS | local))
    table = (
        f'[mcp_servers.my-forge]\ncommand = "{sys.executable}"\nargs = {json.dumps(arguments)}\n'
    )
    table += 'required = true\ndefault_tools_approval_mode = "approve"\n'
    home.write(".codex/config.toml", (home / ".codex/config.toml").read_text() + table)
    return log


def system_program(name):
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
    assert found, f"these tests need Linux, with `{name}`"
    return found
