"""The manual's examples run, and print what it says that they print."""

import re
import runpy
import shlex
import sys

import pytest

from reflectgit.cli.parser import COMMANDS, parser_for
from tests.learning.past import ago
from tests.sandbox import PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
LINKED = [*PAGES, PROJECT / "CHANGELOG.md", PROJECT / "benchmarks/README.md"]
HANDLER = """def handle_event(event, seen):
    if event.id in seen:
        return
    seen.add(event.id)
    charge(event)
"""
ID = r"\b(?=[a-z]*\d)(?:[0-9a-f]{10}|[0-9a-z]{8})\b"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def pattern_of(shown):
    """Ids and dates differ from run to run, and `...` stands for anything."""
    ids = re.findall(ID, shown)
    pattern = re.sub(ID, lambda _: r"(\w+)", re.escape(re.sub(r"\d{4}-\d\d-\d\d", "DATE", shown)))
    pattern = pattern.replace("DATE", r"[\d-]{10}").replace(re.escape("...\n"), "(?s:.*)")
    return pattern, ids


def output_of(shop, command, page):
    """The README's commands are real processes. Elsewhere, only those that need a shell are."""
    if page.name == "README.md" or not re.fullmatch(
        r'git reflect ([\w ./:=,-]|"[^"$`]*")+', command
    ):
        return shop.sh(f"exec 2>&1; {command}").stdout
    done = shop.reflect(*shlex.split(command)[2:])
    return done.stderr + done.stdout


@pytest.fixture
def shop(fresh):
    fresh.write("src/billing/webhooks.py", HANDLER)
    fresh.write("src/auth/login.py", "SESSION_HOURS = 12\n")
    fresh.sh("git add -A; git commit -qm Start", env=ago(400))
    return fresh


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_the_examples(shop, page):
    steps = re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]
    if not any(step.startswith("git reflect init") for step in steps[:3]):
        shop.reflect("init")
        shop.reflect("commit")
    real = {}
    for step in steps:
        command, _, shown = step.partition("\n")
        for shown_id, real_id in real.items():
            command = command.replace(shown_id, real_id)
        printed = output_of(shop, command, page)
        if shown:
            pattern, ids = pattern_of(shown)
            found = re.fullmatch(pattern, printed)
            assert found, f"$ {command}\n{printed}"
            real |= dict(zip(ids, found.groups(), strict=True))
    assert shop.logged_errors() == ""


def test_the_python_example(shop):
    (example,) = blocks(PROJECT / "docs/api.md", "python")
    assert "authentication code" in shop.run(sys.executable, "-c", example).stdout


def test_the_reference_and_the_man_page_are_current():
    for path, text in runpy.run_path(PROJECT / "docs/generate.py")["pages"]().items():
        assert path.read_text() == text, "Run `make docs`"


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_shows_every_flag_and_choice(name):
    page = (PROJECT / "docs/commands.md").read_text()
    section = page.partition(f"\n### {name}\n")[2].partition("\n#")[0]
    assert section
    for action in parser_for(name)._actions[1:]:
        assert all(flag in page for flag in action.option_strings)
        assert not action.option_strings or action.option_strings[0] in section
        assert all(str(choice) in page for choice in action.choices or ())


@pytest.mark.parametrize("page", LINKED, ids=lambda page: str(page.relative_to(PROJECT)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [each.lower().replace(" ", "-") for each in headings], anchor
