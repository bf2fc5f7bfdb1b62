import json
import sys

import pytest

from reflectgit.agent import corrections
from tests.agent.talk import CLIENTS, Agent, eventually, transcript
from tests.sandbox import TOKEN, later

TALK = [
    ("user", "Run the tests"),
    ("run", "pip install widgets", 1, "error: externally managed"),
    ("user", "No, use uv instead of pip"),
    ("run", "uv pip install widgets", 0, "ok"),
    ("agent", f"Installed the flux capacitor with {TOKEN}"),
    ("user", "Why did you touch that file?"),
    ("user", "Perfect, that worked"),
    ("user", "We decided to keep SQLite because deploys are single-host."),
]


def titles(repo):
    return sorted(draft["title"] for draft in repo.json("drafts")["lessons"])


@pytest.mark.parametrize("client", CLIENTS)
def test_each_format_gives_the_same_findings(repo, client):
    file = transcript(repo, client, TALK)
    file.write_text(f'junk\n{file.read_text()}{{"torn": ')
    found = repo.json("scan", file)
    assert [prompt["text"] for prompt in found["prompts"]] == [s[1] for s in TALK if s[0] == "user"]
    assert [prompt["correction"] for prompt in found["prompts"]] == [
        False,
        True,
        True,
        False,
        False,
    ]
    kinds = ["correction", "fix", "correction", "success", "decision"]
    assert [finding["kind"] for finding in found["findings"]] == kinds
    assert titles(repo) == ["Use uv instead of pip"]
    assert TOKEN not in json.dumps(found)
    assert repo.json("scan", file)["drafts"] == []


def lines(repo, *records):
    return repo.write("../t.jsonl", "".join(f"{json.dumps(record)}\n" for record in records))


def user(content, **flags):
    return {"type": "user", "message": {"content": content}, **flags}


def edit(old, new):
    given = {"file_path": "a.py", "old_string": old, "new_string": new}
    use = {"type": "tool_use", "id": old, "name": "Edit", "input": given}
    return {"type": "assistant", "message": {"content": [use]}}, user(
        [{"type": "tool_result", "tool_use_id": old}]
    )


def test_structure_shows_what_words_do_not(outside):
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "And the docs"}
    file = lines(
        outside,
        *(
            user("Never do this", **{flag: True})
            for flag in ("isMeta", "isSidechain", "isCompactSummary")
        ),
        user("<command-name>/compact</command-name>"),
        user("Put helpers in lib"),
        user([{"type": "text", "text": "[Request interrupted by user]"}]),
        user("Put helpers in util"),
        *edit("old", "new"),
        user("The greeting was fine"),
        *edit("new", "old"),
        {"type": "attachment", "attachment": queued},
    )
    assert [tuple(prompt.values()) for prompt in outside.json("scan", file)["prompts"]] == [
        ("Put helpers in lib", False),
        ("Put helpers in util", True),
        ("The greeting was fine", True),
        ("And the docs", False),
    ]


def test_geminis_compression_and_stop_feedback_are_not_prompts(outside):
    def said(id_, text, shown=None):
        return {"id": id_, "type": "user", "content": text, "displayContent": shown}

    file = lines(
        outside,
        said("1", "One", "One"),
        said("2", "Stop hook says", "One"),
        {"$set": {"sessionId": "s"}},
        said("3", "A summary"),
        {"id": "4", "type": "gemini", "content": "Got it. Thanks for the additional context!"},
        said("5", "One"),
        {"$patch": {"removeIds": ["1"]}},
        said("6", "One"),
    )
    assert [prompt["text"] for prompt in outside.json("scan", file)["prompts"]] == ["One", "One"]


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("Remember that staging has no Redis.", "Staging has no Redis"),
        ("From now on, write dates as ISO 8601. Now fix the header", "Write dates as ISO 8601"),
        ("Thanks. Also never edit generated files!", ""),
        ("Remember to do that again", ""),
        ("Remember when we tried Redis", ""),
        ("From now on use tabs for now", ""),
        ("Remember that staging has no Redis?", ""),
        ("```\nremember to call init twice\n```", ""),
    ],
)
def test_only_what_opens_with_remember_and_stands_alone_is_kept_as_typed(text, statement):
    assert corrections.to_remember(text) == statement


def test_a_scan_resumes_where_it_stopped(repo):
    assert len(repo.json("scan", "--resume", transcript(repo, "claude", TALK[:3]))["prompts"]) == 2
    later = repo.json("scan", "--resume", transcript(repo, "claude", TALK))
    assert (len(later["prompts"]), later["findings"][0]["kind"]) == (3, "fix")
    assert "not a transcript" in repo.reflect("scan", "base.txt", status=1).stderr


def enqueue(repo, session="s1", steps=TALK):
    file = transcript(repo, "claude", steps, session)
    Agent(repo, session=session).send("end", transcript_path=str(file))


def test_a_session_start_drains_in_the_background(repo):
    enqueue(repo)
    Agent(repo, session="s2").send("start", source="startup")
    assert eventually(lambda: repo.json("status")["queue"] == 0 and len(titles(repo)) == 1)
    assert repo.files_holding(TOKEN) == []


def test_the_drains_limits(repo):
    for number in range(4):
        enqueue(repo, f"s{number}")
    assert repo.json("drain")["read"] == 3
    assert "10 minutes" in repo.json("drain")["held_back"]
    for number in range(4, 21):
        enqueue(repo, f"s{number}")
    assert [repo.json("drain", "--force")["read"] for _ in range(6)] == [3, 3, 3, 3, 3, 2]
    assert "limit" in repo.json("drain", "--force")["held_back"]
    with later(24 * 3600):
        assert repo.json("drain")["read"] == 1


@pytest.fixture
def stand_in(repo):
    """A `claude` of our own, which answers with a file and notes how it was called."""
    repo.script(
        "../bin/claude",
        'cat > ~/asked; echo "$REFLECTGIT_DISABLE $(ls -A)" >> ~/calls; cat ~/answer',
    )
    repo.env["PATH"] = f"{repo / '../bin'}:{repo.env['PATH']}"
    return lambda answer: repo.write("../home/answer", json.dumps({"result": answer}))


def test_the_users_agent_words_lessons_only_on_their_own_opt_in(repo, stand_in):
    lesson = {
        "title": f"Widgets need uv and {TOKEN}",
        "confidence": "user-confirmed",
        "forbid": ["x"],
    }
    lesson |= {"entities": [{"name": "uv", "type": "library"}], "anchors": ["base.txt", "nope"]}
    stand_in(f"```json\n{json.dumps({'lessons': [lesson]})}\n```")
    repo.sh("git config -f shared reflect.distiller claude; git config include.path ../shared")
    enqueue(repo)
    repo.reflect("drain")
    assert not (repo / "../home/calls").exists()

    repo.git("config", "--global", "reflect.distiller", "auto")
    enqueue(repo, "s2")
    enqueue(repo, "dull", [("user", "Say hello")])
    (draft,) = repo.json("drain", "--force")["drafts"]
    shown = repo.json("show", draft["id"])
    assert (shown["title"], shown["confidence"]) == (
        "Widgets need uv and [redacted]",
        "single-incident",
    )
    assert (shown["forbid"], shown["entities"], len(shown["anchors"])) == (
        ["x"],
        lesson["entities"],
        1,
    )
    assert (repo / "../home/calls").read_text() == "1 \n"
    assert TOKEN not in (repo / "../home/asked").read_text()


def test_the_distiller_gives_rules_that_are_valid_and_pass_their_examples(repo, stand_in):
    lessons = [
        {"title": "Use uv", "forbid_command": "pip", "unless": ["uv pip"], "stops": ["pip list"]},
        {"title": "Keep tags", "forbid_command": ["git tag -d"], "stops": ["git status"]},
        {"title": "No brackets", "forbid": ["re:("], "protect": ["gen/"]},
    ]
    stand_in(json.dumps({"lessons": lessons}))
    repo.git("config", "reflect.distiller", "claude")
    enqueue(repo)
    repo.reflect("drain", "--force")
    assert '"forbid_tool": a tool' in (repo / "../home/asked").read_text()
    rules = {each["title"]: len(each["rules"]) for each in repo.json("drafts")["lessons"]}
    assert [rules[each["title"]] for each in lessons] == [1, 0, 0]
    assert Agent(repo).tries("pip list")
    assert not Agent(repo, session="other").tries("uv pip list")


def test_what_ended_unsaved_waits_for_a_distiller_and_is_read_by_it_once(repo, stand_in):
    stand_in(json.dumps({"lessons": [{"title": "Widgets need a virtual environment"}]}))
    Agent(repo, session="s1").say("Why did you touch that file?")
    enqueue(repo)
    assert [repo.json("drain", "--force")["read"] for _ in range(2)] == [1, 0]
    repo.git("config", "reflect.distiller", "claude")
    assert [repo.json("drain", "--force")["read"] for _ in range(2)] == [1, 0]
    assert "Widgets need a virtual environment" in titles(repo)


def test_three_failures_set_an_entry_aside(repo, stand_in, logs_errors):
    stand_in("I would rather chat")
    repo.git("config", "reflect.distiller", "claude")
    enqueue(repo)
    for _ in range(3):
        assert "did not answer" in repo.reflect("drain", "--force").stderr
    status = repo.json("status")
    assert (status["queue"], status["set_aside"], status["errors"]) == (0, 1, 1)


def test_past_conversations_of_this_repository_are_searched(repo):
    slug = "".join(char if char.isalnum() else "-" for char in str(repo.root))
    for name, cwd in (("mine", repo.root), ("next-door", f"{repo.root}-other")):
        said = user(f"The flux capacitor of {name} leaks {TOKEN}", cwd=str(cwd))
        repo.write(f"../home/.claude/projects/{slug}-{name}/{name}.jsonl", json.dumps(said) + "\n")
    enqueue(repo)
    for _ in ("read", "cached"):
        hits = repo.json("recall", "--sessions", "leaking capacitor")["hits"]
        assert [(hit["id"], hit["speaker"]) for hit in hits] == [("mine", "user"), ("s1", "agent")]
    assert repo.files_holding(TOKEN) == []


def test_the_interactive_pass(repo):
    for title in ("A keep", "B drop", "C edit", "D skip"):
        repo.add(title, "--draft")
    editor = f"{sys.executable} -c \"import sys; open(sys.argv[1], 'a').write('Edited')\""
    shown = repo.in_terminal("drafts", "review", typed="a\nr\ne\na\ns\n", env={"EDITOR": editor})
    assert "1 left" in shown
    assert (titles(repo), repo.recall("edited"), len(repo.status())) == (["D skip"], ["C edit"], 2)
