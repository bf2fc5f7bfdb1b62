import pytest

from reflectgit.store.files import locked
from tests.agent.talk import CLIENTS, Agent, eventually
from tests.sandbox import builtin_calls


def test_both_stages_show_progress_on_a_terminal(repo):
    repo.fill(310)
    shown = repo.in_terminal("recall", "gasket7")
    assert "Reading lessons: 96% (300/310)" in shown
    assert "Indexing lessons: 96% (300/310)" in shown


@pytest.mark.parametrize("client", CLIENTS)
def test_the_first_prompt_recalls_from_a_store_that_is_not_indexed(repo, client):
    repo.fill(250)
    assert "It needs gasket77" in Agent(repo, client).say("Which gasket77 does widget77 need?")
    assert repo.json("status")["index_health"] == "ready"


def test_the_first_prompt_recalls_while_another_process_builds_the_index(repo):
    repo.fill(250)
    with locked(str(repo / ".git/reflect/locks/index"), 0):
        assert "It needs gasket77" in Agent(repo).say("Which gasket77 does widget77 need?")


def test_the_first_start_gives_the_conventions(repo):
    repo.fill(250)
    repo.write(".reflect/lessons/tabs.md", "---\ntitle: Indent with tabs\nalways: true\n---\n")
    assert "Indent with tabs" in Agent(repo).send("start", source="startup")


def test_what_a_prompt_has_no_time_for_is_indexed_in_the_background(repo, monkeypatch):
    repo.fill(250)
    monkeypatch.setattr("reflectgit.agent.events._INDEXING_SECONDS", -1)
    assert Agent(repo).say("Which gasket77 does widget77 need?") == ""
    assert eventually(lambda: repo.json("status")["index_health"] == "ready")


def test_a_tool_call_does_not_wait_for_a_large_new_store_to_be_read(repo):
    repo.fill(900)
    with builtin_calls() as calls:
        said = Agent(repo).fail("make gasket77", "error: widget77 needs gasket77")
    assert said == ""
    assert calls["open"] < 1_350  # the rules need one look at each file
    assert eventually(lambda: repo.json("status")["index_health"] == "ready")


def test_every_lesson_is_listed_as_the_store_grows(repo):
    repo.write(".reflect/lessons/broken.md", "\0")
    for size in (1, 3, 3, 6):
        repo.fill(size)
        titles = {lesson["id"]: lesson["title"] for lesson in repo.json("list")["lessons"]}
        assert titles == {str(number): f"Widget{number}" for number in range(size)}
        assert [p["path"] for p in repo.json("status")["problems"]] == [
            ".reflect/lessons/broken.md"
        ]
