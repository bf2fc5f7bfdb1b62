import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.in_process import enter
from tests.sandbox import Sandbox, make_env, make_path

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def scratch_path(tmp_path_factory):
    return make_path(tmp_path_factory.mktemp("path") / "bin")


@pytest.fixture
def outside(tmp_path, scratch_path):
    """A folder that is in no repository."""
    env = make_env(tmp_path / "home", scratch_path)
    env["GIT_CEILING_DIRECTORIES"] = str(tmp_path)
    (tmp_path / "shop").mkdir()
    return Sandbox(tmp_path / "shop", env)


@pytest.fixture
def fresh(outside):
    """A repository with no commits and no reflectgit."""
    outside.git("init", "-q")
    return outside


@pytest.fixture(scope="session")
def initialised(tmp_path_factory, scratch_path):
    """Made once, since a copy is ten times quicker."""
    folder = tmp_path_factory.mktemp("initialised")
    (folder / "shop").mkdir()
    shop = Sandbox(folder / "shop", make_env(folder / "home", scratch_path))
    shop.sh("git init -q; git reflect init; save base.txt")
    return shop.root


@pytest.fixture
def repo(outside, initialised, request):
    """An initialised repository with one commit. No hook may log an error in it."""
    shutil.copytree(initialised, outside.root, dirs_exist_ok=True)
    outside.git("update-index", "-q", "--refresh")
    yield outside
    if "logs_errors" not in request.fixturenames:
        assert outside.logged_errors() == ""


@pytest.fixture
def unhooked(repo):
    """Asked for by a test whose commits are only scenery: no git hook runs in `repo`."""
    for event in ("pre-commit", "post-commit"):
        (repo / ".git/hooks" / event).unlink()


@pytest.fixture
def logs_errors():
    """Asked for by a test in which a hook is meant to fail."""


@pytest.fixture
def in_process(repo, monkeypatch):
    """`repo`, for a test that calls the package itself."""
    enter(monkeypatch, repo.root, repo.env)
    return repo
