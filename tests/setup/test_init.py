def test_init_says_when_git_would_keep_the_hooks_from_teammates(fresh):
    fresh.sh("put .gitignore .claude/; put AGENTS.md")
    printed = fresh.reflect("init", "--agent", "claude", "--agent", "codex")
    assert printed.stderr.count("git ignores") == 1
    assert "git add -f .claude/settings.json" in printed.stderr
    assert "reflect-rules skill" in printed.stdout
