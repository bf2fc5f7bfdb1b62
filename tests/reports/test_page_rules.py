"""The page shows the rules that `guard` lists, and settling an item changes none by surprise."""

import shlex

import pytest

from reflectgit.base.text import code_span
from tests.agent.talk import Agent
from tests.learning.past import plant_lesson
from tests.reports.chromium import texts, titles, written
from tests.reports.stores import browsed, commit_all

in_browser = pytest.mark.tools


def in_force(repo):
    return {(rule["id"], rule["words"], rule["enforce"]) for rule in repo.json("guard")["rules"]}


def on_page(repo, *flags):
    return {
        (lesson["id"], said(rule["words"]), rule["state"])
        for lesson in browsed(repo, *flags)["lessons"]
        for rule in lesson.get("rules", ())
    }


def said(parts):
    return "".join(code_span(part) if n % 2 else part for n, part in enumerate(parts))


def visit(page, repo, place, *flags):
    page.goto("about:blank")
    page.goto(f"{written(repo, *flags)}#{place}")


def plant_changes(repo):
    """Commit a rule for each way of changing it, and then change each without committing."""
    names = ("retired", "superseded", "edited", "softened", "deleted", "damaged", "renamed", "kept")
    for name in names:
        plant_lesson(repo, name, f"About {name}", front=f"forbid_command: [{name}]")
    commit_all(repo, 1, "Add rules")
    repo.reflect("retire", "retired")
    plant_lesson(repo, "newer", "Something else", front="supersedes: [superseded]")
    repo.reflect("edit", "edited", "--forbid-command", "other")
    repo.reflect("edit", "softened", "--enforce", "warn")
    repo.sh("cd .reflect/lessons; rm deleted.md; mv renamed.md new-name.md")
    repo.write(".reflect/lessons/damaged.md", "---\nforbid_command: [\n---\n")
    plant_lesson(repo, "half", "Half", front='forbid: ["console.log(", "re:debugger("]')
    plant_lesson(repo, "old", "Old", front="protect: db/\nexpires: 2020-01-01")


def test_the_page_and_guard_agree(fresh):
    plant_changes(fresh)
    fresh.add("Mine", "--draft", "--forbid-command", "drafted")
    fresh.add("Yours", "--scope", "user", "--forbid-command", "personal")
    idle = {
        ("half", "no edit may add a match of `debugger(`", "invalid"),
        ("old", "`db/` may not be written by hand, up to and including 2020-01-01", "expired"),
    }
    assert len(in_force(fresh)) == 13
    assert on_page(fresh, "--drafts", "--user") == in_force(fresh) | idle
    assert len(on_page(fresh)) == 13
    commit_all(fresh, 0, "Change them")
    off = {(name, f"`{name}` may not be run", "off") for name in ("retired", "superseded")}
    assert on_page(fresh, "--drafts", "--user") == in_force(fresh) | idle | off


def test_they_agree_on_what_another_branch_lends_and_on_what_was_fetched(fresh):
    fresh.sh("save a.txt; git switch -qc topic")
    plant_lesson(fresh, "one", "Test it all", 1, "require_command: [make test]")
    plant_lesson(fresh, "two", "Test it all", 2, "require_command: [make lint]")
    commit_all(fresh, 1, "Require it")
    fresh.sh("git switch -q main")
    plant_lesson(fresh, "lent", "Use pnpm", front="forbid_command: [npm]")
    commit_all(fresh, 1, "Ban it")
    fresh.sh("git clone -q . ../clone; cd ../clone; git switch -q topic")
    clone = fresh.at("../clone")
    assert in_force(clone) == {("lent", "`npm` may not be run", "warn")}
    assert {(id_, state) for id_, _, state in on_page(clone) - in_force(clone)} == {
        ("one", "waiting"),
        ("two", "waiting"),
    }
    assert "nothing is proposed" in clone.refusal("curate", "apply", "one")
    assert "ask agents to run `make test`" in clone.reflect("confirm", "one").stderr
    assert on_page(clone) > in_force(clone) > {("lent", "`npm` may not be run", "warn")}


def test_the_sentence_of_a_file_that_git_does_not_track_stays_off_the_page(fresh):
    fresh.write("CLAUDE.local.md", "Never feed the walrus.\n")
    fresh.add("No npm", "--forbid-command", "npm", "--source", "CLAUDE.local.md:1")
    assert "walrus" not in fresh.reflect("browse", "-o", "-").stdout


@in_browser
def test_each_rule_says_whether_it_holds(page, fresh):
    plant_changes(fresh)
    fresh.reflect("guard", "--pause", "kept")
    visit(page, fresh, "lessons?rule=block")
    assert len(titles(page)) == 9
    address = page.url.partition("#")[0]
    until = "may not be run It holds until the change to this lesson is committed. blocks"
    for id_, rules in {
        **{id_: [f"{id_} {until}"] for id_ in ("retired", "superseded", "deleted")},
        "edited": ["other may not be run blocks", f"edited {until}"],
        "softened": ["softened may not be run warns", f"softened {until}"],
        "kept": ["kept may not be run blocks"],
    }.items():
        page.goto(f"{address}#lessons/{id_}")
        page.wait_for_selector(f"#lesson h2:text-is('About {id_}')")
        assert texts(page, "#lesson .rules li") == rules
    visit(page, fresh, "lessons/half")
    assert texts(page, "#lesson .rules .badge") == ["blocks", "invalid"]
    visit(page, fresh, "attention/fault")
    assert "nobody" not in page.inner_text("#view-attention")
    assert texts(page, ".concerns .rules .badge") == ["blocks", "blocks", "invalid"]
    visit(page, fresh, "lessons?rule=paused", "--counts")
    assert (titles(page), texts(page, "#lesson .rules .badge")) == (["About kept"], ["paused"])


@in_browser
def test_a_rule_is_found_and_shown_whole(page, repo, unhooked):
    repo.sh("save AGENTS.md 'Changes reach *main* through a review.'")
    rule = (
        "--forbid-command 'git push * main' --unless 'git push --tags' --branch 'ma*' --except ops/"
    )
    examples = "--stops 'git push origin main' --allows 'git fetch' --source AGENTS.md:1"
    id_ = repo.add("Open a review first", *shlex.split(f"{rule} {examples}"))
    patterns = ["a`b", "`date`", "x" * 150]
    files = [f"--file=part{number}/*.py" for number in range(5)]
    marks = repo.add("Marks", *(f"--forbid={each}" for each in patterns), *files)
    repo.add("Answer briefly", "--always")
    repo.add("Plain advice")
    assert Agent(repo).tries("git push origin main")
    repo.sh("save AGENTS.md 'Changes reach *main* through a review. Mostly.'")
    visit(page, repo, "lessons", "--counts")
    page.get_by_role("checkbox", name="Has a rule 2").check()
    assert sorted(titles(page)) == ["Marks", "Open a review first"]
    assert texts(page, "#list .badge.bad")[:1] == ["blocks"]
    page.click("#reset")
    assert texts(page, "[role=option]:has-text('Answer briefly') .badge") == ["always"]
    page.fill("#search", "pushing")
    assert (titles(page), texts(page, "#list .excerpt mark")[0]) == (
        ["Open a review first"],
        "push",
    )
    (words,) = (words for each, words, _ in in_force(repo) if each == id_)
    assert texts(page, "#lesson .rules li > div") == [words.replace("`", "")]
    assert texts(page, ".examples li") == ["stops git push origin main", "allows git fetch"]
    assert texts(page, ".passages li") == [
        "Changes reach *main* through a review. AGENTS.md:1 That passage has changed since."
    ]
    assert "Stopped 1 call" in texts(page, ".counts li")
    page.fill("#search", marks)
    assert texts(page, "#lesson .rules code") == patterns
    assert "part4/*.py" in texts(page, "#lesson .rules li")[0]


@pytest.fixture(params=["data", pytest.param("browser", marks=in_browser)])
def offered(request):
    """List the commands for each item of a kind, as the page's data has them or a browser shows them."""
    page = request.getfixturevalue("page") if request.param == "browser" else None

    def commands(repo, kind):
        if not page:
            items = browsed(repo)["attention"]
            return [[run for _, run in each["choices"]] for each in items if each["kind"] == kind]
        visit(page, repo, f"attention/{kind}")
        if not page.locator(f"[data-key={kind}][aria-current]").count():
            return []
        return [
            each.locator(".command").all_inner_texts() for each in page.locator(".choices").all()
        ]

    return commands


def run(repo, command):
    return repo.reflect(*shlex.split(command)[2:])


def stops(repo, path):
    return repo.reflect("guard", "--file", path, stdin="print(1)\n", status=None).returncode == 1


@pytest.mark.parametrize(
    ("anchors", "change", "left"),
    [
        (["a.py"], "git rm -q a.py", ["a.py"]),
        (["a.py::first"], "put a.py 'other = 1'", ["a.py::first"]),
        (["a.py::first", "b.py"], "put a.py 'other = 1'", ["b.py"]),
        (["a.py", "b.py", "*.sql"], "git rm -q a.py", ["b.py", "*.sql"]),
    ],
)
def test_dropping_what_is_gone_leaves_a_rule_where_it_was(fresh, offered, anchors, change, left):
    fresh.sh("save a.py 'def first(): pass'; save b.py")
    id_ = fresh.add("No prints", "--forbid", "print(", *(f"--file={each}" for each in anchors))
    commit_all(fresh, 1, "Add it")
    fresh.sh(change)
    commit_all(fresh, 1, "Take it out")
    paths = ["b.py", "c.py", "new.sql", *(["a.py"] if "::" in anchors[0] else [])]
    before = [stops(fresh, path) for path in paths]
    ((confirm, _),) = offered(fresh, "stale")
    assert confirm == f"git reflect confirm {id_} --drop-gone"
    assert ("It is kept" in run(fresh, confirm).stderr) == (left != ["b.py"])
    commit_all(fresh, 0, "Settle it")
    assert [each["anchor"] for each in fresh.json("show", id_)["anchors"]] == left
    assert ([stops(fresh, path) for path in paths], offered(fresh, "stale")) == (before, [])


def test_a_merge_keeps_both_rules(fresh, offered):
    for id_, days in (("npm", 2), ("yarn", 1)):
        plant_lesson(fresh, id_, "Installs go through pnpm", days, f"forbid_command: [{id_}]")
    commit_all(fresh, 1, "Add them")
    ((merge,),) = offered(fresh, "duplicate")
    run(fresh, merge)
    commit_all(fresh, 0, "Merge them")
    assert in_force(fresh) == {("npm", f"`{n}` may not be run", "block") for n in ("npm", "yarn")}
    assert offered(fresh, "duplicate") == []


@pytest.mark.parametrize("kind", ["duplicate", "fault", "by id"])
def test_a_copied_file_is_settled(repo, offered, kind):
    id_ = repo.add("Installs go through pnpm", "--forbid-command", "npm")
    repo.reflect("commit")
    (first,) = repo.root.glob(".reflect/lessons/*.md")
    text = first.read_text()
    repo.sh(f"cp {first} {first.with_stem(first.stem + '-2')}; git add -A; git commit -qm Copy")
    assert len(offered(repo, "fault")) == 2
    assert on_page(repo) == in_force(repo)
    run(repo, f"git reflect curate apply {id_}" if kind == "by id" else offered(repo, kind)[0][0])
    assert (first.read_text(), offered(repo, "fault"), repo.json("check")["ok"]) == (text, [], True)
    assert len(offered(repo, "duplicate")) == len(in_force(repo)) - 1 == (kind == "fault")
    assert repo.json("drafts")["lessons"] == []


def test_whatever_check_calls_a_fault_is_listed(fresh, offered):
    plant_lesson(fresh, "dangling", "One", front="supersedes: [nobody]\nforbid_command: [npm]")
    plant_lesson(fresh, "circle", "Two", front="supersedes: [circle]")
    plant_lesson(fresh, "example", "Three", front="forbid_command: [yarn]\nstops: [ls]")
    fresh.write(".reflect/reflections/2026-01/a.json", '{"schema": "reflection.v1"}')
    fresh.write(".reflect/config.toml", "format = 1\n[capture]\nrecords = 'some'")
    (fresh / ".reflect/lessons/link.md").symlink_to("circle.md")
    faulty = {each["path"] for each in fresh.json("check", status=1)["problems"] if each["fault"]}
    items, before = offered(fresh, "fault"), in_force(fresh)
    assert {word for each in items for word in each[-1].split() if "/" in word} == faulty
    assert len(items) == len(faulty) == 6
    for command in (each for choices in items for each in choices):
        if command.startswith("rm "):
            fresh.sh(command)
        elif "--unlink" in command:
            run(fresh, command)
    assert [each[0].split("/")[-1] for each in offered(fresh, "fault")] == [
        "config.toml",
        "example.md",
    ]
    assert in_force(fresh) == before


def test_a_choice_says_if_it_brings_a_lesson_back_and_none_would_be_refused(fresh):
    plant_lesson(fresh, "one", "Otters", front="supersedes: [two]")
    plant_lesson(fresh, "two", "Badgers", front="supersedes: [one]\nforbid_command: [npm]")
    plant_lesson(fresh, "half", "Half", front='forbid: [a, "re:("]\nexpires: 2020-01-01')
    items = browsed(fresh)["attention"]
    labels = {command: label for each in items for label, command in each["choices"]}
    assert "holds again" in labels["git reflect edit .reflect/lessons/one.md --unlink=two"]
    assert "git reflect retire half" in labels
    assert not [command for command in labels if "--expires" in command]
