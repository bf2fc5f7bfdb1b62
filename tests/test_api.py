import sys
from typing import get_type_hints

import pytest

import reflectgit
from tests.sandbox import TOKEN


def test_each_function_returns_what_its_command_prints(in_process, monkeypatch, tmp_path):
    repo = in_process
    monkeypatch.chdir(tmp_path)
    here = {"repo": repo.root}
    saved = reflectgit.add("Webhooks repeat", "Dedupe.", tags="billing", files=["base.txt"], **here)
    reflectgit.add("A private one", draft=True, **here)
    repo.sh("git switch -qc topic; save auth.py")
    assert repo.tracked("lessons") == [saved["path"]]
    assert reflectgit.recall("webhook", branch="main", **here)["hits"] == []
    (hit,) = reflectgit.recall(files=["base.txt"], **here)["hits"]
    assert (hit["id"], hit["tags"]) == (saved["id"], ["billing"])
    assert reflectgit.risk("HEAD", **here) == repo.json("risk", "HEAD")
    assert reflectgit.lessons(**here) == repo.json("list")
    for name in ("review", "check", "calibration"):
        assert getattr(reflectgit, name)(**here) == repo.json(name)


@pytest.mark.parametrize(
    "name", ["recall", "add", "lessons", "risk", "review", "check", "calibration"]
)
def test_each_result_has_the_keys_of_its_type(in_process, name):
    function = getattr(reflectgit, name)
    result = function("A title") if name == "add" else function()
    assert result.keys() == get_type_hints(function)["return"].__required_keys__


def test_failures_are_ours(in_process, tmp_path):
    with pytest.raises(reflectgit.ReflectError, match="credential"):
        reflectgit.add(f"Use {TOKEN}")
    with pytest.raises(reflectgit.ReflectError, match="not a git repository"):
        reflectgit.recall("x", repo=tmp_path / "home")


def test_importing_the_package_loads_nothing_else(outside):
    program = (
        "import sys, reflectgit; print([name for name in sys.modules if 'reflectgit.' in name])"
    )
    assert outside.run(sys.executable, "-c", program).stdout == "[]\n"
