"""The script in front of the hook changes no reply, and nothing that is remembered."""

import json
import os
import random
import re
import shutil
import sqlite3
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from benchmarks import further_credentials
from reflectgit.clients import protocol
from reflectgit.safety.credentials import without_credentials
from tests.agent.talk import records_of
from tests.safety.credential_cases import CREDENTIALS, cases
from tests.sandbox import IS_WINDOWS, LARGE_STORE, PROJECT, TOKEN, settle

pytestmark = pytest.mark.skipif(IS_WINDOWS, reason="no words are written there")

SCRIPT = PROJECT / "hooks/reflectgit-hook"
SHELLS = [sh for sh in ("dash", "bash --posix", "busybox sh") if shutil.which(sh.split()[0])]
NAMES = {
    "claude": "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop PreCompact Bash Read",
    "codex": "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop PreCompact Bash Read",
    "opencode": "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop PreCompact bash read",
    "copilot": "sessionStart userPromptSubmitted preToolUse postToolUse agentStop preCompact bash view",
    "cursor": "sessionStart beforeSubmitPrompt preToolUse postToolUse stop preCompact Shell Read",
    "gemini": "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent PreCompress "
    "run_shell_command read_file",
}
KINDS = ("start", "prompt", "before", "after", "stop", "compact", "shell", "read")


def lesson(title, *fields):
    return "\n".join(("---", f"title: {title}", "created: 2026-01-01", *fields, "---", "Why.\n"))


class Session:
    """A conversation through the script or, with no `shell`, straight with the hook.

    What the script hands on is run in this process, which is many times quicker.
    """

    def __init__(self, repo, client="claude", shell="sh"):
        self.repo, self.client, self.shell = repo, client, shell
        self.names = dict(zip(KINDS, NAMES[client].split(), strict=True))
        self.serial, self.spared, self.cwd, self.more = count(), 0, repo, {}
        self.handed = repo / f"../handed-{repo.root.parent.name}"
        note = f'{{ printf "%s\\n" "$REFLECTGIT_WORDS"; cat; }} >"{self.handed}"'
        self.path = f"{repo.script('../stand-in/git-reflect', note).parent}:{repo.env['PATH']}"

    def raw(self, name, text, env=None):
        env, words = dict(env or {}), [self.client, *[name] * (self.client == "copilot")]
        self.was_spared = False
        if self.shell and name in (self.names["before"], self.names["after"]):
            self.handed.unlink(missing_ok=True)
            program, *rest = self.shell.split()
            command = shutil.which(program), *rest, SCRIPT, *words
            done = self.cwd.run(*command, stdin=text, env=env | {"PATH": self.path})
            if not self.handed.exists():
                self.spared, self.was_spared = self.spared + 1, True
                return done.text
            env["REFLECTGIT_WORDS"], _, handed = self.handed.read_text().partition("\n")
            assert (done.text, handed.split()) == ("", text.split())
        return self.cwd.reflect("hook", *words, stdin=text, env=env).stdout

    def send(self, kind, dumps=json.dumps, name="", env=None, **fields):
        name = name or self.names[kind]
        payload = {"session_id": "s1", "cwd": str(self.cwd.root), "hook_event_name": name}
        payload |= {"tool_use_id": f"c{next(self.serial)}", "prompt_id": f"p{next(self.serial)}"}
        if self.client == "copilot":
            keys = {"tool_name": "toolName", "tool_input": "toolArgs"}
            fields = {keys.get(key, key): value for key, value in fields.items()}
            payload = {"sessionId": "s1", "timestamp": next(self.serial), "cwd": payload["cwd"]}
        elif self.client == "cursor":
            payload["conversation_id"] = "s1"
        return self.raw(name, dumps(payload | self.more | fields), env)

    def tries(self, command, **options):
        call = {"tool_name": self.names["shell"], "tool_input": {"command": command}}
        return self.send("before", **call, **options)

    def ran(self, command, output="ok", status=0, **options):
        call = {"tool_name": self.names["shell"], "tool_input": {"command": command}}
        if self.client == "claude" and status:
            return self.send("after", name="PostToolUseFailure", **call, error=output, **options)
        if self.client == "codex":
            steps = records_of("codex", [("run", command, status, output)])
            file = self.repo.write("../talk.jsonl", "\n".join(map(json.dumps, steps)))
            call |= {
                "tool_use_id": "c0",
                "transcript_path": str(file),
                "timestamp": next(self.serial),
            }
        mark = f"{output}\n<shellId: 0 completed with exit code {status}>"
        result = {
            "claude": {"tool_response": {"stdout": output, "stderr": "", "interrupted": False}},
            "codex": {"tool_response": output},
            "copilot": {"toolResult": {"resultType": "success", "textResultForLlm": mark}},
            "cursor": {"tool_output": json.dumps({"output": output, "exitCode": status})},
            "gemini": {"tool_response": {"llmContent": f"{output}\nExit Code: {status}"}},
            "opencode": {"output": output, "exit": status},
        }
        return self.send("after", **call, **result[self.client], **options)

    def reads(self, path, error="", **options):
        call = {"tool_name": self.names["read"], "tool_input": {"file_path": path}}
        result = {"tool_response": {"error": {"message": error}} if error else {"text": "x"}}
        return self.send("before", **call, **options) + self.send("after", **call, **result)

    def warm(self):
        """Leave fresh words, and show that they spare a call."""
        for _ in range(4):
            settle()
            self.tries("ls")
            if self.was_spared or not self.shell:
                return self
        raise AssertionError("the words never became fresh")


RULES = {
    "npm": ["forbid_command: npm install"],
    "force": ["forbid_command: git push --force", "enforce: block"],
    "rmrf": ["forbid_command: rm -rf"],
    "plot": ["forbid_command: Rscript"],
    "grep": ["forbid_command: grep -r", "enforce: warn"],
    "tests": ["require_command: make test"],
    "lint": ["require_command: make lint", "before: [stop]"],
    "print": ["forbid: breakpoint()"],
    "lock": ["protect: base.txt", "enforce: block"],
    "env": ["forbid_read: .env"],
    "fetch": ["forbid_tool: Read file_path=*vault*"],
    "wip": ["forbid_message: WIP"],
    "log": ["require_change: NEWS"],
    "gasket": ["anchors: [src/pay.py]"],
    "always": ["always: true"],
}
QUIET = (
    *("ls", "git status --short", "make build 2>&1 | tail -3", 'echo "a \\"b\\"" \\\n c', "pwd"),
    *("cd src && ls", "go vet ./... >/dev/null", "echo '✓ done'", "cat notes.txt", "cd /; ls"),
)
LOUD = (
    *("npm install", "X=install; npm $X", "git push -uf origin", "git push origin +main"),
    *("rm -fr src", "grep -nr x .", "make test", "make lint", "git commit -am WIP", "cat .env"),
    *("git add -A && git commit -m Work", "cat .e*", "echo x >base.txt", "sed -i s/a/b/ b*"),
    *("echo 'breakpoint()' >>src/pay.py", "cat src/pay.py", "ls; head -3 link/pay.py", "cat key"),
    *("git reflect retire force", "rm -r .ref*", "git reflect drafts approve", "echo x >&1.txt"),
    *("cd ../other && yarn", "git -C vendor/lib stash", "cd 'vendor/lib' && yarn", "cd out; yarn"),
    *("cat vendor/lib/a.pem", "cd ~/../other; yarn", "cd ../linked && npm install", "git stash"),
    *("touch vendor/../../other/x.lock", f"curl -H 'Token: {TOKEN}' x", "gh pr create --fill"),
)
PROMPTS = ("No, don't do that again", "Go on with the gasket", "That is wrong, use the other one")


def disguised(chance, command):
    """Spell a line as the shell would take it for the same, or nearly."""
    for _ in range(chance.choice((0, 0, 1, 2))):
        at = chance.randrange(len(command))
        mark = chance.choice(("''", '""', "\\", "\\\n", "\t", "\u00a0", "\\\\", "\r", "{"))
        command = command[:at] + mark + command[at:]
    return chance.choice(("{}", "{}", "{}", "sh -c '{}'", "true\n{}", "({})")).format(command)


ENCODINGS = (
    *[json.dumps] * 3,
    *[lambda payload: json.dumps(payload, ensure_ascii=False, separators=(",", ":")) + "\n"] * 6,
    lambda payload: json.dumps(payload, sort_keys=True),
    lambda payload: json.dumps(payload, indent=1),
    lambda payload: json.dumps(payload, separators=(" , ", " : ")),
    lambda payload: json.dumps(payload).replace("pm", "\\u0070m").replace("/", "\\/"),
    lambda payload: json.dumps(payload).replace('"command"', '"comm\\u0061nd"'),
    lambda payload: json.dumps(payload).replace('"command"', '"command": "ls", "command"'),
)


def furnished(repo, name, rules):
    """A copy with rules, a linked worktree, and repositories beside and inside it."""
    twin = repo.at(f"../{name}/shop")
    for root in (twin.root, twin / "../other", twin / "vendor/lib"):
        shutil.copytree(repo.root, root)
    twin.env = repo.env | {"HOME": str(shutil.copytree(repo.env["HOME"], twin / "../home"))}
    theirs = ("forbid_command: [yarn, git stash]", "forbid_read: '*.pem'", "protect: '*.lock'")
    for other in ("../other", "vendor/lib"):
        twin.write(f"{other}/.reflect/lessons/theirs.md", lesson("Theirs", *theirs))
    for id_ in rules:
        twin.write(f".reflect/lessons/{id_}.md", lesson(f"Mind the {id_}", *RULES[id_]))
    twin.sh(
        "put src/pay.py; put .env; put .gitignore vendor; ln -s src link; ln -s .env key; "
        "ln -s ../other out; git add -A; git commit -qm Rules; git worktree add -q ../linked"
    )
    twin.reflect("recall", "gasket", status=None)
    return twin


def step(session, chance):
    """Do one thing that happens in a conversation, and give the replies."""
    repo, dumps, roll = session.repo, chance.choice(ENCODINGS), chance.random()
    if roll < 0.62:
        command = disguised(chance, chance.choice(QUIET if roll < 0.36 else LOUD))
        before = session.tries(command, dumps=dumps)
        if chance.random() < 0.15:  # the call changed a file, in a way that its line does not tell
            time.sleep(0.02)
            session.cwd.write("src/pay.py", f"breakpoint()\n# {chance.random()}\n")
        output, status = chance.choice([("ok", 0)] * 6 + [('a "b" \\', 0), ("error: gasket", 2)])
        return before + session.ran(command, output, status, dumps=dumps)
    if roll < 0.72:
        path = chance.choice(("src/pay.py", "base.txt", ".env", "key", "vault", "vendor/lib/a.pem"))
        error = chance.choice(("", "", "Mind the gasket"))
        return session.reads(str(session.cwd / path), error, dumps=dumps)
    if roll < 0.81:
        return session.send("prompt", prompt=chance.choice(PROMPTS))
    if roll < 0.89:
        return session.send(chance.choice(("stop", "stop", "compact")), trigger="manual")
    if roll < 0.92:
        session.more = chance.choice(({}, {"agent_id": "a1"}))
    elif roll < 0.95:
        session.cwd = repo.at(chance.choice((".", "src", "../linked")))
        session.cwd.env = repo.env
    else:
        id_ = chance.choice(list(RULES))
        repo.write(f".reflect/lessons/{id_}.md", lesson(f"Mind the {id_}", *RULES[id_]))
        repo.reflect("recall", "gasket", status=None)
    return ""


def remembered(repo):
    with closing(sqlite3.connect(repo / ".git/reflect/state.db")) as database:
        counts = database.execute("SELECT kind, key, times FROM counts ORDER BY 1, 2").fetchall()
        asked = "SELECT value FROM marks WHERE kind = 'conversation' ORDER BY key"
        memories = [json.loads(value) for (value,) in database.execute(asked)]
    keys = ("seen", "read", "last_call", "committed", "held", "unsaved", "trouble")
    return repr((counts, [[memory[key] for key in keys] for memory in memories]))


@pytest.mark.parametrize("seed", range(int(os.environ.get("PREFILTER_SEEDS", "6"))))
def test_every_reply_is_the_same_with_and_without_the_script(repo, unhooked, seed):
    client, heard = list(NAMES)[seed % len(NAMES)], []
    chance = random.Random(seed)
    rules = ["force", *chance.sample(list(RULES), chance.choice((2, 4, 8)))]
    for name, shell in (("with", chance.choice(SHELLS)), ("sans", None)):
        twin, chance = furnished(repo, name, rules), random.Random(seed)
        session = Session(twin, client, shell)
        replies = [session.send("start"), session.tries("ls"), session.tries("ls")]
        replies += [step(session, chance) for _ in range(60)]
        replies += [session.send("prompt", prompt=PROMPTS[0]), session.send("stop")]
        # The ids of drafts are random.
        plain = (each.replace(f"/{name}/", "/") for each in (*replies, remembered(twin)))
        heard.append([re.sub(r"\b(?=\w*\d)[0-9a-z]{8}\b", "ID", each) for each in plain])
        assert session.spared or not shell or "fetch" in rules
    assert heard[0] == heard[1]


def escaped(payload):
    return json.dumps(payload).replace("npm", "\\u006e\\u0070\\u006d")


def changes_a_file(session):
    """Run a command whose line does not tell that it writes."""
    session.tries("./generate")
    time.sleep(0.02)
    session.repo.write("made.py", "1")
    return session.ran("./generate")


def calls(*commands):
    return lambda session: "".join(session.tries(each) + session.ran(each) for each in commands)


def tries(command, **options):
    return lambda session: session.tries(command, **options)


def sends(kind, **fields):
    return lambda session: session.send(kind, **fields)


def reads(path, error=""):
    return lambda session: session.reads(str(session.repo / path), error)


def fails(session):
    return session.ran("./build", "error: mind the gasket", 2)


def as_subagent(session):
    session.more = {"agent_id": "a1"}
    return calls("ls")(session)


SCOLDS, STOPS = sends("prompt", prompt=PROMPTS[0]), sends("stop")
# For each reason to reply: a client, its rules, and steps, each with a part of its reply.
REASONS = {
    "quoting": (
        *("claude", ["npm", "force"]),
        (tries("n'p'\"\"m install"), "npm"),
        *((tries(f"{name} push -uf"), "force") for name in ("g\\it", 'g"i"t')),
    ),
    "escapes": ("cursor", ["npm"], (tries("npm install", dumps=escaped), "npm")),
    "capitals": ("copilot", ["plot"], (tries("Rscript plot.R"), "Mind the plot")),
    "a write": (
        *("claude", ["lock"]),
        *((tries(f"{line} base.txt"), "lock") for line in ("echo >", "sed -i 1d", "sort -o", "rm")),
        (tries("awk -i inplace 1 base.txt"), "lock"),
    ),
    "a read": ("gemini", ["env"], (tries("grep x .e*"), "env"), (reads("key"), "env")),
    "a tool": ("claude", ["fetch"], (reads("vault"), "fetch")),
    "a command that is owed": (
        *("claude", ["tests", "lint"], (changes_a_file, ""), (STOPS, "make lint")),
        *((tries("git commit -am Work"), "make test"), (calls("make lint"), "")),
        (sends("stop", stop_hook_active=False), ""),
    ),
    "an introduction": ("codex", ["always"], (sends("compact"), ""), (calls("ls"), "always")),
    "a subagent": ("claude", ["always"], (as_subagent, "always"), (calls("ls"), "")),
    **{f"a failure in {client}": (client, ["gasket"], (fails, "gasket")) for client in NAMES},
    "a file that is read": ("claude", ["gasket"], (reads("src/pay.py"), "gasket")),
    "a file that is shown": ("codex", ["gasket"], (calls("ls; cat src/pay.py"), "gasket")),
    "a held note": (
        *("gemini", ["gasket"], (reads("base.txt", "Mind the gasket"), "")),
        (calls("ls"), "gasket"),
    ),
    "lifting": (
        *("claude", ["force"]),
        *((tries(line), "force") for line in ("git reflect retire force", "rm -r .ref*")),
    ),
    "the look-back": (
        *("claude", [], (sends("prompt", prompt=PROMPTS[1]), "")),
        *((calls("git commit -m Work"), ""), (STOPS, "look back")),
    ),
    "the last call": ("opencode", [], (calls("ls", "./generate"), ""), (SCOLDS, "./generate")),
    "another work tree": (
        *("claude", []),
        *((tries(f"{move} && yarn"), "Theirs") for move in ("cd out", "cd 'vendor/lib'")),
        (tries("git -C ../other stash"), "Theirs"),
    ),
    "another's file": ("claude", [], (tries("cat vendor/lib/a.pem"), "Theirs")),
}


@pytest.mark.parametrize("reason", REASONS)
def test_each_reason_to_reply_gets_past_fresh_words(repo, unhooked, reason):
    client, rules, *steps = REASONS[reason]
    session = Session(furnished(repo, "with", rules), client)
    session.send("start")
    for act, expected in steps:
        reply = act(session.warm())
        assert expected in reply if expected else reply == ""


@pytest.fixture
def banned(repo, unhooked):
    repo.write(".reflect/lessons/npm.md", lesson("Use pnpm", "forbid_command: npm"))
    repo.write(".reflect/lessons/plain.md", lesson("Plain", "tags: [abcdefghijkl]"))
    repo.sh("git add -A; git commit -qm Rules")
    return repo


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("client", NAMES)
def test_an_everyday_call_starts_no_python(banned, client, shell):
    session = Session(banned, client, shell).warm()
    for command in QUIET:
        assert session.tries(command) == "{}" * (client == "cursor")
        assert (session.was_spared, session.ran(command), session.was_spared) == (True, "", True)
    assert "Use pnpm" in session.tries("n'p'm ci")


def test_a_linked_worktree_has_words_of_its_own(banned):
    banned.git("worktree", "add", "--detach", "../linked tree")
    banned.write("../linked tree/.reflect/lessons/yarn.md", YARN)
    assert Session(banned).warm().tries("yarn") == ""
    assert "No yarn" in Session(banned.at("../linked tree")).warm().tries("yarn")


YARN = lesson("No yarn", "forbid_command: yarn")
ON_MAIN = "git worktree add -q ../main main; cd ../main; cp ../yarn.md .reflect/lessons; git add -A"
CHANGES = {
    "a new lesson": ("", "cp ../yarn.md .reflect/lessons"),
    "in a new folder": ("mkdir -p .reflect/lessons/a/b", "cp ../yarn.md .reflect/lessons/a/b"),
    "an old file moved in": ("touch -t 200101010000 ../yarn.md", "mv ../yarn.md .reflect/lessons"),
    "an edit that keeps its time": (
        "touch -r .reflect/lessons/plain.md ../yarn.md",
        "cp -p ../yarn.md .reflect/lessons/plain.md",
    ),
    "a store swapped": (
        "cp -R .reflect ../store; cp ../yarn.md ../store/lessons",
        "mv .reflect ../old; mv ../store .reflect",
    ),
    "a checkout": (
        "git checkout -qb b; cp ../yarn.md .reflect/lessons; git add -A; git commit -qm Y; "
        "git checkout -q -b c main",
        "git checkout -q b",
    ),
    "HEAD alone": (
        "git checkout -qb b; cp ../yarn.md .reflect/lessons; git add -A; git commit -qm Y; "
        "git tag y; git reset -q --hard main",
        "git update-ref refs/heads/b y",
    ),
    "the default branch": ("git checkout -qb b", f"{ON_MAIN}; git commit -qm Y"),
    "a fetch": (
        "git clone -q . ../up; git remote add origin ../up; git fetch -q; git pack-refs --all; "
        "cd ../up; cp ../yarn.md .reflect/lessons; git add -A; git commit -qm Y",
        "git fetch -q",
    ),
    "a draft": ("", "git reflect add --draft 'No yarn' --forbid-command yarn"),
    "a personal lesson": ("", "git reflect add --scope user 'No yarn' --forbid-command yarn"),
    "a source": (
        "git clone -q . ../org; cd ../org; cp ../yarn.md .reflect/lessons; git add -A; git commit -qm Y",
        "git reflect source add org ../org",
    ),
    "a pause that ends": (
        "cp ../yarn.md .reflect/lessons; git reflect guard --pause yarn",
        "git reflect guard --resume yarn",
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_new_rule_counts_at_once(banned, change):
    banned.write("../yarn.md", YARN)
    first, then = CHANGES[change]
    banned.sh(first)
    session = Session(banned).warm()
    assert session.tries("yarn") == ""
    banned.sh(then)
    assert "No yarn" in session.tries("yarn")


def test_words_hold_only_for_the_lessons_that_the_environment_names(banned):
    session, env = Session(banned).warm(), {"XDG_DATA_HOME": str(banned / "../data")}
    banned.reflect("add", "--scope=user", "No yarn", "--forbid-command", "yarn", env=env)
    assert "No yarn" in session.warm().tries("yarn", env=env)


def test_a_large_store_is_watched_as_the_hook_watches_it(banned):
    banned.fill(LARGE_STORE)
    banned.reflect("recall", "gasket1")
    session = Session(banned).warm()
    assert "lessons/7.md" not in (banned / ".git/reflect/hooks/words").read_text()
    banned.write(".reflect/lessons/7.md", YARN)
    settle()
    banned.reflect("recall", "gasket1")
    assert "No yarn" in session.tries("yarn")


@pytest.mark.parametrize("keep", [0, 1, 5, 9, -1])
def test_damaged_words_are_not_believed_and_are_replaced(banned, keep):
    session = Session(banned).warm()
    words = banned / ".git/reflect/hooks/words"
    times = words.stat().st_atime_ns, words.stat().st_mtime_ns
    words.write_text("\n".join(words.read_text().splitlines()[:keep]))
    os.utime(words, ns=times)
    assert "Use pnpm" in session.tries("npm ci")
    session.warm()
    assert words.read_text().endswith("\nend\n")


def test_words_are_data(banned):
    session = Session(banned).warm()
    words = banned / ".git/reflect/hooks/words"
    odd = "$(touch ran)\nbefore `touch ran`\nwatch -delete\nno /$(touch ran)\nend"
    times = words.stat().st_atime_ns, words.stat().st_mtime_ns
    words.write_text(words.read_text().replace("\nend", f"\n{odd}"))
    os.utime(words, ns=times)
    assert (session.tries("ls"), session.was_spared) == ("", True)
    assert banned.status() == []


def test_a_huge_call_reaches_the_hook_whole(banned):
    assert "Use pnpm" in Session(banned).warm().tries(f"npm ci # {'x ' * 500_000}")


@pytest.mark.parametrize(
    "command",
    [
        *(f"echo {TOKEN}", "mysql -uroot -pTr0ub4dor3", "DB_PASS=Tr0ub4dor3 ./migrate"),
        *("psql postgres://app:Tr0ub4dor3@db.shop.io/x", "curl -u app:Tr0ub4dor3 shop.io"),
    ],
)
def test_a_call_that_is_put_off_leaves_no_credential_and_no_output(banned, command):
    session = Session(banned).warm()
    session.ran("ls", f"Tr0ub4dor3 {TOKEN}")
    assert session.was_spared
    session.ran(command)
    assert banned.files_holding(TOKEN) == banned.files_holding("Tr0ub4dor3") == []


@pytest.mark.parametrize("client", NAMES)
def test_a_hook_that_fails_denies_nothing(banned, client):
    env = {
        "PATH": f"{banned.script('../broken/git-reflect', 'exit 2').parent}:{banned.env['PATH']}"
    }
    done = banned.run("sh", SCRIPT, client, stdin="{}", env=env, status=int(client == "opencode"))
    assert done.text == "{}" * (client == "cursor")


def test_only_so_many_calls_wait(banned):
    session, waiting = Session(banned).warm(), banned / ".git/reflect/hooks/calls"
    session.ran("ls")
    (first,) = waiting.iterdir()
    for number in range(200):
        shutil.copy(first, waiting / f"0{number}")
    session.ran("ls")
    assert list(waiting.iterdir()) == []


@pytest.mark.parametrize("programs", [("find", "grep"), ("find",), ("grep",)], ids="+".join)
def test_it_needs_only_find_and_grep_and_without_them_python_decides(banned, programs):
    session = Session(banned).warm()
    cat, folder = shutil.which("cat"), banned / "../stand-in"
    (stand_in := folder / "git-reflect").write_text(stand_in.read_text().replace(" cat", f" {cat}"))
    for program in programs:
        (folder / program).symlink_to(shutil.which(program))
    session.path = str(folder)
    assert (session.tries("ls"), session.was_spared) == ("", len(programs) == 2)
    assert "Use pnpm" in session.tries("npm ci")


@pytest.mark.parametrize("client", ["claude", "codex", "copilot", "cursor", "gemini"])
def test_the_entries_start_python_only_where_it_may_answer(banned, client):
    banned.script("../bin/reflectgit-hook", f'exec sh "{SCRIPT}" "$@"')
    real = shutil.which("git-reflect", path=banned.env["PATH"])
    banned.script("../bin/git-reflect", f'echo >>"$HOME/starts"; exec "{real}" "$@"')
    env, event = {"PATH": f"{banned / '../bin'}:{banned.env['PATH']}"}, NAMES[client].split()[2]
    (entry,) = (group := protocol.load(client).hooks()["hooks"][event])[0].get("hooks", group)

    def answer_to(command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(banned.root)}
        stdin = json.dumps({"hook_event_name": event, "session_id": "s", **call})
        return banned.run("sh", "-c", entry.get("bash") or entry["command"], stdin=stdin, env=env)

    settle()
    assert {answer_to("ls").text for _ in range(4)} == {"{}" * (client == "cursor")}
    assert "Use pnpm" in answer_to("npm ci").stdout
    assert (banned / "../home/starts").read_text() == "\n\n"


def test_no_known_kind_of_credential_is_left_among_the_calls(banned):
    session, secret = Session(banned).warm(), []
    for text, values in (*cases(CREDENTIALS, 0), *cases(further_credentials.CREDENTIALS, 0)):
        secret += (value for value in values if value not in without_credentials(text))
        call = {"tool_name": "Bash", "tool_input": {"command": text}}
        payload = {"session_id": "s1", "cwd": str(banned.root), "hook_event_name": "PostToolUse"}
        banned.run(
            "sh", SCRIPT, "claude", stdin=json.dumps(payload | call), env={"PATH": session.path}
        )
    kept = "".join(file.read_text() for file in (banned / ".git/reflect/hooks/calls").iterdir())
    assert len(secret) > 300
    assert [value for value in secret if value in kept] == []


def test_a_folder_whose_name_starts_with_the_work_trees_is_not_taken_for_it(repo):
    beside = f"{repo.root}-secrets"
    home = {"HOME": str(repo.root.parent)}
    repo.add("Keep out", "--forbid-read", f"~/{repo.root.name}-secrets/")
    session = Session(repo)
    for _ in range(3):
        call = {"tool_name": "Read", "tool_input": {"file_path": f"{beside}/db.txt"}}
        assert "Keep out" in session.send("before", env=home, **call)


def test_a_personal_store_that_is_linked_elsewhere_counts_at_once(banned):
    banned.add("No sudo", "--forbid-command", "sudo", "--scope", "user")
    store = Path(banned.json("list", "--scope", "user")["lessons"][0]["path"]).parents[2]
    banned.sh(
        f"mv {store} ../work; mkdir -p ../other/.reflect/lessons; ln -s $PWD/../other {store}"
    )
    session = Session(banned).warm()
    assert (session.tries("sudo x"), session.was_spared) == ("", True)
    banned.sh(f"ln -sfn $PWD/../work {store}")
    assert "No sudo" in session.tries("sudo x")


def test_impact_counts_the_calls_that_were_put_off(banned):
    session = Session(banned).warm()
    assert session.tries("npm ci")
    session.warm().ran("ls")
    assert session.was_spared
    assert [each["complied"] for each in banned.json("impact")["lessons"] if each["stopped"]] == [1]
