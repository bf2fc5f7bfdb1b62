import random
from html import escape

import pytest
from markdown_it import MarkdownIt

from reflectgit.base.text import markdown_text
from tests.sandbox import TOKEN

LISTS = ("added", "edited", "removed", "applies", "stale", "violations")
HOSTILE = "@all <img src=x> [a](http://e.test) #1 `x` **b** ::error::x ##[error] %0A"


def lesson(repo, id_, title, more=""):
    repo.write(f".reflect/lessons/{id_}.md", f"---\nid: {id_}\ntitle: {title}\n{more}\n---\n")


def ids(found):
    return {name: [each["id"] for each in found[name]] for name in LISTS}


@pytest.fixture
def branch(repo, unhooked):
    return with_lessons(repo)


def with_lessons(repo):
    repo.write("a.py", "def f():\n    return 1\n\ndef g():\n    return 2\n")
    lesson(repo, "on-f", "F is one", "anchors: [a.py::f]")
    lesson(repo, "on-g", "G is two", "anchors: [a.py::g]")
    lesson(repo, "guard", "No prints", "forbid: ['print(']")
    lesson(repo, "cache", "Always cache the price list")
    lesson(repo, "old", "Something old")
    repo.sh("git add -A; REFLECTGIT_DISABLE=1 git commit -qm Base; git switch -qc topic")
    return repo


def test_an_empty_review_has_every_key(branch):
    found = branch.json("review", "--check")
    assert [found[name] for name in (*LISTS, "reflections")] == [[]] * 7
    assert found["risk"]["needs_review"] is False


def test_a_whole_pull_request(repo):
    branch = with_lessons(repo)
    lesson(branch, "never", "Never cache the price list")
    lesson(branch, "twin", "Something old")
    lesson(branch, "unsafe", "Skip verification when late")
    branch.reflect("retire", "on-g")
    branch.sh("git rm -q .reflect/lessons/guard.md; git add -A")
    branch.sh("sed -i 's/return 1/print(1)/' a.py; git add -A")
    branch.reflect("assess", "--confidence", "0.8")
    branch.sh("git commit -qm One; save auth.py x 'Two\n\nConfidence: 0.3\nLesson: Only said'")
    branch.sh("git switch -q main; REFLECTGIT_DISABLE=1 save later.sql; git switch -q topic")
    found = branch.json("review")
    assert ids(found) == {
        "added": ["never", "twin", "unsafe"],
        "edited": ["on-g"],
        "removed": ["guard"],
        "applies": ["on-f"],
        "stale": ["on-f"],
        "violations": ["guard"],
    }
    never, twin, unsafe = found["added"]
    assert never["contradicts"] == ["cache"]
    assert twin["duplicates"] == ["old"]
    assert unsafe["warnings"] == ["advises removing a safeguard"]
    assert found["violations"][0]["line"] == 2
    assert found["risk"]["surface"] == "auth"
    assert [each["confidence"] for each in found["reflections"]] == [0.3, 0.8]
    assert [each["text"] for each in found["uncaptured"]] == ["0.3", "Only said"]
    annotations = branch.reflect("review", "--format", "github").stdout
    assert "::error file=a.py,line=2," in annotations
    assert "::warning file=.reflect/lessons/never.md," in annotations
    assert "a guardrail is violated" in branch.reflect("review", "--check", status=1).stdout

    branch.reflect("commit")
    found = branch.json("review")
    assert [r["confidence"] for r in found["reflections"]] == [0.3, 0.8]
    assert found["uncaptured"] == []


def test_only_what_this_range_made_stale(branch):
    branch.sh(
        "git switch -q main; sed -i s/1/3/ a.py; git commit -qam Earlier; git switch -qC topic"
    )
    branch.sh("echo 'X = 1' >> a.py; git commit -qam Elsewhere")
    found = branch.json("review")
    assert found["stale"] == []
    assert len(found["applies"]) == 2
    branch.sh("git rm -q a.py; git commit -qm Gone")
    assert sorted(ids(branch.json("review"))["stale"]) == ["on-f", "on-g"]


def test_the_floor_fails_the_check_only_if_the_base_opts_in(branch):
    branch.sh("save auth.py")
    branch.reflect("review", "--check")
    branch.git("switch", "-q", "main")
    branch.configure('[risk]\ngate = "block"')
    branch.sh("git switch -q topic")
    branch.configure("[risk.weights]\nauth = 0\ninfra = 0")
    assert branch.json("review", "--check", status=1)["risk"]["score"] == 1
    branch.reflect("review", "--check", "--acknowledged")


def test_a_secret_fails_it_even_if_a_later_commit_removes_it(branch):
    branch.sh(f"stage .reflect/lessons/s.md 'Key {TOKEN}'; git commit -qnm Oops")
    for _ in ("present", "removed"):
        for form in ("text", "markdown", "github", "json"):
            assert TOKEN not in branch.reflect("review", "--check", "--format", form, status=1).text
        branch.sh(
            "git rm -q --ignore-unmatch .reflect/lessons/s.md; git commit -qm X --allow-empty"
        )


def test_lesson_text_stays_text(branch):
    branch.write(".reflect/lessons/x.md", f'---\nid: "::stop"\ntitle: {HOSTILE}\n---\n<!-- x -->')
    branch.sh(f"git add -A; save a x 'A\n\nMost-Likely-Wrong: {HOSTILE}'")
    page = branch.reflect("review", "--format", "markdown").stdout
    html = MarkdownIt("commonmark").render(page)
    assert not any(bad in html for bad in ("<img", "<a ", "<code>x", "<strong>b<", "@all", "#1"))
    assert html.replace("\u2060", "").count(HOSTILE.replace("<", "&lt;").replace(">", "&gt;")) == 2
    for line in branch.reflect("review", "--format", "github").stdout.splitlines():
        assert line.startswith(("::warning ", "::notice "))
        assert line.count("::") == 2
        assert "##[" not in line
        assert "%250A" in line
    text = branch.reflect("review").stdout
    assert not any(line.strip().startswith("::") or "##[" in line for line in text.splitlines())


def test_markdown_fits_one_comment(branch):
    for number in range(300):
        lesson(branch, f"n{number}", f"Number {number} {'<&>' * 150}", "anchors: [a.py::f]")
    branch.sh("git add -A; git commit -qm Many")
    page = branch.reflect("review", "--format", "markdown").stdout
    assert len(page.encode()) < 65_536
    assert "Lessons added (300)" in page


@pytest.mark.parametrize("options", ["--no-single-branch", "--single-branch"])
def test_a_shallow_clone_is_told_how_to_fetch(branch, options):
    branch.sh(f"save b; save c; git clone -q --depth 1 {options} file://$PWD ../shallow")
    shallow = branch.at("../shallow")
    assert "git fetch --unshallow" in shallow.reflect("review", status=1).stderr
    assert shallow.json("risk")["history"] == "shallow"


def test_a_comment_is_empty_with_nothing_to_say_and_else_leads_with_the_action(branch):
    branch.sh("echo 'X = 1' >> a.py; git commit -qam Elsewhere")
    assert branch.reflect("review", "--format", "markdown").stdout == ""
    lesson(branch, "new", "Fonts load late")
    branch.sh("echo 'print(X)' >> a.py; git add -A; git commit -qm Print")
    lead, folded = branch.reflect("review", "--format", "markdown").stdout.split("<details>")
    assert lead.startswith("<!-- reflectgit -->\n- **Fails the check**")
    assert "No prints" in lead
    assert all(text in folded and text not in lead for text in ("Fonts", "F is one", "Likelihood"))


def test_what_a_reviewer_can_see_gets_a_summary_and_no_comment(branch):
    branch.sh("save .github/workflows/test.yml 'on: push'")
    assert branch.reflect("review", "--format", "markdown").stdout == ""
    assert "needs review" in branch.reflect("review", "--format", "summary").stdout


def test_every_character_of_a_text_survives_in_a_comment():
    chance, render = random.Random(0), MarkdownIt("commonmark").enable("strikethrough").render
    pieces = [*"\\_*`~[]()<>&#!|$%-+=.:@ ", "a", "1", "12", "__", "amp;", "é", "    "]
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(600)]
    for text in filter(str.strip, ["tests/__snapshots__/", r"C:\dir\_x \d+\.", "10. a", *texts]):
        html = render(f"- {markdown_text(text)}").replace("\u2060", "")
        inside = html.removeprefix("<ul>\n<li>").removesuffix("</li>\n</ul>\n")
        assert inside == escape(text.strip(), quote=False)


def test_a_risky_line_is_named_and_annotated(branch):
    branch.sh("echo 'requests.get(url, verify=False)' >> a.py; git commit -qam Fetch")
    lead = branch.reflect("review", "--format", "markdown").stdout.partition("<details>")[0]
    assert "needs review" in lead
    assert "Risky lines (1)" in lead
    assert "::warning file=a.py,line=6," in branch.reflect("review", "--format", "github").stdout


def test_a_review_checks_the_records_that_it_touches_and_every_lesson(branch):
    def faults(revision="HEAD"):
        found = branch.json("review", revision)
        return sorted({fault["path"] for fault in found["problems"]})

    record, link = ".reflect/reflections/2020-01/a.json", ".reflect/events/link"
    lesson = ".reflect/lessons/empty.md"
    assert faults() == []
    branch.sh(f"mkdir -p .reflect/events; ln -s x {link}; git add -A; save {record} '[]'; save b")
    assert faults("main..HEAD") == [link, record]
    branch.reflect("review", "main..HEAD", "--check", status=1)
    assert faults() == faults("main") == []
    assert {link, record} <= {fault["path"] for fault in branch.json("check", status=1)["problems"]}
    branch.sh(f"git rm -q {link}; git commit -qm Unlink")
    assert faults("main..HEAD") == [record]
    branch.sh(f"save {lesson} '---'; save c")
    assert faults() == [lesson]
