from tests.sandbox import TOKEN


def faults(repo, *args):
    found = repo.json("check", *args, status=None)["problems"]
    return {(p["path"].removeprefix(".reflect/"), p["line"]) for p in found if p["fault"]}


def test_what_we_write_passes(repo):
    repo.add("New", "--supersedes", repo.add("Old"), "--file", "base.txt")
    repo.sh("save a.py a 'A\n\nLesson: one\nConfidence: 0.5'")
    repo.reflect("commit")
    assert repo.json("check") == {"ok": True, "problems": [], "fixed": []}


def test_each_kind_of_fault_has_its_file_and_line(repo, unhooked):
    files = {
        "lessons/conflict.md": ("# T\n\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n", 3),
        "lessons/twin1.md": ("---\ntitle: A\nid: twin\n---\n", 3),
        "lessons/twin2.md": ("---\nid: TWIN\ntitle: B\n---\n", 2),
        "lessons/dangling.md": ("---\ntitle: A\nsupersedes: [nobody]\n---\n", 3),
        "lessons/circle.md": ("---\ntitle: A\nsupersedes: circle\n---\n", 3),
        "lessons/type.md": ("---\ntitle: A\n\ntype: tip\n---\n", 4),
        "notes.txt": (f"\n{TOKEN}", 2),
        "reflections/2026-01/a.json": ('{"schema": "reflection.v1"}', 1),
        "reflections/2026-01/b.json": ('{\n"a": }', 2),
        "config.toml": ("format = 1\n[capture]\nrecords = 'some'", 3),
    }
    for path, (text, _) in files.items():
        repo.write(f".reflect/{path}", text)
    expected = {(path, line) for path, (_, line) in files.items()}
    assert faults(repo) == expected
    assert TOKEN not in repo.reflect("check", status=1).text
    repo.sh("git add -A; git commit -qnm Faults; git reset -q --hard HEAD~")
    assert faults(repo) == set()
    assert faults(repo, "--branch", "HEAD@{1}") == expected


def test_warnings_do_not_fail_it(repo):
    repo.add("Skip verification", "--file", "gone.py")
    assert "0 faults, 2 warnings" in repo.reflect("check").stdout


def test_a_newer_format_is_read_but_not_written(repo, logs_errors):
    id_ = repo.add("Readable")
    repo.write(".reflect/config.toml", "format = 2\n")
    for args in (["add", "T"], ["retire", id_], ["commit"], ["init"], ["assess", "--confidence=1"]):
        assert "Upgrade reflectgit" in repo.reflect(*args, status=1).stderr
    assert repo.recall("readable") == ["Readable"]
    assert "Upgrade reflectgit" in repo.sh("save a.py").stderr
    assert repo.added() == ["a.py"]
