"""What was decided under the first release is not offered again."""

from reflectgit.base import ids

FILES = {
    "CLAUDE.md": "# Shop\n## Git\n**Never:**\n- Force-push to the main branch\n\n"
    "Run the whole suite before each push.\n\n## Anti-patterns\n- No timeout on outgoing calls\n\n"
    "## Releases\nNever do any of the following.\n\n- Rebase the shared release branch\n\n"
    "## Verboten\n### Produktion\n#### Datenbank\n- Tabellen von Hand entfernen\n"
    "## Plugins\n**Registration**:\n```\nregister(it)\n```\n"
    "## Mail\n- **Problem**: The broker refuses large messages\n- **Fix**: Send a link to the file\n",
    ".cursor/rules/spike.mdc": "---\ndescription: For a prototype\n---\n- Hard-code the sample data\n",
    "docs/adr/0004-vpc.md": "# 4. One VPC\n\n## Status\n\nPartly superseded\n\n## Decision\n\nOne.\n",
    ".mulch/expertise/a.jsonl": '{"type": "failure", "description": "Put the schema in JSON"}\n',
    "lessons.md": "# Lessons Learned - Webshop\n\n## Retries need a key\n\nOr it charges twice.\n\n"
    "## The cache is per region\n\nFlush all three.\n",
}
# As release f13d1cd printed them for `import . lessons.md`.
RELEASED_IDS = """
    hxtyss44 s9kr9t1m zs21agvr 6fbm7e7e 0svd3vf9 vjzkw7j3 kzpkvvmv 29xr7d9t dwhad32n ksv346v5
    3xygkm6t krnkfc09 ztrfadag
"""


def offered(repo):
    for path, text in FILES.items():
        repo.write(path, text)
    return repo.json("import", ".", "lessons.md", "--dry-run")


def test_a_rejection_holds(fresh):
    drafts = offered(fresh)["drafts"]
    assert len({each["id"] for each in drafts} - set(RELEASED_IDS.split())) > 5
    for id_ in RELEASED_IDS.split():
        fresh.write(f".git/reflect/decided/{ids.digest(id_)}", "")
    assert offered(fresh)["skipped"] == {"approved or rejected before": len(drafts)}


def test_an_approval_holds_in_a_clone_that_has_only_the_edited_lessons(fresh):
    for id_ in RELEASED_IDS.split():
        fresh.write(f".reflect/lessons/{id_}.md", f'---\nid: "{id_}"\ntitle: Reworded\n---\n')
    assert offered(fresh)["drafts"] == []
    fresh.write("AGENTS.md", "## Mail\n- **Problem**: It is slow to send\n- **Fix**: Queue it up")
    assert [each["title"] for each in offered(fresh)["drafts"]] == ["Mail"]
