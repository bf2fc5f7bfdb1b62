import os
import re
import signal
from pathlib import Path

from reflectgit.browse.markdown_tree import tree
from tests.browse.stores import commit_all, data_of, plant_shop
from tests.learning.past import plant_lesson
from tests.sandbox import TOKEN


def browsed(repo, *flags):
    return data_of(repo.json("browse", "--no-open", *flags)["path"])


def test_with_no_browser_it_prints_the_path_and_leaves_the_tree_clean(fresh):
    done = fresh.reflect("browse")
    assert done.stdout == f"{fresh.private}/browse.html\n"
    assert "no browser" in done.stderr
    assert data_of(done.stdout.strip())["lessons"] == ([])
    assert fresh.status() == ([])
    assert fresh.json("browse", env={"BROWSER": "false"})["opened"] is False


def test_it_does_not_wait_for_the_browser_or_run_code_from_the_clone(fresh):
    told = fresh / "../told"
    os.mkfifo(told)
    program = fresh.script("../browser", f'echo "$$ $1" > {told}; exec sleep 600')
    fresh.write("webbrowser.py", "raise SystemExit(1)")
    found = fresh.json("browse", "-o", "a page.html", env={"BROWSER": str(program)})
    assert found["opened"] is True
    pid, address = told.read_text().split()
    os.kill(int(pid), signal.SIGTERM)
    assert address == (fresh / "a page.html").as_uri()
    assert found["bytes"] == (fresh / "a page.html").stat().st_size


def test_where_the_page_may_go(fresh):
    assert fresh.reflect("browse", "-o", "-").stdout.startswith("<!doctype html>")
    assert "cannot both go" in fresh.refusal("browse", "-o", "-", "--json", status=2)
    assert "is not a file" in fresh.reflect("browse", "-o", "..", status=1).stderr
    (fresh / "page.html").symlink_to(kept := fresh.write("../kept", "mine"))
    assert "symbolic link" in fresh.reflect("browse", "-o", "page.html", status=1).stderr
    assert kept.read_text() == "mine"


def test_what_is_private_is_nowhere_in_the_file_unless_asked_for(repo):
    shared = repo.add("Shared `common_name`")
    draft = repo.add("Zebra `common_name`", "--draft", "--supersedes", shared)
    repo.add("Yak `yak_shaver`", "--scope", "user")
    repo.reflect("dispute", draft, "-m", "Zebra again")
    repo.write(repo.private / "drafts/zebra.md", "---\ntype: [\n---\n")

    def words(*flags):
        found = repo.json("browse", "--no-open", *flags)
        text = Path(found["path"]).read_text()
        assert str(repo.root.parent) not in text
        return found["private"], set(re.findall(f"[Zz]ebra|Yak|yak_shaver|{draft}", text))

    assert words("--drafts") == (1, {"Zebra", draft})
    assert words("--user") == (1, {"Yak", "yak_shaver"})
    assert words() == (0, set())


def test_no_credential_reaches_the_page(fresh):
    plant_lesson(fresh, "leak", "Leak", body=f"Use {TOKEN}")
    fresh.write(f".reflect/lessons/{TOKEN}.md", "# Use --no-verify")
    fresh.sh(f"put auth/{TOKEN}.py; git switch -qc {TOKEN}")
    commit_all(fresh, 1, f"Add {TOKEN}")
    text = fresh.reflect("browse", "-o", "-").stdout
    assert '"title":"Leak"' in text
    assert TOKEN.lower() not in text.lower()


def test_history_follows_a_rename_and_stops_where_a_shallow_clone_does(fresh):
    def history(repo):
        data = browsed(repo)
        (lesson,) = data["lessons"]
        edits = [(action, data["commits"][index]["subject"]) for action, index in lesson["edits"]]
        return edits, "uncommitted" in lesson

    fresh.sh(
        """save .reflect/lessons/a.md '# One' Write; save .reflect/lessons/a.md '# Two' Reword
        git mv .reflect/lessons/a.md .reflect/lessons/b.md; git commit -qm Move
        git clone -q --depth 1 "file://$PWD" ../shallow; put .reflect/lessons/b.md '# Three'"""
    )
    assert history(fresh) == ([("renamed", "Move"), ("edited", "Reword"), ("added", "Write")], True)
    assert history(fresh.at("../shallow")) == ([("present", "Move")], False)


def test_each_concern_comes_with_its_command(fresh):
    plant_shop(fresh)
    fresh.write(".reflect/lessons/$(id).md", "# Push with --no-verify")
    fresh.write(".reflect/lessons/bad.md", "---\ntype: [\n---\n")
    fresh.write(
        ".reflect/hypotheses/h.md", "---\nclaim: C\nconfidence: 0.7\ndue: 2020-01-01\n---\n"
    )
    plant_lesson(fresh, "never", "Never lock rows by SKU")
    said = [(c["kind"], c["command"][len("git reflect ") :]) for c in browsed(fresh)["attention"]]
    assert sorted(said) == [
        ("contradiction", "curate apply never"),
        ("disputed", "edit stock"),
        ("fault", "check"),
        ("moved", "check --fix"),
        ("overdue", "resolve h --outcome OUTCOME"),
        ("stale", "confirm refund"),
        ("stale", "edit legacy"),
        ("upkeep", "curate apply once"),
        ("warning", "edit '$(id)'"),
    ]


def test_markdown_becomes_a_shallow_tree_of_data():
    link = ["a", {"href": "https://example.com/a"}, "https://example.com/a"]
    assert tree("3. See https://example.com/a.\n4. <b>`x`") == [
        ["ol", {"start": 3}, ["li", {}, "See ", link, "."], ["li", {}, "<b>", ["code", {}, "x"]]]
    ]
    assert tree("[![CI](b.svg)](c)") == [["p", {}, ["a", {"href": "c"}, "Image: CI"]]]
    assert str(tree(f"{'*' * 4000}deep{'*' * 4000}")).count("[") == 31
