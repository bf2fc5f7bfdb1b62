"""A draft means what its source meant."""

import pytest

A, B, C = "Rebase the shared branch", "Delete the lock file", "Run the whole suite first"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"**Never:**\n- {A}\n\n{C}.", [f"Never: {A}", C]),
        (f"**Never:**\n- {A}\n**Always:**\n- {C}", [f"Never: {A}", C]),
        (f"Never:\n- {A}\nAlways:\n- {C}", [f"Never: {A}", C]),
        (f"Never do any of these.\n\n- {A}", [f"Never do any of these: {A}"]),
        (f"Niemals Folgendes tun.\n\n- {A}", [f"Niemals Folgendes tun: {A}"]),
        (f"**Things that you must not do**\n- {A}", [f"Things that you must not do: {A}"]),
        (f"Never commit a secret.\n\n- {C}", ["Never commit a secret", C]),
        (f"<forbidden>\n- {A}\n</forbidden>\n\n- {C}", [f"forbidden: {A}", C]),
        (f"# Shop\n## Verboten\n### A1\n#### B2\n- {A}", [f"Verboten: A1: B2: {A}"]),
        (f"# When releasing\n- {C}", [f"When releasing: {C}"]),
        (f"## Local development\n- {B}", [f"Local development: {B}"]),
        ("## Python 2\n- Python strings are bytes", ["Python 2: Python strings are bytes"]),
        ("## Anti-patterns\n- No timeout on calls", ["Anti-patterns: No timeout on calls"]),
        ("## Mistakes\n- Never closing the pool", ["Mistakes: Never closing the pool"]),
        (f"## ❌\n- {A}", [f"❌: {A}"]),
        (f"## Do's and Don'ts\n### Do\n- {C}\n### Don't\n- {A}", [C, f"Don't: {A}"]),
        (f"- Never do these:\n- {A}\n- {B}", ["Never do these"]),
        (f"__Avoid__\n\n- {A}", [f"Avoid: {A}"]),
        (f"> **Never:**\n> - {A}\n\n- {C}", ["Never", C]),
        (f"**Never**\n\n{A}.\n\n{B}.", [f"Never: {A}"]),
        (f"- ~~{A}~~\n- {C}", [C]),
        ("**Logging**:\n```\nlog()\n```", ["Logging"]),
        ("## Never mock the database\nUse the fixture.", ["Never mock the database"]),
        ("## Dates\n**Bad:**\n```\nnow()\n```\n**Good:**\n```\nutc()\n```", ["Dates"]),
        ("## Docs\n- docs/a.md - How to test it\n- docs/b.md - How to ship it", ["Docs"]),
    ],
)
def test_a_title_has_what_governs_it_and_no_more(read, text, expected):
    assert [found.lesson.title for found in read(text)] == expected


@pytest.mark.parametrize(
    ("text", "name", "limit"),
    [
        (f"## Ops\nThese rules hold only in an incident.\n### Git\n- {A}", "CLAUDE.md", "incident"),
        (f"This file contains rules only for forks.\n## Git\n- {A}", "CLAUDE.md", "forks"),
        (f"- {A}\n- {B}\n\nThese are for a spike.", "CLAUDE.md", "spike"),
        (f"- {A}\n- {B}\n\nNone of these is allowed.", "CLAUDE.md", "None of"),
        (f"- {A}\n- Except on Fridays, of course", "CLAUDE.md", "Fridays"),
        (f"Do this only when CI is red.\n\n- {A}", "CLAUDE.md", "is red"),
        (f"## Never\n- {B}\n\n{A}.", "CLAUDE.md", "Never"),
        (f"Never do the following.\n{B}.\n{A}.", ".cursorrules", "Never"),
        (f"---\ndescription: For a spike\nalwaysApply: false\n---\n- {A}", "a.mdc", "spike"),
        (f"---\nalwaysApply: false\n---\n- {A}", "a.mdc", "asked for"),
        (f"---\nglobs: '*.ts, !*.test.ts'\n---\n- {A}", "a.mdc", "Not for `*.test.ts`"),
    ],
)
def test_a_limit_stays_with_its_rule(read, text, name, limit):
    (found,) = (each for each in read(text, name, "instructions") if A in each.lesson.text)
    assert limit in found.lesson.text
    assert not found.order or limit in found.order


@pytest.mark.parametrize(
    "entry",
    [
        "## {}\n- **Problem**: the broker refuses it\n- **Fix**: send a link to it\n",
        "## {}\n**Cause:** the broker refuses it.\n\n**Fix:** send a link to it.\n",
        "## {}\n### Problem\nThe broker refuses it.\n### Solution\nSend a link to it.\n",
        "## {}\n**Problem**\nThe broker refuses it.\n\n**Fix**\nSend a link to it.\n",
        "## {}\n- Ursache: der broker lehnt es ab\n- Lösung: einen link dazu senden\n",
    ],
)
@pytest.mark.parametrize("title", ["Lessons Learned - Webshop", "Webshop gotchas"])
def test_an_entry_stays_whole(read, title, entry):
    text = f"# {title}\n{entry.format('Mail')}{entry.format('Uploads')}"
    lessons = [found.lesson for found in read(text, "notes.md", "markdown")]
    assert [lesson.title for lesson in lessons] == ["Mail", "Uploads"]
    assert all("broker" in lesson.body and "link" in lesson.body for lesson in lessons)


def test_the_sentence_above_a_list_stays_in_view(read):
    *_, found = read(f"We stopped a few things last year.\n\n- {A}")
    assert found.lesson.text == f"{A}\nContext: We stopped a few things last year."


def test_one_account_is_not_split(read):
    text = "# Lessons from the outage\n## Problem\nIt hung.\n## Fix\nAdd a timeout."
    assert [f.lesson.title for f in read(text, "a.md", "markdown")] == ["Lessons from the outage"]


@pytest.mark.parametrize(
    ("globs", "expected"),
    [
        ("[**/*.{ts,tsx}, app/[id]/*.js]", ["**/*.{ts,tsx}", "app/[id]/*.js"]),
        ("[\n  **/*.{ts,tsx},\n  *.js\n]", ["**/*.{ts,tsx}", "*.js"]),
        ("{src,lib}/*.{c,{h,hpp}}, *.md", ["{src,lib}/*.{c,{h,hpp}}", "*.md"]),
        ("src/{a,b}.py", ["src/a.py", "src/b.py"]),
    ],
)
def test_a_glob_is_kept_whole(read, globs, expected):
    (found,) = read(f"---\nglobs: {globs}\n---\n{C}.", ".cursor/rules/a.mdc")
    assert list(map(str, found.lesson.anchors)) == expected


@pytest.mark.parametrize(
    ("status", "withheld"),
    [
        ("- **Status:** ~~proposed~~ accepted", ""),
        ("Status: Proposed -> Accepted", ""),
        ("Status: Accepted (was proposed in May)", ""),
        ("Status: Accepted, pending the rollout", ""),
        ("Status: Accepted, supersedes [the rejected plan](0001-a.md)", ""),
        ("## Status\n\nAccepted. The old queue is deprecated from now on.", ""),
        ("Status: Accepted\n\n## Options\n### SOAP\nStatus: rejected", ""),
        ("Status: [ ] Proposed [x] Accepted [ ] Rejected", ""),
        ("**Status:** ~~Accepted~~ Superseded by ADR-9", "superseded"),
        ("Status: ~~Accepted~~", "deprecated"),
        ("Status: Accepted, later deprecated", "deprecated"),
        ("Status: Not accepted", "rejected"),
        ("> **Status:** Superseded by ADR-9", "superseded"),
        ("**Date:** 2025-01-02 | **Status:** Rejected", "rejected"),
        ("| Status | Date |\n|---|---|\n| Rejected | 2025-01-02 |", "rejected"),
        ("| Key | Value |\n|---|---|\n| **Status** | ❌ Withdrawn |", "rejected"),
        ("Status\n------\nDeprecated", "deprecated"),
        ("<table><tr><th>Status</th><td>Rejected</td></tr></table>", "rejected"),
        ("## Status: Rejected", "rejected"),
        ("**Status**\n\nRejected", "rejected"),
        ("## Status\n- 2025-03-01: Deprecated\n- 2024-01-01: Accepted", "deprecated"),
        ("## Status\n- 2024-01-01: Proposed\n- 2024-03-01: Accepted", ""),
        ("> This decision was reversed in May.\n\nStatus: Accepted", "deprecated"),
        ("## Estado\n\nRechazado", "rejected"),
        ("## Status\n\nProposed\n\nIt will be accepted once the team has met.", "not decided yet"),
    ],
)
def test_the_latest_status_counts(read, status, withheld):
    text = f"# 4. Use SOAP\n\n{status}\n\n## Context\n\nA choice.\n\n## Decision\n\nSOAP."
    (found,) = read(text, "docs/adr/0004-soap.md")
    assert (found.withheld, found.lesson.warnings) == (withheld, ())


@pytest.mark.parametrize(
    ("body", "shown", "warning"),
    [
        ("## Status\n\nParked\n\n## Decision\nSOAP.", "Parked", "could not be read"),
        ("## Tilanne\n\nHylätty\n\n## Päätös\nKäytämme SOAPia.", "Hylätty", "could not be read"),
        ("Tilstand: Afvist\n\n## Decision\nVi bruger SOAP.", "Afvist", "could not be read"),
        ("## Status\n\nPartly superseded\n\n## Decision\nSOAP.", "Partly", "in part"),
        ("Status: Superseded by ADR-9 (ranges only)\n\nSOAP.", "ranges only", "in part"),
    ],
)
def test_a_doubtful_status_stays_in_view(read, body, shown, warning):
    (found,) = read(f"# 4. SOAP\n\n{body}", "docs/adr/0004-soap.md")
    assert not found.withheld
    assert shown in found.lesson.body
    assert warning in found.lesson.warnings[0]


def test_a_failure_does_not_read_as_advice(read):
    line = '{"type": "failure", "description": "Put the schema in JSON", "resolution": "Use TS"}'
    (found,) = read(line, ".mulch/expertise/a.jsonl")
    assert found.lesson.title == "Mistake: Put the schema in JSON"


def test_copies_and_amendments_are_joined(fresh):
    fresh.write("CLAUDE.md", f"## Staging\n- {C}\n## Production\n- {C}\n## Never\n- {C}")
    fresh.write("docs/adr/0004-vpc.md", "# 4. One VPC\n\nStatus: Accepted\n\nOne.")
    fresh.write("docs/adr/0005-ip.md", "# 5. Ranges\n\nSupersedes ADR-4 in part.\n\nWider.")
    drafts = {each["title"]: each["warnings"] for each in fresh.json("import")["drafts"]}
    assert drafts == {
        f"Staging / Production: {C}": [],
        f"Never: {C}": [],
        "One VPC": ["is superseded in part"],
        "Ranges": [],
    }
