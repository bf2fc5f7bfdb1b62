import pytest

from reflectgit.base.errors import NotIndexedError
from reflectgit.git.repo import Repo
from reflectgit.lesson import parse_cache
from reflectgit.lesson.library import Library


def fill(repo, lessons):
    for number in range(lessons):
        repo.write(f".reflect/lessons/{number}.md", f"# Widget{number}\n\nIt needs gasket{number}.")


def test_both_stages_show_progress_on_a_terminal(repo):
    fill(repo, 310)
    shown = repo.in_terminal("recall", "gasket7")
    assert "Reading lessons: 48% (150/310)" in shown
    assert "Indexing lessons: 48% (150/310)" in shown


def test_a_hook_parses_none_of_a_large_new_store(in_process, monkeypatch):
    fill(in_process, parse_cache.HOOK_LESSONS + 1)
    monkeypatch.setattr(parse_cache, "summarise", lambda _: pytest.fail("a lesson was parsed"))
    with pytest.raises(NotIndexedError):
        Library.of_work_tree(Repo(), wait_for_index=False)


def test_lessons_survive_each_rewrite_of_the_parse_cache(in_process):
    in_process.write(".reflect/lessons/broken.md", "\0")
    for size in (1, 3, 3, 6):
        fill(in_process, size)
        library = Library.of_work_tree(Repo())
        titles = {entry.id: entry.lesson.title for entry in library.entries}
        assert titles == {str(number): f"Widget{number}" for number in range(size)}
        assert [entry.id for entry in library.broken] == ["broken"]
