from tests.agent.talk import Agent, eventually
from tests.sandbox import builtin_calls


def test_both_stages_show_progress_on_a_terminal(repo):
    repo.fill(310)
    shown = repo.in_terminal("recall", "gasket7")
    assert "Reading lessons: 96% (300/310)" in shown
    assert "Indexing lessons: 96% (300/310)" in shown


def test_a_prompt_does_not_wait_for_a_large_new_store_to_be_read(repo):
    repo.fill(900)
    with builtin_calls() as calls:
        said = Agent(repo).say("Which gasket77 does widget77 need?")
    assert said == ""
    assert calls["open"] < 450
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
