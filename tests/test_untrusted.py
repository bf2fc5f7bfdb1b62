import pickle

import pytest

from tests.sandbox import PrivateFolder

ESCAPES = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202e"


def test_no_text_of_a_clone_reaches_the_terminal_raw(repo):
    quoted = ESCAPES.encode("unicode_escape").decode()
    fields = "".join(
        f'{key}: "x{quoted}"\n' for key in ("id", "title", "tags", "anchors", "source")
    )
    repo.write(".reflect/lessons/a.md", f"---\n{fields}---\nneedle {ESCAPES}")
    repo.write(f".reflect/lessons/{ESCAPES}.md", f'---\ntype: "{quoted}"\n')
    repo.write(f"auth{ESCAPES}.py", "")
    repo.git("add", "-A")
    outputs = [repo.run("git", "commit", "-qm", f"Subject {ESCAPES}").text]
    for args in (
        "recall needle",
        "list",
        "show x",
        "log",
        "risk HEAD",
        "check",
        "status",
        "doctor",
    ):
        for form in ([], ["--json"]):
            outputs.append(repo.reflect(*args.split(), *form, status=None).text)
    assert "\\x1b" in outputs[1]
    assert not set("".join(outputs)) & set("\x1b\x07\x9b\u202e")


@pytest.mark.parametrize(
    "link",
    [".reflect", ".reflect/lessons", ".reflect/lessons/sub", ".reflect/reflections"],
)
def test_a_linked_folder_is_neither_read_nor_written(repo, link, logs_errors):
    target = repo / "../elsewhere"
    for path in ("a.md", "lessons/a.md"):
        repo.write(target / path, "# Private notes")
    repo.sh(f"rm -rf {link}; mkdir -p $(dirname {link}); ln -s {target} {link}")
    repo.sh("git add -A; git commit -qm Link")
    for args in (["add", "New"], ["init"], ["commit"], ["check"], ["list"]):
        assert "Private notes" not in repo.reflect(*args, status=None).text
    repo.sh("save a")
    assert repo.recall("private") == repo.recall("private", "--branch", "HEAD") == []
    assert sorted(file.name for file in target.rglob("*")) == ["a.md", "a.md", "lessons"]
    assert "symbolic link" in repo.reflect("check", status=1).stdout


def test_a_linked_file_is_neither_read_nor_written(repo):
    target = repo.write("../secret.md", "# Private notes")
    repo.sh(f"mkdir .reflect/lessons; ln -s {target} .reflect/lessons/a.md")
    repo.sh(f"ln -sf {target} .reflect/config.toml")
    assert repo.recall("private") == []
    assert "no lesson has the id `a`" in repo.refusal("retire", "a")
    assert "symbolic link" in repo.reflect("risk", status=1).stderr
    assert target.read_text() == "# Private notes"


def test_modules_in_the_work_tree_are_not_imported(repo):
    for name in ("reflectgit", "json", "whoosh", "sitecustomize", "git"):
        repo.write(f"{name}.py", "open('../ran', 'w')")
    repo.sh("save a; git reflect recall x; git reflect log; .git/reflect/hooks/reflect-stop")
    assert repo.named() == [["a"]]
    assert not (repo / "../ran").exists()


def test_a_folder_dressed_as_a_repository_is_not_entered(repo):
    repo.sh("git init -q --bare trap; cd trap; mkdir tree; git config core.bare false")
    repo.sh("cd trap; git config core.worktree tree; git config core.fsmonitor 'touch ~/ran'")
    assert "safe.bareRepository" in repo.at("trap/tree").refusal("status")
    assert not (repo / "../home/ran").exists()


class Trap:
    def __reduce__(self):
        return open, ("../ran", "w")


def test_an_index_that_came_with_a_copy_is_never_unpickled(repo):
    repo.add("Copied")
    assert repo.recall("copied")
    copy = repo.copy()
    brought = PrivateFolder(copy).search_index()
    assert copy.recall("copied") == ["Copied"]
    assert brought
    assert [file for file in brought if file.exists()] == []
    for file in PrivateFolder(copy).search_index():
        file.write_bytes(pickle.dumps(Trap()))
    assert copy.recall("copied") == ["Copied"]
    assert not (copy / "../ran").exists()
