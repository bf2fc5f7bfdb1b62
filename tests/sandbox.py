"""A scratch HOME and repository, in which the real commands run."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import jsonschema
import pytest

from tests import in_process

PROJECT = Path(__file__).resolve().parent.parent
SCHEMA = json.loads((PROJECT / "templates/schemas/reflection.v1.json").read_bytes())
_VALIDATOR = jsonschema.validators.validator_for(SCHEMA)(SCHEMA)

# Put together here, so that no file of the project holds something shaped like a credential.
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3

# PATH holds these and nothing else, so a coding agent installed on the machine is out of reach.
PROGRAMS = """
    awk basename bash cat chmod cp cut date dirname env expr find git git-lfs git-receive-pack
    git-upload-pack grep head ln ls make mkdir mktemp mv node readlink rm sed seq sh sleep sort
    ssh-keygen tail tee touch tr true false uname wc xargs yes
"""

# With this many lessons, a hook no longer looks at every file.
LARGE_STORE = 1_200
MOST_PRIVATE_ENTRIES = 9

IS_WINDOWS = sys.platform == "win32"
# Without these, Windows cannot start a program, find one by its name, or give it a socket.
_SYSTEM_VARIABLES = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")

# What is safe to delete in the private folder.
_CACHES = ("cache.db", "cache.db-wal", "cache.db-shm", "terms")

PRELUDE = """
set -e
put() { mkdir -p -- "$(dirname -- "$1")"; printf '%s\\n' "${2:-$1}" > "./$1"; }
stage() { put "$@"; git add -- "$1"; }
save() { stage "$1" "$2"; git commit -qm "${3:-Change $1}"; }
"""

# Runs the real command, and kills it just before its Nth change to a file or call of SQLite.
KILLER = """
import os, signal, sys
left = int(os.environ["KILL_AT"])
def step():
    global left
    left -= 1
    if left == 0:
        os.kill(os.getpid(), signal.SIGKILL)
def audit(event, args):
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event in ("os.rename", "os.remove", "os.rmdir", "sqlite3.connect"):
        step()
def profile(frame, event, function):
    if event == "c_call" and type(getattr(function, "__self__", None)).__module__ == "sqlite3":
        if function.__name__.startswith(("execute", "commit", "close", "__exit__")):
            step()
sys.addaudithook(audit)
sys.setprofile(profile)
from reflectgit.cli.main import run

run()
"""


def make_path(folder):
    folder.mkdir()
    scripts = sysconfig.get_path("scripts")
    if IS_WINDOWS:  # a program needs the libraries beside it, so git's own folders stand in
        found = filter(None, map(shutil.which, ("git", "sh")))
        return os.pathsep.join([scripts, *map(os.path.dirname, found)])
    for name in PROGRAMS.split():
        if found := (name == "sed" and shutil.which("gsed")) or shutil.which(name):
            (folder / name).symlink_to(found)
    return os.pathsep.join([scripts, str(folder)])


def make_env(home, path):
    home.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n"
        '[protocol "file"]\nallow = always\n[gc]\nauto = 0\n[maintenance]\nauto = false\n'
    )
    env = {"HOME": str(home), "PATH": path, "GIT_CONFIG_NOSYSTEM": "1", "LANG": "C.UTF-8"}
    if IS_WINDOWS:
        env |= dict.fromkeys(("USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(home))
        env |= {name: os.environ[name] for name in _SYSTEM_VARIABLES if name in os.environ}
    return env | {name: value for name, value in os.environ.items() if name.startswith("COVERAGE_")}


def index_env():
    """What pip needs of this machine's environment to reach its package index."""
    wanted = ("PIP_", "SSL_", "REQUESTS_", "CURL_", "HF_")
    return {k: v for k, v in os.environ.items() if k.startswith(wanted) or "proxy" in k.lower()}


def _startable(command, path, folder):
    """Windows looks a program up on its parent's PATH, and does not know a script's first line."""
    if not IS_WINDOWS:
        return command
    program, *arguments = command
    if os.path.dirname(program) and (folder / program).is_file() and not program.endswith(".exe"):
        program, arguments = "sh", [Path(program).as_posix(), *arguments]
    if not (found := shutil.which(program, path=path)):
        raise FileNotFoundError(program)
    return [found, *arguments]


class Result(subprocess.CompletedProcess):
    @property
    def text(self):
        return self.stdout + self.stderr


class Sandbox:
    def __init__(self, root, env):
        self.root = Path(root)
        self.env = env

    def __truediv__(self, path):
        return self.root / path

    def at(self, path):
        return type(self)((self.root / path).resolve(), self.env)

    def copy(self):
        """A copy of the repository, in which to try something without disturbing this one."""
        folder = Path(tempfile.mkdtemp(dir=self.root.parent), self.root.name)
        shutil.copytree(self.root, folder, symlinks=True)
        return Sandbox(folder, self.env)

    def run(self, *command, status=0, stdin="", env=None):
        env = {**self.env, **(env or {})}
        done = subprocess.run(
            _startable(list(map(str, command)), env["PATH"], self.root),
            cwd=self.root,
            env=env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=300,
        )
        return self._checked(done, status)

    def _checked(self, done, status):
        result = Result(done.args, done.returncode, done.stdout, done.stderr)
        assert status is None or result.returncode == status, result.text
        assert "Traceback" not in result.stderr
        assert "a bug in reflectgit" not in result.text, self.logged_errors()
        return result

    def sh(self, script, **options):
        """Shell lines, with `put PATH [TEXT]`, `stage PATH [TEXT]` and `save PATH [TEXT] [MSG]`."""
        return self.run("sh", "-c", PRELUDE + script, **options)

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.strip()

    def reflect(self, *args, status=0, stdin="", env=None):
        """Run a command in this process, which is many times quicker. Git stays real."""
        if threading.current_thread() is not threading.main_thread():
            return self.spawn(*args, status=status, stdin=stdin, env=env)
        done = in_process.run(list(map(str, args)), self.root, {**self.env, **(env or {})}, stdin)
        return self._checked(done, status)

    def spawn(self, *args, **options):
        """Run a command as a user does, through git."""
        return self.run("git", "reflect", *args, **options)

    def killed_at(self, step, *args):
        """Run a command that is killed at that step of its writing, if it gets so far."""
        done = self.run(
            sys.executable, "-c", KILLER, *args, env={"KILL_AT": str(step)}, status=None
        )
        assert done.returncode in (0, -signal.SIGKILL), done.text
        return done

    def with_mounts(self, script):
        """Run shell lines where they may mount, and where their mounts end with them."""
        unshare = [shutil.which("unshare"), "-rm"]
        if not unshare[0] or subprocess.run([*unshare, "true"], capture_output=True).returncode:
            pytest.skip("needs a mount namespace")
        mount = f'mount() {{ {shutil.which("mount")} "$@"; }}; '
        return self.run(*unshare, "sh", "-c", PRELUDE + mount + script)

    def refusal(self, *args, status=1, **options):
        """Run a command that must fail, and return what it says."""
        return self.reflect(*args, status=status, **options).stderr

    def json(self, *args, **options):
        return json.loads(self.reflect(*args, "--json", **options).stdout)

    def in_terminal(self, *args, typed="", env=None):
        pty = pytest.importorskip("pty", reason="needs a pseudo-terminal", exc_type=ImportError)
        leader, follower = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), follower)
        full_env = {**self.env, "TERM": "xterm", **(env or {})}
        with subprocess.Popen(["git", "reflect", *args], cwd=self.root, env=full_env, **streams):
            os.close(follower)
            os.write(leader, typed.encode())
            output = b""
            try:
                while chunk := os.read(leader, 65536):
                    output += chunk
            except OSError:  # how Linux ends a terminal's output
                pass
        os.close(leader)
        return output.decode()

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def script(self, path, body):
        file = self.write(path, f"#!/bin/sh\n{body}\n")
        file.chmod(0o755)
        return file

    def configure(self, text, commit=True):
        self.write(".reflect/config.toml", f"format = 1\n{text}\n")
        if commit:
            self.sh("git add .reflect/config.toml; REFLECTGIT_DISABLE=1 git commit -qm Configure")

    def add(self, title, *options):
        return self.json("add", title, *options)["id"]

    def fill(self, count):
        """Write lessons that have no rule, each with two words of its own."""
        for n in range(count):
            self.write(f".reflect/lessons/{n}.md", f"# Widget{n}\n\nIt needs gasket{n}.\n")

    def recall(self, *args):
        return [hit["title"] for hit in self.json("recall", *args)["hits"]]

    def stop(self, session="s1", report=None, **variables):
        if report is not None:
            file = Path(self.env["HOME"], "report.json")
            file.write_text(report if isinstance(report, str) else json.dumps(report), "utf-8")
            variables["REFLECTION_INPUT"] = str(file)
        payload = json.dumps({"session_id": session})
        assert self.run(PROJECT / "hooks/reflect-stop", stdin=payload, env=variables).text == ""

    def status(self):
        return self.run("git", "status", "--porcelain", "-uall").stdout.splitlines()

    def commits(self):
        return int(self.git("rev-list", "--count", "HEAD"))

    def added(self, revision="HEAD", folder="."):
        listed = self.git(
            *("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only"),
            *("--diff-filter=A", revision, "--", folder),
        )
        return listed.split("\0")[:-1]

    def records(self, revision="HEAD"):
        """The records that a commit added, each checked against the published schema."""
        paths = self.added(revision, ".reflect/reflections")
        found = [valid(json.loads(self.git("show", f"{revision}:{path}"))) for path in paths]
        return sorted(found, key=lambda record: record["files_changed"])

    def named(self, revision="HEAD"):
        return [record["files_changed"] for record in self.records(revision)]

    def tracked(self, folder):
        return self.git("ls-tree", "-r", "--name-only", "HEAD", f".reflect/{folder}").split()

    def queued(self):
        """The records that wait for a commit, each checked against the published schema."""
        log, status = self.json("log"), self.json("status")
        late = [record for commit in log["commits"] for record in commit["records"]]
        waiting = [record for record in (*log["pending"], *late) if record.pop("waiting")]
        assert (status["elsewhere"], status["stranded"]) == (0, 0), "`log` does not show these"
        return [valid({k: v for k, v in record.items() if k != "path"}) for record in waiting]

    def outbox_size(self):
        """How many items wait, on any branch and in any worktree."""
        status = self.json("status")
        return len(status["outbox"]) + status["elsewhere"] + status["stranded"]

    def logged_errors(self):
        """What `errors` lists, in this repository and in those beside it."""
        lines = []
        for folder, inner, files in os.walk(self.root.parent):
            if ".git" in (*inner, *files):
                inner[:] = set(inner) - {".git"}
                done = in_process.run(["errors", "--json"], folder, self.env, "")
                assert done.returncode == 0, done.stderr
                lines += map("{message}\n{detail}".format_map, json.loads(done.stdout)["errors"])
        return "\n".join(lines)

    def write_draft(self, name, content):
        """Put a file among the drafts, as a person may."""
        return self.write(PrivateFolder(self).path / "drafts" / name, content)

    def draft_files(self):
        return sorted(PrivateFolder(self).path.glob("drafts/**/*.md"))

    def files_holding(self, text):
        files = (file for file in self.root.rglob("*") if file.is_file())
        return [file for file in files if text.encode() in file.read_bytes()]


class PrivateFolder:
    """A clone's own state, for tests of damage, locks and leaks. Others go through commands."""

    def __init__(self, repo):
        self.path = repo.root / repo.git("rev-parse", "--git-common-dir") / "reflect"

    def files(self):
        return sorted(file for file in self.path.rglob("*") if file.is_file())

    def entries(self):
        """The names at its top, less those that come and go."""
        names = {entry.name for entry in self.path.iterdir()} - {"forward", "browse.html"}
        return sorted(name for name in names if not name.endswith(("-wal", "-shm")))

    def caches(self):
        return [file for file in self.files() if self._top(file) in _CACHES]

    def search_index(self):
        """The files that Whoosh wrote."""
        return [file for file in self.caches() if "terms" in file.relative_to(self.path).parts]

    def state(self):
        """What cannot be rebuilt, less the files that people and git read."""
        others = (*_CACHES, "drafts", "hooks", "sources", "forward")
        return [file for file in self.files() if self._top(file) not in others]

    def delete_caches(self):
        """Returns the files and folders that it deleted."""
        present = [entry for name in _CACHES if (entry := self.path / name).exists()]
        for entry in present:
            remove(entry)
        return present

    def make_unwritable(self):
        """Swap each folder for a file, and each file for a folder. Modes would not stop root."""
        for entry in {*self.path.iterdir(), self.path / "drafts"}:
            if entry.name not in (*_CACHES, "hooks"):
                was_file = entry.is_file()
                remove(entry)
                entry.mkdir() if was_file else entry.touch()

    @contextmanager
    def locked(self):
        """Hold every lock, and every database, as a process that hangs would."""
        fcntl = pytest.importorskip("fcntl", reason="needs flock")
        with ExitStack() as stack:
            for file in self.files():
                fcntl.flock(stack.enter_context(file.open("rb")), fcntl.LOCK_EX)
                if file.suffix == ".db":
                    stack.enter_context(closing(sqlite3.connect(file))).execute("BEGIN EXCLUSIVE")
            yield

    def _top(self, file):
        return file.relative_to(self.path).parts[0]


def remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


@contextmanager
def later(seconds):
    """Move the clock, back if `seconds` is negative, for commands that run in this process."""
    now = time.time
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", lambda: now() + seconds)
        yield


@contextmanager
def builtin_calls():
    """Count calls such as `open` and `lstat` by name, for commands that run in this process."""
    counts = Counter()

    def count(frame, event, function):
        if event == "c_call":
            counts[function.__name__] += 1

    sys.setprofile(count)
    try:
        yield counts
    finally:
        sys.setprofile(None)


def settle():
    """Wait until the times of the files just written can be trusted."""
    time.sleep(0.06)


def valid(record):
    _VALIDATOR.validate(record)
    return record


def git_version():
    words = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.split()
    return tuple(int(part) for part in words[2].split(".")[:2])
