"""The keys that narrow a rule, the rules on messages, tools and reads, and what commands do."""

import json

import pytest

from tests.agent.talk import Agent

pytestmark = pytest.mark.usefixtures("unhooked")

FILE = ".reflect/lessons/rule.md"
HERE_DOCUMENT = "git commit -m \"$(cat <<'EOF'\n{}\nEOF\n)\""

# Front matter, the lines that it stops, and those that it lets through.
CASES = {
    "forbid_command: git push --force": (
        """git push -f ## git push -uf origin ## git push origin +topic ## git push --mirror
        git push --forc ## git push --force --dry-run --no-dry-run ## git push -o -n -f""",
        """git push -f --dry-run ## git push -fn ## git push --force --help ## git push -f -h
        git push --force-with-lease ## git push --force-w ## git push --all""",
    ),
    "forbid_command: git push\nbranch: [main, 'release/*']": (
        """git push ## git push -u origin HEAD ## git push origin x:refs/heads/main
        git push origin +HEAD:main ## git push --all ## git push origin :main
        git push origin topic release/1 ## git push origin "$(git branch --show-current)"
        git switch -c topic && git switch main && git push ## git checkout README && git push origin main""",
        """git push origin topic ## git push origin main:topic ## git push --tags
        git push origin v1 ## git checkout -b topic && git push -u origin HEAD
        git switch topic; git push ## git branch -m topic && git push ## git push -n""",
    ),
    r"""forbid_command: ["gh issue comment --body '*\n*'"]""": (
        ["gh issue comment 4 --body 'a\nb'"],
        "gh issue comment 4 --body a",
    ),
    "forbid_command: git push * main": ("git push origin main", "git push origin main:topic"),
    "forbid_command: git commit\nbranch: main": (
        "git commit -m a ## git checkout -- base.txt && git commit ## git checkout base.txt; git commit",
        "git switch -c topic && git commit -m a ## git commit --dry-run",
    ),
    "forbid_command: [git stash, git branch, git worktree list]": (
        "git stash ## git stash push -m list ## git stash pop ## git branch -D a ## git worktree list",
        "git stash list ## git -C . stash show -p ## git branch ## git branch -vv ## git branch -l 'a*'",
    ),
    "forbid_command: [pnpm lint, yarn run build, npm test, bun test, pnpm run install]": (
        """pnpm run lint ## pnpm -C web lint ## pnpm -r run lint ## pnpm lint:fix ## yarn build
        yarn workspace web build ## npm run test ## npm run-script test ## npm test --dry-run""",
        "pnpm add lint ## bun run test ## pnpm install ## pnpm linter",
    ),
    "forbid_command: [rails credentials, make test, gradlew check]": (
        "bin/rails credentials:edit ## make lint test ## make V=1 -j 4 test ## ./gradlew build check",
        "make -n test ## make -C test all ## ./gradlew build -x check ## ./gradlew -m check",
    ),
    "forbid_command: npm": (
        """rtk npm ci ## rtk proxy npm ci ## direnv exec . npm ci ## dotenv -e .env -- npm start
        dotenv -c -- npm ci ## npx cross-env CI=1 npm test ## nix develop .#a -c npm ci
        nix-shell --run 'npm ci' ## aws-vault exec prod -- npm ci ## npm --version""",
        "rtk grep npm README ## direnv exec npm ls ## npm install --dry-run ## npm --help",
    ),
    "forbid_command: [sudo, ssh, docker run, kubectl apply, du, make -n]": (
        """sudo ls --help ## ssh host deploy --dry-run ## docker run a b --help ## du -h
        kubectl apply --dry-run=none ## make -n""",
        "docker run --help ## kubectl apply --dry-run=client",
    ),
    "forbid_command: cargo update\nunless: cargo update --precise": (
        "cargo update ## cargo update --precise 1.2 && cargo update",
        "cargo update -p a --precise 1.2",
    ),
    "forbid_command: [pytest, pyright]\nunless: [uv run pytest, QUIET=* pyright]": (
        """pytest ## uv run pytest; pytest ## poetry run pytest ## python -m pytest ## pyright
        QUIET=1 true; pyright ## QUIET=1; pyright ## (export QUIET=1); pyright""",
        """uv run pytest -x ## uv run --frozen python -m pytest ## uv run sh -c 'pytest'
        QUIET=1 pyright ## env QUIET=1 npx pyright ## export QUIET=1; pyright""",
    ),
    "forbid_command: [uv run, git commit]\nunless: [uv run --frozen, git commit -s|--signoff]": (
        "uv run pytest ## uv run pytest --frozen ## git commit -m -s",
        "uv run --frozen pytest ## git commit -sm a",
    ),
    "forbid_command: rm -rf\nunless: [rm /tmp/*, rm dist|build]": (
        "rm -rf /tmp/a src ## rm -rf /tmp/../etc ## rm -Rf dist src ## rm -rf distant",
        "rm -rf /tmp/a /tmp/b/c ## rm -rf ./dist/ build/a",
    ),
    "forbid_command: npm\nforbid: print(\nprotect: gen/\nexcept: [tests/**, gen/README]": (
        "npm ci ## cd src && npm ci ## echo 'print(1)' >> a.py ## touch gen/a",
        "cd tests && npm ci ## npm --prefix tests/a ci ## echo 'print(1)' >> tests/a.py ## touch gen/README",
    ),
    "forbid_message: ['Co-Authored-By:', 're:^WIP']": (
        [
            "git commit -m a -m 'Co-authored-by: A'",
            "git commit --amend --no-edit --trailer Co-Authored-By=A",
            HERE_DOCUMENT.format("Fix\n\nCo-Authored-By: A"),
            "git commit -F - <<EOF\nWIP\nEOF",
            "echo WIP > /tmp/none/m && git commit -F /tmp/none/m",
            "gh pr create -t Fix --body 'Co-Authored-By: A'",
        ],
        "git commit -m Fix -m WIP ## gh pr edit -b WIP ## git log --grep Co-Authored-By:",
    ),
    "require_message: 're:^(feat|fix): .+$'": (
        ["git commit -am Fixed", "git commit -m a -m 'fix: b'", "gh pr edit --title Fixed"],
        [
            HERE_DOCUMENT.format("fix: `a` costs $b\n\nMore."),
            *("git commit", "git commit --amend --no-edit", "git commit --fixup HEAD -m a"),
            *('git commit -m "$TEXT"', "gh pr create --fill", "gh pr edit --body a"),
        ],
    ),
    "require_message: 'Signed-off-by:'": (
        "git commit -m a ## gh pr create --title a",
        """git commit -sm a ## git commit -m a -m "$(trailers)" ## gh pr edit --title a""",
    ),
    "forbid_read: [.env, secrets/]\nexcept: secrets/README": (
        """cat .env ## grep KEY web/.env ## cd secrets && head key ## sort < .env
        git show HEAD:.env ## sed -n 1p .env""",
        """cat .env.example ## grep .env .gitignore ## cp .env.example .env ## ls secrets
        cat secrets/README""",
    ),
    "protect: gen/": (
        """cat a > gen/a ## echo a | tee gen/a ## sed s/a/b/ a > gen/a ## : > gen/a
        { echo a; } > gen/a ## gen > gen/a; echo >> gen/a ## cat a | sort > gen/a""",
        """gen > gen/a ## gen | tee gen/a ## cat a | gen | sort > gen/a ## (cd x; gen) > gen/a
        rm -rf gen/__pycache__ ## git rm --cached gen/a ## rsync -a . ../b --exclude gen/a""",
    ),
    "require_command: make test || pnpm lint\nbefore: gh pr create": (
        [
            f"touch a && {check} && gh pr create"
            for check in ("ls", "make -n test", "pnpm lint:fix")
        ],
        """touch a && make lint test && gh pr create ## touch a && pnpm run lint && gh pr create
        touch a && git commit -am a ## touch a && gh pr create --dry-run""",
    ),
    "require_command: make test\nbefore: push\nbranch: main": (
        "touch a && git push",
        "touch a && git push origin topic",
    ),
}


def lines(listed):
    if isinstance(listed, list):
        return listed
    return [each.strip() for row in listed.split("\n") for each in row.split(" ## ")]


def write(repo, front):
    repo.write(FILE, f"---\ntitle: A rule\n{front}\n---\n")


def stops(repo, line):
    return bool(Agent(repo).tries(line))


def calls(repo, tool, **arguments):
    return json.dumps(Agent(repo).ask("before", tool_name=tool, tool_input=arguments))


def test_each_rule_stops_what_it_says_and_nothing_else(repo):
    for number, (front, (bad, good)) in enumerate(CASES.items()):
        examples = f"stops: {json.dumps(lines(bad))}\nallows: {json.dumps(lines(good))}"
        repo.write(
            f".reflect/lessons/{number}.md",
            f"---\ntitle: Rule {number}\n{front}\n{examples}\n---\n",
        )
    done = repo.reflect("check", "--json", status=None)
    assert [problem["message"] for problem in json.loads(done.stdout)["problems"]] == []


def test_a_lesson_that_fails_its_own_example_is_refused_or_named(repo):
    ban = ("add", "No npm", "--forbid-command", "npm")
    assert "`yarn`, which its rules let through" in repo.refusal(*ban, "--stops", "yarn")
    id_ = repo.add(*ban[1:], "--stops", "npm ci > ran")
    assert "`npm` may not be run" in repo.refusal("edit", id_, "--allows", "npm ls")
    write(repo, "protect: existing:*.txt\nstops: [rm base.txt, touch new.txt]")
    (problem,) = repo.json("check", status=1)["problems"]
    assert (problem["line"], "touch new.txt" in problem["message"]) == (4, True)
    assert not (repo / "ran").exists()


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("unless", "a && b", "more than one command"),
        ("except", "../a", "not inside the repository"),
        ("branch", "main branch", "not a branch's name"),
        ("expires", "01/02/2027", "day first or month first"),
        ("before", "comit", "neither a moment nor a command"),
        ("require-command", "a ||", "empty"),
        ("forbid-message", "ast:a()", "is for code"),
        ("forbid-tool", "WebFetch(domain:a)", "tool's name"),
        ("forbid-tool", "WebFetch internal", "ARGUMENT=GLOB"),
    ],
)
def test_a_bad_value_is_refused(repo, flag, value, cause):
    assert cause in repo.refusal("add", "A", "--forbid-command", "npm", f"--{flag}", value)


def test_check_warns_of_a_key_that_does_nothing(repo):
    write(repo, "protect: gen/\nonly_on: linux\nunless: make")
    unknown, idle = (problem["message"] for problem in repo.json("check")["problems"])
    assert "`only_on` is not known" in unknown
    assert "`unless` does nothing" in idle


def test_a_broken_modifier_leaves_the_last_whole_rule_or_says_so(repo):
    broken = "forbid_command: pytest\nunless: uv run 'pytest"
    write(repo, broken)
    assert "`unless` cannot be read" in Agent(repo).tries("uv run pytest")
    write(repo, broken.replace("'", ""))
    repo.reflect("commit")
    write(repo, broken)
    for step in ("true", "git commit -qam Break"):
        repo.sh(step)
        assert (stops(repo, "pytest"), stops(repo, "uv run pytest")) == (True, False)


def test_a_whole_rule_is_said_everywhere_and_survives_an_export(repo):
    flags = "--forbid-command pytest --unless tox --except docs/ --branch main --expires 2999-01-01"
    id_ = repo.add("Use tox", *flags.split(), "--stops", "pytest")
    said = (
        "`pytest` may not be run, on the branch `main`, unless as `tox`, except in `docs/`,"
        " up to and including 2999-01-01"
    )
    refusal = Agent(repo).tries("pytest")
    assert "Run it as `tox`" in refusal
    assert f"guard --pause {id_}" in refusal
    repo.sh("git switch -qc topic; git reflect commit; git reflect export")
    assert not stops(repo, "pytest")
    shown = (repo.reflect(*command).stdout for command in (["guard"], ["show", id_], ["review"]))
    assert all(said in text for text in (refusal, *shown, (repo / "AGENTS.md").read_text()))
    before = repo.json("show", id_)
    repo.sh("git reflect export --format jsonl > ../a.jsonl; git switch -qf main")
    repo.sh("rm -rf .git/reflect; git reflect import ../a.jsonl")
    keys = ("unless", "except", "branch", "expires", "stops")
    assert [repo.json("show", id_)[key] for key in keys] == [before[key] for key in keys]


def test_a_bare_push_follows_the_config(repo):
    write(repo, "forbid_command: git push\nbranch: main")
    repo.sh("git switch -qc topic; git config branch.topic.merge refs/heads/main")
    assert not stops(repo, "git push")
    assert stops(repo, "git switch - && git push")
    repo.git("config", "push.default", "upstream")
    assert stops(repo, "git push")


def test_an_expired_rule_stops_nothing_and_is_proposed_for_retirement(repo):
    write(repo, "forbid_command: npm\nstops: npm ci\nexpires: 2020-01-01")
    assert not stops(repo, "npm ci")
    assert repo.json("check")["ok"]
    (proposal,) = repo.json("curate")["proposals"]
    assert (proposal["action"], proposal["kind"]) == ("retire", "lapsed")


def test_curate_merges_only_lessons_that_hold_in_the_same_cases(repo):
    title, ban = "Run the tests through tox, never directly", ("--forbid-command", "pytest")
    ruled = repo.add(title, *ban, "--unless", "tox")
    other = repo.add(title, *ban)
    assert repo.json("curate")["attention"] == []
    repo.reflect("retire", other)
    repo.reflect("curate", "apply", repo.add(title))
    assert repo.json("show", ruled)["unless"] == ["tox"]


def test_tools_and_their_reads(repo):
    write(repo, "forbid_tool: [github/merge_*, WebFetch url=*internal*]\nforbid_read: .env")
    assert "`github/merge_pull_request`" in calls(repo, "mcp__github__merge_pull_request")
    assert "deny" in calls(repo, "WebFetch", url="https://internal.example")
    assert "a read of .env" in calls(repo, "Read", file_path=str(repo / ".env"))
    repo.write(".env", "A=1")
    assert stops(repo, "cat .e*")
    assert calls(repo, "WebFetch", url="https://example.com") == "{}"
    assert calls(repo, "mcp__gitlab__merge_pull_request") == "{}"


def test_review_checks_messages_but_not_of_merges(repo):
    write(repo, "require_message: 're:^fix: '\nforbid: TODO\nbranch: main")
    repo.sh("""
        git reflect commit; git switch -qc topic; save a TODO 'fix: a'; save b b Untidy
        git switch -q main; save c; git switch -q topic; git merge -q --no-edit main
    """)
    found = repo.json("review", "--check", status=1)["violations"]
    assert [each["text"].split()[-1] for each in found] == ["TODO", "Untidy"]


def test_a_search_and_replace_is_stopped_only_if_it_would_change_a_protected_file(repo):
    write(repo, "protect: gen/")
    repo.sh("save gen/deep/api.py 'old(1)'")
    for find in ("find . -name '*.py' |", "grep -rl o . |", "git ls-files |"):
        assert stops(repo, f"{find} xargs sed -i 's/old(/new(/g'")
        assert not stops(repo, f"{find} xargs sed -i s/other/new/")
    assert not stops(repo, "find . -name '*.py' -not -path './gen/*' -exec sed -i s/old/new/ {} +")


def test_a_patch_is_judged_with_its_text_where_it_is_applied(repo):
    write(repo, "forbid: print(\nanchors: src/")
    repo.write("fix.patch", "--- a/src/a.py\n+++ b/src/a.py\n@@ -0,0 +1 @@\n+print(1)\n")
    assert stops(repo, "git apply fix.patch")
    assert stops(repo, "patch -p1 < fix.patch")
    assert not stops(repo, "git apply --check fix.patch")
    patch = "apply_patch <<'P'\n*** Begin Patch\n*** Add File: a.py\n+print(1)\n*** End Patch\nP"
    assert (stops(repo, patch), stops(repo, f"cd src && {patch}")) == (False, True)


def test_a_notebooks_code_is_code(repo):
    write(repo, """forbid: ['ast:print($$$)', 'open("data']""")
    cell = {"notebook_path": str(repo / "a.ipynb"), "new_source": "print(1)"}
    assert "deny" in calls(repo, "NotebookEdit", **cell, cell_type="code")
    assert calls(repo, "NotebookEdit", **cell, cell_type="markdown") == "{}"
    text = json.dumps({"cells": [{"cell_type": "code", "source": ['open("data")']}]}, indent=1)
    assert Agent(repo).tries(path="a.ipynb", text=text)
    repo.sh("git reflect commit; git switch -qc topic")
    repo.write("a.ipynb", text)
    repo.sh("git add a.ipynb; git commit -qm Add")
    assert [each["line"] for each in repo.json("review")["violations"]] == [6]


def test_an_edit_of_the_settings_lifts_nothing_if_it_spares_the_hooks(repo):
    repo.reflect("init", "--agent", "claude")
    write(repo, "forbid_command: npm")
    file = ".claude/settings.json"
    assert not stops(repo, f"sed -i 's/Bash(make lint)/Bash(make test)/' {file}")
    assert not stops(repo, f"""jq '.model = "a"' {file} > new && mv new {file}""")
    for edit in ("sed -i s/PreToolUse/No/", "sed -i 3,9d", "sed -i 's/.*//'", "cp other"):
        assert stops(repo, f"{edit} {file}")
    assert stops(repo, f"jq 'del(.hooks)' {file} > new && mv new {file}")


def test_a_path_is_typed_from_the_root_or_from_here(repo):
    (repo / "web").mkdir()
    id_ = repo.at("web").add("Generated", "--protect", "./dist/a.ts", "--protect", "/new.json")
    assert repo.json("show", id_)["protect"] == ["web/dist/a.ts", "/new.json"]


@pytest.mark.parametrize(
    "rule",
    [
        ("--require-command", "make test"),
        ("--require-command", "make test", "--before", "push"),
        ("--require-command", "make test", "--before", "gh pr create"),
        ("--require-change", "CHANGELOG.md"),
    ],
)
def test_a_requirements_failed_example_is_answered_with_one_that_passes(repo, rule):
    refusal = repo.refusal("add", "Test first", *rule, "--stops", "git commit")
    line = refusal.strip().partition("has to make one: ")[2].replace("PATH", "base.txt")
    assert "passes its examples" in repo.reflect("add", "Test first", *rule, "--stops", line).stdout


def test_no_example_is_asked_of_a_rule_on_a_tool(repo):
    added = repo.reflect("add", "No fetching", "--forbid-tool", "WebFetch").stdout
    assert ("unproven" in added, "--stops" in added) == (True, False)
    assert "calls no tool" in repo.refusal("add", "T", "--forbid-tool", "X", "--stops", "X")
