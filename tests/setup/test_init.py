def test_init_says_when_git_would_keep_the_hooks_from_teammates(fresh):
    fresh.sh("put .gitignore .claude/; put AGENTS.md")
    printed = fresh.reflect("init", "--agent", "claude", "--agent", "codex")
    assert printed.stderr.count("git ignores") == 2
    assert "git add -f .claude/settings.json" in printed.stderr
    assert "reflect-rules skill" in printed.stdout


def test_init_says_when_git_ignores_the_skills(fresh):
    fresh.sh("put .gitignore skills/")
    for flags in (["--dry-run"], [], []):
        warned = fresh.reflect("init", "--agent", "claude", *flags).stderr
        assert warned.count("git ignores") == 1
    fresh.sh(warned.split("`")[1])
    assert fresh.sh("git ls-files .claude").stdout.count("SKILL.md") == 3
    assert "git ignores" not in fresh.reflect("init", "--agent", "claude").stderr


def test_a_reader_that_has_left_does_not_stop_init_or_uninstall_half_way(fresh):
    for command in ("init --agent claude", "uninstall"):
        fresh.sh(f"git reflect {command} | true")
        assert fresh.json(*command.split())["changes"] == []
