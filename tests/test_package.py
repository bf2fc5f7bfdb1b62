"""The package as users get it: built, installed elsewhere, and run away from the checkout."""

import shutil
import subprocess
import sys

import pytest

from tests.sandbox import PROJECT, index_env


@pytest.fixture
def source(outside):
    """A git repository of the project's files as they are now."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    paths = subprocess.check_output(listing, cwd=PROJECT, text=True).split("\0")[:-1]
    for path in filter(lambda path: (PROJECT / path).exists(), paths):
        (outside / "../source" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PROJECT / path, outside / "../source" / path)
    source = outside.at("../source")
    source.sh("git init -q; git add -A; git commit -qm Source")
    outside.env.update(index_env())
    return source


@pytest.mark.slow
def test_the_real_pre_commit_installs_our_hooks_from_a_git_url(fresh, source):
    fresh.write(
        ".pre-commit-config.yaml",
        f"repos:\n- repo: file://{source.root}\n  rev: {source.git('rev-parse', 'HEAD')}\n"
        "  hooks:\n  - id: reflectgit-risk-floor\n  - id: reflectgit-capture\n",
    )
    fresh.sh("pre-commit install -t pre-commit -t post-commit; git reflect init")
    assert set(fresh.json("status")["hooks"].values()) == {"pre-commit"}
    fresh.configure('[risk]\ngate = "block"', commit=False)
    fresh.sh("git add -A; git commit -qm Config")
    assert "needs review" in fresh.sh("save auth.py", status=1).text
    fresh.sh(
        "git reflect risk --ack; put .pre-commit-config.yaml.bak; git commit -m 'Lesson: Real'"
    )
    assert (fresh.named(), fresh.recall()) == ([["auth.py"]], ["Real"])
    assert fresh.logged_errors() == ""


@pytest.mark.slow
def test_a_wheel_works_on_a_clone_of_the_project(source, outside):
    source.run(sys.executable, "-m", "build", "-o", outside / "dist")
    outside.run(sys.executable, "-m", "venv", "--without-pip", "venv")
    (wheel,) = (outside / "dist").glob("*.whl")
    outside.run(sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", "-q", wheel)
    outside.env["PATH"] = f"{outside / 'venv/bin'}:{outside.env['PATH'].split(':')[1]}"
    outside.git("clone", "-q", source.root, "clone")
    clone = outside.at("clone")
    clone.sh(
        "git reflect init; git reflect add Wheel; put auth.py; .git/reflect/hooks/reflect-stop"
    )
    clone.sh("save auth.py; git reflect check; git reflect doctor; git reflect log")
    assert (clone.named(), clone.status()) == ([["auth.py"]], [])
    assert clone.records()[0]["provenance"]["mode"] == "solo"
    assert clone.run("reflectgit-hook", "cursor", stdin="").text == ""
    assert (outside / "venv/share/man/man1/git-reflect.1").exists()
    clone.sh("git reflect browse --no-open; git reflect cycle; git reflect completion bash")
    assert "Wheel" in clone.recall("wheel")
    assert str(outside / "venv") in (clone / ".git/hooks/pre-commit").read_text()
