"""The same hooks and skills as a plugin for three clients, and an extension for Gemini."""

from reflectgit import __version__
from reflectgit.base.json_text import json_text
from reflectgit.clients import hook_config

_MANIFEST = {
    "name": "reflectgit",
    "version": __version__,
    "description": "Recalls a repository's lessons, and saves corrections as drafts",
}


def plugin_files() -> dict[str, str]:
    listing = {"name": "reflectgit", "source": "./plugin", "description": _MANIFEST["description"]}
    owner = {"name": "The reflectgit contributors"}
    data = {
        ".claude-plugin/marketplace.json": {
            "name": "reflectgit",
            "owner": owner,
            "plugins": [listing],
        },
        "plugin/.claude-plugin/plugin.json": {**_MANIFEST, "author": owner},
        "plugin/.codex-plugin/plugin.json": {**_MANIFEST, "hooks": "./hooks/codex.json"},
        "plugin/.github/plugin/plugin.json": {**_MANIFEST, "hooks": "./hooks/copilot.json"},
        "plugin/hooks/hooks.json": hook_config.hooks("claude"),
        "plugin/hooks/codex.json": hook_config.hooks("codex"),
        "plugin/hooks/copilot.json": hook_config.hooks("copilot"),
        # A folder of its own, because it wants other events at the same path as Claude does.
        "gemini/gemini-extension.json": _MANIFEST,
        "gemini/hooks/hooks.json": hook_config.hooks("gemini"),
    }
    skills = hook_config.skills().items()
    return {path: json_text(value) for path, value in data.items()} | {
        f"{folder}/skills/{path}": text for folder in ("plugin", "gemini") for path, text in skills
    }
