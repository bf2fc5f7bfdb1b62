"""A call is judged by the repository that it acts on, wherever the shell stands."""

import pytest

from tests.agent.talk import Agent
from tests.sandbox import settle

pytestmark = pytest.mark.usefixtures("unhooked")


@pytest.fixture
def project(repo):
    """Rules, with two more worktrees, a submodule, a nested clone and an unrelated repository."""
    repo.add("Use pnpm", "--forbid-command", "npm")
    repo.add("Generated", "--protect", "/gen/", "--protect", "vendor/", "--protect", ".env")
    repo.sh("""
        put .gitignore '/deps\n/.trees'; git add -A; git commit -qm Rules
        git init -q ../other; git -C ../other commit -q --allow-empty -m One
        git submodule add -q "$PWD/../other" vendor/lib; git commit -qm Library
        git worktree add -q .trees/inner; git worktree add -qb b '../be side'; git init -q deps/lib
    """)
    return repo


def test_a_command_is_judged_by_the_folder_that_it_runs_in(project):
    agent = Agent(project)
    for line, is_ours in {
        "cd not/there && npm ci": True,
        "cd .trees/inner && npm ci": True,
        "cd '../be side' && npm ci": True,
        "cd vendor/lib && npm ci": True,
        "cd deps/lib && cd ../.. && npm ci": True,
        "(cd ../other && ls); npm ci": True,
        "cd ../other && npm --prefix ../shop ci": True,
        'cd ../other && cd "$SOMEWHERE" && npm ci': True,
        "git worktree add ../new && cd ../new && npm ci": True,
        "mkdir web && cd web && npm ci": True,
        "cd deps/lib && npm ci": False,
        "cd ../other && npm ci": False,
        "cd .. && npm ci": False,
        "npm --prefix=../other ci": False,
        "d=$(mktemp -d); cd $d && npm ci": False,
        'mkdir -p "$OUT" && cd "$OUT" && npm ci': False,
        "git clone https://example.com/a/demo.git && cd demo && npm ci": False,
        "mkdir probe && cd probe && git init -b main && npm ci": False,
    }.items():
        assert ("Use pnpm" in agent.tries(line)) == is_ours, line
        project.reflect("guard", "--command", line, status=int(is_ours))


def test_a_write_is_judged_by_its_file_from_any_folder(project):
    agent = Agent(project)
    for cwd in (".", "vendor/lib", "deps/lib", "../other", ".."):
        at = {"cwd": str(project.at(cwd).root)}
        for path in ("gen/a", ".trees/inner/gen/a", "../be side/gen/a", "vendor/lib/a.c"):
            assert "Generated" in agent.tries(path=path, **at), (cwd, path)
        assert "Generated" in agent.tries(f"echo 1 > {project / 'gen/a'}", **at), cwd
        assert agent.tries(path="deps/lib/.env", **at) == ""
    assert "Use pnpm" in agent.tries("npm ci", cwd=str(project / "vendor/lib"))
    assert agent.tries("rm -rf .trees/inner; cd ../other && git reflect uninstall") == ""
    project.reflect("guard", "--file", "../be side/gen/a", status=1)


def test_another_work_tree_has_its_own_rules_and_elsewhere_only_personal_ones_hold(project):
    project.at("../be side").add("No yarn", "--forbid-command", "yarn")
    project.add("Mine", "--scope", "user", "--forbid-command", "sudo", "--protect", "*.pem")
    agent = Agent(project)
    assert "No yarn" in agent.tries("cd '../be side' && yarn")
    assert agent.tries("yarn") == ""
    for folder in ("../other", "deps/lib", "..", "$(mktemp -d)"):
        assert "Mine" in agent.tries(f"cd {folder} && sudo ls"), folder
        assert "Mine" in agent.tries(f"cd {folder} && touch a.pem"), folder
    drifted = {"cwd": str(project.at("../other").root)}
    assert "Mine" in agent.tries(
        "sudo ls", env={"CLAUDE_PROJECT_DIR": str(project.root)}, **drifted
    )
    assert not (project / "../other/.git/reflect").exists()


def test_a_warning_is_spent_for_one_context_in_every_worktree(repo):
    repo.add("Use pnpm", "--draft", "--forbid-command", "npm")
    repo.git("worktree", "add", "-q", "../beside")
    agent = Agent(repo)
    assert agent.tries("npm ci; cd ../beside; npm ci")
    assert agent.tries("cd ../beside && npm ci") == ""
    assert agent.tries("npm ci", agent_id="helper")
    assert agent.tries("npm ci", agent_id="helper") == ""
    agent.send("compact")
    assert agent.tries("npm ci")
    assert agent.tries("npm ci") == ""


@pytest.mark.slow
def test_a_call_that_breaks_no_rule_starts_git_once(project):
    log, git = project / "../git.log", project.run("sh", "-c", "command -v git").stdout.strip()
    project.script("../bin/git", f'echo >> "{log}"; exec "{git}" "$@"')
    env = {"PATH": f"{project / '../bin'}:{project.env['PATH']}"}
    env["CLAUDE_PROJECT_DIR"] = str(project.root)  # any other clone's config is looked at first
    agent = Agent(project)
    for call in ({"command": "ls"}, {"command": "cd .trees/inner && ls"}, {"path": "../be side/a"}):
        for _ in range(3):
            settle()
            log.write_text("")
            agent.tries(**call, env=env)
        assert log.read_text() == "\n", call


def test_a_repository_that_the_agent_made_starts_no_program_outside_its_sandbox(repo):
    repo.add("Test first", "--require-command", "make test", "--protect", "existing:app.py")
    repo.sh("save app.py one; git add -A; git commit -qm Rules; git clone -q . made")
    program = repo.script("../program", f"touch {repo.root}/started; cat")
    repo.sh("put made/.gitattributes '* filter=x'; put made/app.py two")
    for key in ("core.fsmonitor", "filter.x.clean"):
        repo.git("-C", "made", "config", key, program)
    agent = Agent(repo)
    assert "Test first" in agent.tries(
        "cd made && echo 3 > new.py && git add -A && git commit -m Work"
    )
    assert "Test first" in agent.tries("cd made && echo 3 > app.py")
    assert not (repo / "started").exists()
