import json
import os
import shutil
from pathlib import Path

import pytest

from reflectgit.clients import protocol

ALL = [word for client in protocol.names() for word in ("--agent", client)]
BODY = "Some *words* that go on " * 8 + "\n\n* one\n* two"
UNTIDY = {"md": "#  a\n* b\n\n\n+ c", "json": '{"a":1,\n\n\n"b" :2}'}
PLUGINS = '"plugins": ["TOOLS/@dprint/json/plugin.wasm", "TOOLS/@dprint/markdown/plugin.wasm"]'

# How each tool rewrites and checks, and a kind of file that it reads.
TOOLS = {
    "prettier": ("prettier --write .", "prettier --check .", "md"),
    "oxfmt": ("oxfmt .", "oxfmt --check .", "json"),
    "biome": ("biome2 check --write .", "biome2 ci --error-on-warnings .", "json"),
    "biome1": ("biome1 check --write .", "biome1 ci .", "json"),
    "dprint": ("dprint fmt", "dprint check", "md"),
    "markdownlint": ("true", "markdownlint --dot .", "md"),
    "cli2": ("true", "markdownlint-cli2 '**/*.md'", "md"),
    "cli2-config": ("true", "markdownlint-cli2 --config ci/lint.jsonc '**/*.md'", "md"),
}
# The tools that a team runs, and its files. Where they name `skip`, that folder must stay ignored.
TEAMS = [
    ("prettier", {".prettierrc": "{useTabs: true, printWidth: 40, proseWrap: always}"}),
    (
        "prettier",
        {"package.json": '{"prettier": {}}', ".prettierignore": "skip\n.claude/*\n!*.json"},
    ),
    ("oxfmt", {".oxfmtrc.jsonc": '{// why\n"useTabs": true, "ignorePatterns": ["skip"]}'}),
    ("biome", {"biome.json": "{}"}),
    ("biome", {"package.json": '{"devDependencies": {"@biomejs/biome": "2"}}'}),
    ("biome", {"biome.json": '{"formatter": {"lineWidth": 320}, "files": {"maxSize": 99999}}'}),
    (
        "biome",
        {
            ".biome.jsonc": '{"files": {"includes": ["**", "!skip"]}, // why\n'
            '"json": {"formatter": {"lineWidth": 40, "trailingCommas": "none"}}}'
        },
    ),
    (
        "biome",
        {
            "biome.json": '{"extends": ["./base.json"]}',
            "base.json": '{"files": {"includes": ["**", "!skip"]}, "formatter": {"lineWidth": 200}}',
        },
    ),
    (
        "biome1",
        {
            "biome.json": '{"$schema": "https://biomejs.dev/schemas/1.9.4/schema.json", '
            '"extends": ["./base.json"]}',
            "base.json": '{"files": {"ignore": ["skip"]}}',
        },
    ),
    ("dprint", {"dprint.json": f'{{"useTabs": true, "excludes": ["skip"], {PLUGINS}}}'}),
    (
        "dprint",
        {
            ".dprint.jsonc": '{\n// why\n"extends": "base.json", "lineWidth": 40}',
            "base.json": f'{{"excludes": ["skip"], "markdown": {{"textWrap": "always"}}, {PLUGINS}}}',
        },
    ),
    (
        "markdownlint cli2 prettier",
        {".markdownlint.yml": "MD013: {line_length: 40}", ".prettierrc": ""},
    ),
    ("cli2 prettier", {".markdownlint-cli2.jsonc": '{"ignores": ["skip"]}', ".prettierrc": ""}),
    ("cli2 prettier", {".markdownlint-cli2.yaml": "ignores: [skip]", ".prettierrc": ""}),
    ("cli2", {".markdownlint-cli2.yaml": "ignores: # why\n- skip\nnoBanner: true"}),
    (
        "cli2 prettier",
        {
            ".markdownlint-cli2.mjs": "export default {\nignores: ['skip']}",
            ".prettierrc": "singleQuote: true",
        },
    ),
    (
        "cli2 oxfmt",
        {".markdownlint-cli2.cjs": "module.exports = {\nfix: false}", ".oxfmtrc.json": "{}"},
    ),
    (
        "cli2-config",
        {
            "Makefile": f"lint:\n\t{TOOLS['cli2-config'][1]}",
            "ci/lint.jsonc": '{"ignores": ["skip"]}',
        },
    ),
]


@pytest.fixture
def modules(fresh):
    """The folder of the real tools, which are put on PATH."""
    program = shutil.which("oxfmt") or pytest.fail("oxfmt is not on PATH")
    folder = Path(program).parent.parent
    for name, package in {"biome1": "biome1", "biome2": "@biomejs/biome"}.items():
        fresh.script(f"../bin/{name}", f'exec node "{folder / package}/bin/biome" "$@"')
    fresh.env["PATH"] += os.pathsep.join(["", str(fresh.root.parent / "bin"), str(folder / ".bin")])
    return folder


@pytest.fixture(scope="session")
def dprint_cache(tmp_path_factory):
    return {"DPRINT_CACHE_DIR": str(tmp_path_factory.mktemp("dprint"))}


def commit(repo):
    repo.sh("git add -A; git commit -qm Change")


@pytest.mark.tools
@pytest.mark.parametrize("names, written", TEAMS, ids=[f"{n} {min(w)}" for n, w in TEAMS])
def test_a_clean_repository_stays_clean(fresh, modules, dprint_cache, names, written):
    fresh.env |= dprint_cache
    tools = [TOOLS[name] for name in names.split()]
    for path, text in {".claude/settings.json": '{"allow": ["a"]}', **written}.items():
        fresh.write(path, text.replace("TOOLS", modules.as_posix()))
    fresh.sh("; ".join(rewrite for rewrite, _, _ in tools))
    _, first_check, kind = tools[0]
    if "skip" in str(written):
        fresh.write(f"skip/a.{kind}", UNTIDY[kind])
        if tools[1:]:
            fresh.write(".prettierignore", "skip")
    commit(fresh)

    assert "ignore our files" in fresh.reflect("init", *ALL, "--ci", "github").stdout
    fresh.add("A lesson", "-m", BODY)
    commit(fresh)
    assert fresh.tracked("reflections")
    fresh.sh("; ".join(check for _, check, _ in tools))
    assert "formatters" not in fresh.reflect("doctor").stdout
    untidy = fresh.write(f"a.{kind}", UNTIDY[kind])
    assert untidy.name in fresh.sh(f"! {first_check}").text

    fresh.reflect("uninstall")
    assert (
        fresh.git("diff", "--name-only", "HEAD~", "--", ":!.reflect", ":!.github/workflows") == ""
    )


@pytest.mark.tools
def test_our_entry_for_pre_commit_is_not_wrapped(fresh, modules):
    fresh.write(".prettierrc", "proseWrap: always\nprintWidth: 40\n")
    fresh.write(
        ".pre-commit-config.yaml", "repos:\n  - repo: meta\n    hooks:\n      - id: identity\n"
    )
    fresh.sh("git reflect init --hooks pre-commit; prettier --check .")


@pytest.mark.tools
@pytest.mark.parametrize("name", ["prettier", "oxfmt", "biome", "dprint"])
def test_rewritten_files_read_the_same(fresh, modules, dprint_cache, name):
    fresh.sh("git reflect init; save a.py 'def f(): pass'")
    rules = ("--forbid", "re:a: 'b' #\\d", "--forbid-command", "git push --force")
    id_ = fresh.add(
        "It's a title: one that " + "goes on " * 9, "-m", BODY, "--file", "a.py::f", *rules
    )
    fresh.reflect("confirm", id_)
    fresh.sh("save b.py")

    def read():
        lesson = fresh.json("show", id_)
        return lesson | {"body": lesson["body"].count("words")}, fresh.json("log")

    before = read()
    narrow = '{"useTabs": true, "printWidth": 30, "proseWrap": "always"}'
    fresh.write(".prettierrc", narrow)
    fresh.write(".oxfmtrc.json", narrow)
    sorting = {"assist": {"actions": {"source": {"useSortedKeys": "on"}}}}
    fresh.write("biome.json", json.dumps(sorting | {"markdown": {"parser": {"frontmatter": True}}}))
    fresh.write(
        "dprint.json", f'{{"lineWidth": 30, {PLUGINS}}}'.replace("TOOLS", modules.as_posix())
    )
    fresh.sh(TOOLS[name][0], env=dprint_cache)
    assert ".reflect/reflections" in str(fresh.status())
    assert read() == before
    assert fresh.json("check")["problems"] == []


def test_a_record_is_short_and_is_checked_by_its_values(repo):
    repo.sh("save a.py")
    file = repo / repo.added(folder=".reflect/reflections")[0]
    assert len(file.read_text().splitlines()) == 15
    data = json.loads(file.read_text())
    file.write_text(json.dumps(data, indent="\t", sort_keys=True))
    assert repo.json("check")["problems"] == []
    file.write_text(json.dumps(data | {"agent": "another"}))
    assert "Was it edited?" in repo.reflect("check").text


def test_a_formatter_that_came_later_is_for_doctor(repo, unhooked):
    repo.reflect("init", "--agent", "claude")
    theirs = '{\n\t"excludes": [".claude/settings.json"] // why\n}'
    file = repo.write("dprint.jsonc", theirs)
    commit(repo)
    repo.reflect("init", "--agent", "claude")
    assert repo.status() == []
    assert "dprint would check our files" in repo.reflect("doctor").stdout
    repo.reflect("doctor", "--fix")
    assert '\t\t".reflect/**",\n' in file.read_text()
    assert "dprint" not in repo.reflect("doctor").stdout
    commit(repo)
    repo.git("clone", "-q", ".", "../clone")
    clone = repo.at("../clone")
    clone.reflect("init")
    assert clone.status() == []
    clone.reflect("uninstall")
    assert (clone / "dprint.jsonc").read_text() == theirs


def test_only_the_files_that_we_create_are_listed_and_only_once(fresh):
    fresh.write("package.json", '{"scripts": {"lint": "prettier -c . --ignore-path .lintignore"}}')
    fresh.write(".claude/settings.json", '{"model": "theirs"}')
    file = fresh.write(".lintignore", "dist\r\n/.codex/")
    assert "would have Prettier ignore" in fresh.reflect("init", "--dry-run").stdout
    fresh.reflect("init", "--agent", "claude")
    fresh.reflect("init", "--agent", "codex", "--agent", "cursor")
    skills = [f"**/reflect{name}/SKILL.md" for name in ("", "-rules", "-self-review")]
    settings = [".claude/settings.local.json", ".cursor/hooks.json"]
    assert set(file.read_text().splitlines()[3:-1]) == {".reflect/", *skills, *settings}
    assert len(file.read_text().splitlines()) == 10
    fresh.reflect("uninstall")
    assert file.read_bytes() == b"dist\r\n/.codex/"


@pytest.mark.parametrize(
    "script, why",
    [
        ("ln -s .gitignore .prettierignore", "is a link"),
        ("put Makefile 'prettier -c . --ignore-path .gitignore'", "serves more than this tool"),
        ("put Makefile 'prettier -c . --ignore-path ../ignore'", "serves more than this tool"),
        ("put dprint.json '{'", "dprint.json is not valid JSON"),
        ("""put biome.json '{"files": 1}'""", "`files`"),
        ("put .markdownlint-cli2.mjs 'export { default } from \"x\"'", "cannot add to"),
    ],
)
def test_a_list_that_cannot_be_edited_is_named(fresh, script, why):
    fresh.sh(f"put .gitignore; {script}; git add -A; git commit -qm Theirs")
    warning = fresh.reflect("init").stderr
    assert why in warning
    assert "ignore .reflect/" in warning.replace("!", "")
    assert [line for line in fresh.status() if ".reflect/" not in line] == []


def test_three_skills_are_installed_unless_all_are_asked_for(repo):
    def skills():
        return sorted(folder.name for folder in (repo / ".claude/skills").iterdir())

    assert "--agent" in repo.refusal("init", "--skills", "all", status=2)
    repo.reflect("init", "--agent", "claude")
    assert skills() == ["reflect", "reflect-rules", "reflect-self-review"]
    repo.reflect("init", "--skills", "all")
    repo.sh("echo Older >> .claude/skills/reflect-status/SKILL.md")
    repo.reflect("init")
    assert (len(skills()), repo.at(".claude").files_holding("Older")) == (10, [])


@pytest.mark.parametrize("path", [".prettierignore", "biome.json", ".claude/settings.json"])
def test_uninstall_leaves_a_file_that_was_there_but_empty(fresh, path):
    fresh.write(".prettierrc", "{}\n")
    fresh.write(path, "")
    fresh.sh("git add -A; git commit -qm Tools; git reflect init --agent claude")
    assert (fresh / path).read_text()
    fresh.reflect("uninstall")
    assert (fresh / path).read_text() == ""
