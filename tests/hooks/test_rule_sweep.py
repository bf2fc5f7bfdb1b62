import time

import pytest

from reflectgit.git.repo import Repo
from reflectgit.guardrails import gathering, in_force


def test_a_sweep_reads_the_lessons_again_only_if_one_has_changed(in_process, monkeypatch):
    monkeypatch.setattr(gathering, "_WATCHED_FILES", 0)
    monkeypatch.setattr(gathering, "_SWEEP_SECONDS", (0, 0))
    in_process.write(".reflect/lessons/team/a.md", "# Use pnpm\n")
    time.sleep(0.06)
    assert in_force.load(Repo()).guards() == in_force.load(Repo()).guards() == []
    with monkeypatch.context() as patch:
        patch.setattr(gathering, "in_work_tree", lambda _: pytest.fail("they were read"))
        assert in_force.load(Repo()).guards() == []
    file = in_process.root / ".reflect/lessons/team/a.md"
    file.write_text("---\nforbid_command: npm\n---\n# Use pnpm\n")
    time.sleep(0.06)
    assert in_force.load(Repo(), sweep=False).guards() == []
    assert [guard.lesson.id for guard in in_force.load(Repo()).guards()] == ["a"]
