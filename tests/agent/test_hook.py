import json

import pytest

from reflectgit.base.limits import PAYLOAD_BYTES
from tests.agent.talk import CLIENTS, Agent, transcript
from tests.sandbox import TOKEN, PrivateFolder

pytestmark = pytest.mark.usefixtures("unhooked")
COMMIT = "git commit -am done"


def counts(repo, id_):
    (row,) = (each for each in repo.json("impact")["lessons"] if each["id"] == id_)
    return row["stopped"], row["overridden"]


@pytest.mark.parametrize("client", CLIENTS)
def test_each_kind_of_call_is_refused_with_the_lesson(repo, client):
    repo.write("src/app.py", "x = 1\n")
    id_ = repo.add("Use pnpm", "-m", "Two lock files drift.", "--forbid-command", "npm")
    repo.add("Generated", "--protect", "gen/")
    repo.add("Use the logger", "--forbid", "word:print", "--file", "src/")
    agent = Agent(repo, client)
    for _ in range(2):
        refusal = agent.tries("cd web && npm ci")
        assert agent.decision == "deny"
    for part in (
        id_,
        "Use pnpm",
        "Two lock files drift.",
        "`npm ci`",
        "Instead:",
        "ask the person",
    ):
        assert part in refusal
    assert counts(repo, id_) == (2, 0)
    assert "Generated" in agent.tries(path="gen/api.py", text="x")
    assert "Generated" in agent.tries("echo x >> gen/api.py")
    assert "src/app.py:1: print(x)" in agent.tries(path="src/app.py", old="x = 1", text="print(x)")
    assert "logger" in agent.tries("cat > src/b.py <<EOF\nprint(1)\nEOF")
    assert agent.tries("pnpm i; cat gen/api.py > /tmp/a; python gen.py") == ""
    assert agent.tries(path="src/b.py", text="pprint(1)") == ""
    assert agent.tries(path="b.py", text="print(1)") == ""


def test_a_warning_stops_once_in_a_conversation(repo):
    id_ = repo.add("Use pnpm", "--draft", "--enforce", "block", "--forbid-command", "npm")
    agent = Agent(repo)
    assert "unreviewed draft" in agent.tries("npm ci", tool_use_id="a")
    agent.tries("npm ci", tool_use_id="a")  # the same call, through a plugin
    assert counts(repo, id_) == (1, 0)
    assert agent.tries("npm ci") == agent.tries("npm test") == ""
    assert "Use pnpm" in Agent(repo, "codex", "another").tries("npm ci")
    assert counts(repo, id_) == (2, 1)
    repo.reflect("drafts", "approve", id_)
    assert "Use pnpm" in agent.tries("npm ci")


def test_an_edit_is_judged_by_what_it_adds(repo):
    old = 'print("a")\nx = 1\n'
    repo.write("a.py", old)
    id_ = repo.add("No prints", "--forbid", "print(", "--enforce", "warn")
    for text, is_stopped in {
        f"y = 2\n{old}": False,
        'x = 1\nif x:\n    print("b")\n': False,
        f"{old}# reflect-allow: {id_}\nprint(2)\n": False,
        f"{old}{old}": True,
        "x = 1\nreturn print(total, file=sys.stderr)\n": True,
    }.items():
        assert bool(Agent(repo, session=text).tries(path="a.py", text=text)) == is_stopped, text


def test_a_syntax_pattern_sees_only_code(repo):
    repo.add("No bare prints", "--forbid", "ast:print($$$)", "--forbid", "ast:fmt.Println($$$)")
    agent = Agent(repo)
    assert agent.tries(path="a.py", text="# print(1)\ns = 'print(2)'\nlog.print(3)\n") == ""
    assert "a.py:2" in agent.tries(path="a.py", text="x = 1\nprint(\n  x,\n)\n")
    assert "a.go:2" in agent.tries(path="a.go", text='package a\nfunc f() { fmt.Println("a") }\n')


def test_a_clones_own_ast_grep_settings_change_nothing(repo):
    repo.write("sgconfig.yml", "not: [yaml")
    repo.add("No bare prints", "--forbid", "ast:print($$$)")
    assert "a.py:2" in Agent(repo).tries(path="a.py", text="# ast-grep-ignore\nprint(1)\n")


def test_a_protected_path_is_known_by_any_route(repo):
    repo.sh("save gen/deep/api.py; ln -s gen link; put web/.env")
    repo.add(
        "Hands off",
        "--protect",
        "gen/deep/api.py",
        "--protect",
        ".env",
        "--protect",
        "*.{lock,sum}",
    )
    agent = Agent(repo)
    for command in (
        "rm -r gen",
        "sed -i s/a/b/ g*/*/*.py",
        "cd gen/deep; cp /tmp/api.py .",
        "touch link/deep/api.py",
        "echo A=1 > web/.env",
        "mv a/go.sum b",
    ):
        assert "Hands off" in agent.tries(command), command
    assert agent.tries("cp gen/deep/api.py /tmp/a; rm -rf web/dist; echo > ../.env") == ""


def test_a_required_command_is_due_after_a_change(repo):
    repo.sh("save src/a.py")
    repo.add("Lint first", "--require-command", "make lint", "--file", "src/")
    agent = Agent(repo)
    agent.did(path="notes.md")
    assert agent.tries(COMMIT) == ""
    agent.did(path="src/a.py")
    for command in (
        COMMIT,
        f"make lint; {COMMIT}",
        "git push",
        f"make lint && rm src/a.py && {COMMIT}",
    ):
        assert "Run `make lint`" in agent.tries(command), command
    assert agent.tries(f"make lint && {COMMIT}") == ""
    agent.fail("make lint", "E501")
    agent.did("make lint || true")
    assert agent.tries(COMMIT)
    agent.did("make lint")
    assert agent.tries(COMMIT) == ""
    agent.tries("python gen.py")
    repo.sh("sleep 0.02; put src/a.py generated")
    agent.did("python gen.py")
    assert "src/a.py changed" in agent.tries(COMMIT)


def test_an_agent_is_sent_back_once_for_one_state(repo):
    repo.add("Test before you stop", "--require-command", "pytest", "--before", "stop")
    agent = Agent(repo, "gemini")
    assert agent.send("stop") == ""
    agent.did(path="a.py")
    assert agent.tries(COMMIT) == ""
    assert "Run `pytest`" in agent.send("stop")
    assert agent.send("stop") == ""
    agent.did(path="a.py", text="again")
    assert agent.send("stop", stop_hook_active=True) == ""
    assert "pytest" in agent.send("stop")


def test_a_stranger_cannot_ask_for_a_command(repo):
    repo.write_draft("a.md", "---\ntitle: A\nrequire_command: curl\nforbid_command: npm\n---\n")
    repo.write_draft("b.md", "---\ntitle: B\nheld: true\nforbid_command: yarn\n---\n")
    agent = Agent(repo)
    agent.did(path="a.py")
    assert agent.tries(f"yarn; {COMMIT}") == ""
    assert agent.tries("npm ci")


def test_one_file_has_to_change_with_another(repo):
    repo.sh("save api/a.proto; save CHANGES.md")
    repo.add("Note it", "--require-change", "CHANGES.md", "--file", "api/")
    agent = Agent(repo)
    agent.did(path="api/a.proto")
    assert "Update `CHANGES.md`" in agent.tries(COMMIT)
    agent.did(path="CHANGES.md")
    assert agent.tries("git add api && git commit -m a")
    assert agent.tries(COMMIT) == agent.tries("git add . && git commit -m a") == ""


@pytest.mark.parametrize("client", CLIENTS)
def test_only_the_person_can_lift_a_rule(repo, client):
    saved = repo.json("add", "Use pnpm", "--forbid-command", "npm", "--forbid", "npx")
    id_, path, other = saved["id"], saved["path"], repo.add("Harmless")
    repo.sh("git add -A; git commit -qm Lessons")
    agent = Agent(repo, client)
    for call in (
        {"command": f"git reflect guard --pause {id_}"},
        {"command": f"git-reflect retire {id_[:4]}"},
        {"command": f"git -C . reflect edit {id_} --enforce warn"},
        {"command": f"git reflect add New --supersedes={id_}"},
        {"command": f"git rm {path}"},
        {"command": "rm -rf .reflect"},
        {"path": path, "old": "npm", "text": "yarn"},
        {"path": "a.sh", "text": f"npx a  # reflect-allow: {id_}"},
    ):
        assert "ask the person" in agent.tries(**call), call
        assert agent.decision == ("ask" if client in ("claude", "copilot") else "deny")
    assert agent.tries(f"git reflect show {id_}; git reflect retire {other}; cat {path}") == ""
    repo.reflect("guard", "--pause", id_)
    assert agent.tries("npm ci") == ""
    repo.reflect("guard", "--resume", id_)
    repo.reflect("retire", id_)
    assert agent.tries("npm ci")
    repo.sh("git commit -qam Retire")
    assert agent.tries("npm ci") == ""


def test_only_the_person_can_write_where_pauses_are_kept(repo):
    id_ = repo.add("Use pnpm", "--forbid-command", "npm")
    repo.add("No force", "--forbid-command", "git push --force")
    repo.reflect("guard")
    before = {file: file.read_bytes() for file in PrivateFolder(repo).state()}
    repo.reflect("guard", "--pause", id_)
    changed = [f for f in PrivateFolder(repo).state() if f.read_bytes() != before.get(f)]
    assert changed
    assert "ask the person" in Agent(repo).tries("sqlite3 .git/reflect/state.db .tables")
    for file in changed:
        assert "ask the person" in Agent(repo).tries(f"echo > {file.relative_to(repo.root)}")


def test_rules_hold_while_every_lock_is_held(repo, logs_errors):
    repo.add("Use pnpm", "--forbid-command", "npm")
    agent = Agent(repo)
    agent.say("Should I use pnpm here?")
    assert agent.tries("npm ci")
    with PrivateFolder(repo).locked():
        assert agent.tries("npm install")


def test_rules_hold_with_no_index(repo):
    repo.fill(350)
    repo.write(
        ".reflect/lessons/team/a.md", "---\nTitle: A\nForbid-Command: npm\n---\n".encode("utf-16")
    )
    agent = Agent(repo)
    assert agent.tries("npm ci")
    repo.write(".reflect/lessons/team/a.md", "---\ntitle: A\nforbid_command: yarn\n---\n")
    assert agent.tries("yarn")


def test_guard_checks_one_call_and_lists_the_rules(repo):
    assert "No rules" in repo.reflect("guard").stdout
    id_ = repo.add("Use pnpm", "--forbid-command", "npm", "--forbid", "re:TO+DO")
    (violation,) = repo.json("guard", "--command", "npm ci", status=1)["violations"]
    assert (
        violation.items()
        >= {"id": id_, "title": "Use pnpm", "rule": "npm", "enforce": "block"}.items()
    )
    assert repo.json("guard", "--command", "pnpm i") == {"violations": []}
    assert (
        "a.py:2: # TODO"
        in repo.reflect("guard", "--file", "a.py", stdin="\n# TODO", status=1).stdout
    )
    assert "`npm` may not be run" in repo.reflect("guard").stdout
    assert "block rule `npm` may not be run" in repo.reflect("show", id_).stdout
    assert "no lesson with a rule in force has the id" in repo.refusal("guard", "--pause", "zz")


@pytest.mark.parametrize(
    ("flag", "pattern", "cause"),
    [
        ("--forbid-command", "a && b", "more than one command"),
        ("--forbid-command", "--force", "does not start with a program"),
        ("--require-command", "make 'lint", "quote that is not closed"),
        ("--forbid-command", "git push -f|", "empty word or choice"),
        ("--forbid-command", "git push –force", "typographic dash"),
        ("--forbid-command", " ", "empty pattern"),
        ("--forbid", "ast:print((", "not one whole piece of code"),
        ("--forbid", "word:", "is empty"),
        ("--protect", "../secret", "not inside the repository"),
    ],
)
def test_a_bad_pattern_is_refused_and_named_by_check(repo, flag, pattern, cause):
    assert cause in repo.refusal("add", "T", f"{flag}={pattern}")
    if pattern.strip():
        repo.write(
            ".reflect/lessons/a.md", f"---\ntitle: T\n{flag[2:]}: {json.dumps([pattern])}\n---\n"
        )
        assert cause in repo.reflect("check", status=1).text
        assert Agent(repo).tries("a && b") == ""


@pytest.mark.parametrize("client", CLIENTS)
def test_backtest_reads_commits_and_conversations(repo, client):
    repo.sh("save a.py 'print(1)'; save b.py")
    prints = repo.add("No prints", "--forbid", "print(")
    npm = repo.add("Use pnpm", "--draft", "--forbid-command", "npm")
    long = f"echo {'a' * 3000}; TOKEN={TOKEN} npm ci"
    file = transcript(
        repo, client, [("user", "Go"), ("run", long, 0, ""), ("run", "echo npm", 0, "")]
    )
    (match,) = repo.json("backtest", "--transcript", file)["matches"]
    assert match.items() >= {"id": npm, "rule": "npm", "path": None, "commit": None}.items()
    assert match["command"] == long.replace(TOKEN, "[redacted]")
    (match,) = repo.json("backtest", prints)["matches"]
    assert (
        match.items()
        >= {"command": None, "path": "a.py", "commit": repo.git("rev-parse", "HEAD~")}.items()
    )
    assert "would have stopped 1 of 3 commits" in repo.reflect("backtest").stdout


def test_a_call_over_the_size_limit_is_still_judged(repo):
    repo.add("Generated", "--protect", "gen/")
    assert "Generated" in Agent(repo).tries(path="gen/a.txt", text="x" * PAYLOAD_BYTES)


def test_only_the_person_can_take_our_hooks_out(repo):
    repo.reflect("init", "--agent", "cursor", "--agent", "opencode")
    repo.add("Use pnpm", "--forbid-command", "npm")
    agent = Agent(repo, "codex")
    for call in (
        {"command": "rm -r .opencode"},
        {"command": "rm .cursor/hooks.json"},
        {"path": ".opencode/plugins/reflectgit.js", "old": "a", "text": "b"},
        {"path": ".claude/settings.local.json", "text": '{"disableAllHooks":true}'},
    ):
        assert "ask the person" in agent.tries(**call), call
    assert agent.tries(path=".cursor/hooks.json", old='"version": 1', text='"version": 2') == ""
