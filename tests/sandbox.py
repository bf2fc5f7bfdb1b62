"""A scratch HOME and repository, in which the real commands run."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import threading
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

IS_WINDOWS = sys.platform == "win32"
# Without these, Windows cannot start a program, find one by its name, or give it a socket.
_SYSTEM_VARIABLES = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")

PRELUDE = """
set -e
put() { mkdir -p -- "$(dirname -- "$1")"; printf '%s\\n' "${2:-$1}" > "./$1"; }
stage() { put "$@"; git add -- "$1"; }
save() { stage "$1" "$2"; git commit -qm "${3:-Change $1}"; }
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
        return Sandbox((self.root / path).resolve(), self.env)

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

    @property
    def private(self):
        return self.root / self.git("rev-parse", "--git-common-dir") / "reflect"

    def queued(self):
        """The records in the outbox, each checked against the published schema."""
        files = sorted(self.private.glob("outbox/*.json"))
        return [valid(json.loads(file.read_bytes())) for file in files]

    def logged_errors(self):
        files = self.root.parent.glob("**/reflect/errors/*.json")
        return "\n".join("{message}\n{detail}".format(**json.loads(f.read_bytes())) for f in files)

    def files_holding(self, text):
        files = (file for file in self.root.rglob("*") if file.is_file())
        return [file for file in files if text.encode() in file.read_bytes()]


def valid(record):
    _VALIDATOR.validate(record)
    return record


def git_version():
    words = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.split()
    return tuple(int(part) for part in words[2].split(".")[:2])
