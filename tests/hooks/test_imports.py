"""Start-up is most of a hook's time, so each may import only what its event needs."""

import json
import shutil
import sys
from importlib.util import find_spec
from typing import NamedTuple

import pytest

from tests.sandbox import Sandbox, make_env

NEVER = """
    chardet dataclasses frontmatter git inspect jsonschema markdown_it pathlib pygit2
    tree_sitter whoosh.fields whoosh.index whoosh.reading yaml
    reflectgit.api reflectgit.exchange reflectgit.learning
    reflectgit.mcp reflectgit.reports reflectgit.setup
"""
TITLE = "Stripe webhooks arrive twice"


class Run(NamedTuple):
    """`needs` is a package that shows that the run got as far as its work."""

    command: str
    needs: str
    libraries: str
    packages: str
    payload: dict | None = None
    prints: str = ""

    @property
    def forbidden(self):
        ours = [f"reflectgit.{package}" for package in self.packages.split()]
        return {*NEVER.split(), *self.libraries.split(), *ours}


# Whoosh's stemmer is allowed where there is a query.
RUNS = {
    "pre-commit": Run(
        "hook pre-commit",
        needs="commit",
        libraries="argparse subprocess",
        packages="agent authoring clients",
        prints=TITLE,
    ),
    "post-commit": Run(
        "hook post-commit",
        needs="commit",
        libraries="argparse subprocess whoosh",
        packages="agent anchors authoring clients lesson rules search",
    ),
    "the Stop script": Run(
        "capture",
        needs="records",
        libraries="argparse subprocess whoosh",
        packages="agent.hook anchors authoring commit lesson rules search",
    ),
    "hook stop": Run(
        "hook stop",
        needs="records",
        libraries="argparse subprocess whoosh",
        packages="agent.hook anchors authoring commit lesson rules search",
    ),
    "idle agent hook": Run(
        "hook claude",
        needs="clients",
        libraries="argparse subprocess whoosh",
        packages="anchors authoring commit lesson.model records risks search",
        payload={"hook_event_name": "PostToolUse", "tool_name": "WebSearch", "tool_input": {}},
    ),
    "call that breaks no rule": Run(
        "hook claude",
        needs="rules",
        libraries="argparse hashlib re2 subprocess whoosh",
        packages="anchors authoring commit lesson.model records risks safety search",
        payload={
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_input": {"command": "git status 2>&1 | head"},
        },
    ),
    "prompt hook": Run(
        "hook claude",
        needs="search",
        libraries="argparse subprocess",
        packages="authoring commit lesson.rescue records risks",
        payload={
            "hook_event_name": "UserPromptSubmit",
            "prompt": "Why do Stripe webhooks arrive twice?",
        },
        prints=TITLE,
    ),
    "tool hook": Run(
        "hook claude",
        needs="anchors",
        libraries="argparse subprocess",
        packages="authoring commit records risks",
        payload={
            "hook_event_name": "PostToolUse",
            "tool_name": "Read",
            "tool_input": {"file_path": "pay.py"},
        },
        prints=TITLE,
    ),
    "recall": Run(
        "recall webhooks",
        needs="search",
        libraries="subprocess",
        packages="agent authoring clients commit lesson.rescue records risks rules safety",
        prints=TITLE,
    ),
}


@pytest.fixture(scope="module")
def warm(initialised, tmp_path_factory, scratch_path):
    """A repository with an anchored lesson, a staged change and caches that are up to date."""
    folder = tmp_path_factory.mktemp("warm")
    shutil.copytree(initialised, folder / "shop")
    shop = Sandbox(folder / "shop", make_env(folder / "home", scratch_path))
    shop.sh("put pay.py")
    shop.add(TITLE, "--file", "pay.py")
    shop.add("No force", "--forbid-command", "git push --force", "--protect", "gen/")
    shop.sh("save pay.py; stage pay.py 'stripe webhooks twice'; sleep 0.1; git reflect guard")
    assert shop.recall("webhooks") == [TITLE]
    return shop


@pytest.fixture(scope="module")
def bare(warm):
    return imported(warm.run(sys.executable, "-X", "importtime", "-c", "pass"))


def imported(result):
    """The modules that a run loaded."""
    lines = [line for line in result.stderr.splitlines() if line.startswith("import time:")]
    return {line.rpartition("|")[2].strip() for line in lines}


@pytest.mark.parametrize("name", RUNS)
def test_only_what_the_event_needs_is_imported(warm, bare, name):
    run = RUNS[name]
    payload = json.dumps({"session_id": name, "cwd": str(warm.root), **(run.payload or {})})
    python = (sys.executable, "-X", "importtime", "-E", "-P", "-m", "reflectgit")
    result = warm.run(*python, *run.command.split(), stdin=payload)
    modules = imported(result) - bare
    assert run.prints in result.stdout
    assert f"reflectgit.{run.needs}" in modules
    assert warm.logged_errors() == ""
    assert modules & run.forbidden == set()


def test_every_forbidden_package_of_ours_exists():
    """A package that was renamed would be allowed everywhere, and no test would say so."""
    names = {name for run in RUNS.values() for name in run.forbidden}
    ours = [name for name in sorted(names) if name.startswith("reflectgit.")]
    # A folder that a move left behind, with only its bytecode, is found but has no origin.
    assert [name for name in ours if not getattr(find_spec(name), "origin", None)] == []
