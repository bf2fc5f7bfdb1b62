"""Instructions arrive with their rules, and stores keep theirs."""

from tests.exchange.drafted import anchors, drafts

PUSH = "Never run `git push --force`"


def test_a_rule_is_as_wide_as_its_instruction(fresh):
    fresh.write("src/log.ts", "")
    fresh.write(
        "CLAUDE.md",
        f"## Git\n- {PUSH}\n\n## Never\n- Run `git clean -fdx`\n"
        "## Logging\n- Never use `console.log`. The logger is in `src/log.ts`.\n"
        "## Before committing\n- Run `make lint`\n"
        "## Tests\n- Never use `time.sleep`\n"
        "## When releasing\n- Never run `npm install`\n"
        "## Production\n- psql\n- Redis\n- Never run `make reset`\n",
    )
    fresh.write("web/AGENTS.md", "- Never run `yarn add`\n- Never use `innerHTML`\n")
    fresh.write(".cursor/rules/a.mdc", "---\ndescription: Demos\n---\nNever run `make seed`.")
    fresh.reflect("import")
    found = drafts(fresh).items()
    ruled = {t: (*(r.kind for r in each.rules), *anchors(each)) for t, each in found if each.rules}
    assert ruled == {
        PUSH: ("forbid_command",),
        "Never: Run `git clean -fdx`": ("forbid_command",),
        "Logging: Never use `console.log`": ("forbid",),
        "Before committing: Run `make lint`": ("require_command",),
        "Never use `innerHTML`": ("forbid", "web/"),
    }
    assert (
        "rule: after a change, `make lint` has to pass"
        in fresh.reflect("drafts", "approve", "--all").text
    )


def test_every_rule_key_survives_export_and_import(fresh):
    front = (
        "title: Checked\nforbid: [eval]\nforbid_command: [npm]\nprotect: [gen/]\n"
        "require_command: [make lint]\nrequire_change: [NEWS]\nbefore: [push, stop]\nenforce: warn\n"
    )
    fresh.write("notes/a.md", f"---\n{front}---\n")
    fresh.reflect("import", "notes")
    first = drafts(fresh)["Checked"]
    assert (len(first.rules), first.before, first.enforce) == (5, ("push", "stop"), "warn")
    fresh.reflect("export", "--drafts", "../all.jsonl")
    assert (
        "`make lint` has to pass before a push or" in fresh.reflect("export", "--drafts", "-").text
    )
    fresh.reflect("drafts", "reject", "--all")
    fresh.reflect("import", "../all.jsonl", "--again")
    assert drafts(fresh)["Checked"] == first


def test_a_held_draft_is_exported_for_no_agent(fresh):
    fresh.write_draft("a.md", "---\nid: a\ntitle: Stranger\ntype: workflow\nheld: true\n---\n")
    for name in ("block", "memory", "skill"):
        assert fresh.json("export", "--drafts", "--format", name)["lessons"] == []
    assert "stranger's words" in fresh.reflect("export", "--drafts", "--skill", "a", status=1).text
    assert '"held": true' in fresh.reflect("export", "--drafts", "--format", "jsonl").text


def test_import_says_what_it_found_and_that_a_rule_holds_at_once(fresh):
    assert "No instruction file" in fresh.reflect("import").stdout
    fresh.write("web/AGENTS.md", "## **CRITICAL** Markup **CRITICAL**\n- Never use `innerHTML`\n")
    printed = fresh.reflect("import").stdout
    assert "CRITICAL Markup CRITICAL: Never use `innerHTML`  [rule]  web/AGENTS.md:2" in printed
    assert "1 of them can already stop an agent's call" in printed
    assert fresh.json("status")["rules"] == 1


def test_an_exception_or_a_scripts_command_makes_no_rule(fresh):
    fresh.write(
        "AGENTS.md",
        "## Rules\n- No `print()` statements; use logging. CLI scripts may print.\n"
        "- Never use `eval()`.\n  - Exception: the sandbox.\n"
        "- Never use `innerHTML`. In tests it is fine.\n"
        f"- {PUSH}. It may lose work. `--force-with-lease` is fine.\n"
        "## Dockerfiles\n- Never use `apt-get upgrade`\n",
    )
    fresh.reflect("import")
    assert [title for title, each in drafts(fresh).items() if each.rules] == [PUSH]
