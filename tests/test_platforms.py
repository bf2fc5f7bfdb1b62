"""What differs between Linux, macOS and Windows. None of it needs a shell."""

import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest

from reflectgit.base.programs import find_program
from reflectgit.base.spelling import as_stored
from reflectgit.git.repo import Repo
from reflectgit.store import files
from reflectgit.store.files import locked
from tests.in_process import enter
from tests.sandbox import IS_WINDOWS, PrivateFolder


@pytest.fixture
def store(fresh):
    fresh.reflect("init", "--hooks", "none")
    return fresh


@pytest.fixture
def ignoring_case(store):
    if not (store / ".GIT").exists():
        pytest.skip("needs a file system that ignores case")
    return store


def test_a_file_is_replaced_though_it_is_open_or_read_only(tmp_path):
    file = tmp_path / "a"
    file.write_bytes(b"old")
    file.chmod(0o444)
    closing = threading.Timer(0.05, file.open().close)
    closing.start()
    files.write_bytes(str(file), b"new")
    closing.join()
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new"]


def test_the_caches_are_updated_while_they_are_in_use(store):
    store.add("Cache one")
    assert store.recall("cache") == ["Cache one"]
    with ExitStack() as stack:
        for file in PrivateFolder(store).caches():
            stack.enter_context(file.open("rb"))
        store.add("Cache two")
        assert sorted(store.recall("cache")) == ["Cache one", "Cache two"]


def test_a_folder_of_gits_objects_is_removed(fresh):
    fresh.git("hash-object", "-w", "--stdin", stdin="a")
    for _ in range(2):
        files.remove_tree(str(fresh / ".git"))
        assert os.listdir(fresh.root) == []


def test_a_lock_has_one_holder(tmp_path):
    file = str(tmp_path / "lock")
    with locked(file, 0), pytest.raises(TimeoutError, match="another process"), locked(file, 0):
        pass
    with locked(file, 1):
        pass


def test_an_old_file_that_was_just_rewritten_has_no_stamp(tmp_path):
    file = tmp_path / "a"
    file.write_bytes(b"a")
    time.sleep(0.1)
    file.write_bytes(b"b")
    assert files.stamp_of(file.stat(), file.stat().st_mtime_ns) == 0


def test_no_program_is_taken_from_the_current_folder(outside, monkeypatch):
    name = "tool.cmd" if IS_WINDOWS else "tool"
    outside.script(name, "")
    wanted = outside.script(f"bin/{name}", "")
    enter(monkeypatch, outside.root, {"PATH": os.pathsep.join([".", "", str(wanted.parent)])})
    assert (find_program("tool"), find_program("other")) == (str(wanted), None)


def test_gits_output_need_not_be_utf_8(fresh, monkeypatch):
    with open(fresh / ".git/config", "ab") as config:
        config.write(b"[user]\nname = Ren\xe9\n")
    enter(monkeypatch, fresh.root, fresh.env)
    assert Repo().ask("config", "user.name") == "Ren\udce9"


def test_output_is_utf_8_with_plain_newlines_and_the_null_device_is_no_terminal(store):
    command = [sys.executable, "-m", "reflectgit"]
    options = {"cwd": store.root, "env": store.env, "stdin": subprocess.DEVNULL, "check": True}
    subprocess.run([*command, "add", "Café → 東京"], stdout=subprocess.DEVNULL, **options)
    printed = subprocess.run([*command, "list"], capture_output=True, **options).stdout
    assert "Café → 東京".encode() in printed
    assert b"\r" not in printed


@pytest.mark.skipif(not IS_WINDOWS, reason="needs drives")
def test_a_path_on_another_drive_is_outside(store):
    assert "outside the repository" in store.refusal("recall", "--file", r"Q:\a.py")
    assert "not a path inside" in store.refusal("add", "Far", "--file", r"Q:\a.py")


def test_another_case_is_the_same_path(ignoring_case):
    store = ignoring_case
    store.write("src/app.py", "")
    store.add("Hands off", "--protect", ".env")
    store.add("Use the logger", "--forbid", "print(", "--file", "src/")
    for line, title in {"touch .ENV": "Hands off", "echo 'print(1)' > SRC/b.py": "logger"}.items():
        assert title in store.reflect("guard", "--command", line, status=1).text
    assert store.recall("--file", "SRC/App.py") == ["Use the logger"]


def test_a_path_is_spelled_from_the_root_with_composed_accents(tmp_path):
    (tmp_path / "real").mkdir()
    root, elsewhere = str(tmp_path / "real"), str(tmp_path / "other/a")
    assert as_stored(os.path.join(root, "cafe\u0301"), root) == os.path.join(root, "caf\xe9")
    assert as_stored(elsewhere, root) == elsewhere
    if not IS_WINDOWS:  # as /tmp is a link on macOS
        (tmp_path / "link").symlink_to("real")
        assert as_stored(str(tmp_path / "link/a"), root) == os.path.join(root, "a")


def test_a_checkout_with_crlf_needs_no_update(fresh):
    init = ("init", "--agent", "claude", "--ci", "github")
    fresh.git("config", "core.hooksPath", ".githooks")
    fresh.reflect(*init)
    fresh.add("Use pnpm", "--forbid-command", "npm")
    fresh.git("add", "-A")
    tracked = [fresh / path for path in fresh.git("ls-files").splitlines()]
    for file in tracked:
        file.unlink()
    fresh.git("-c", "core.autocrlf=true", "checkout-index", "-a")
    before = {file: file.read_bytes() for file in tracked}
    assert b"\r\n" in before[fresh / ".githooks/pre-commit"]
    fresh.reflect(*init)
    assert [file for file, data in before.items() if file.read_bytes() != data] == []
    assert "Use pnpm" in fresh.reflect("guard", "--command", "npm ci", status=1).text
