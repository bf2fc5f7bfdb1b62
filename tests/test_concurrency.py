import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest


def test_twelve_writers_and_readers_across_worktrees(repo, logs_errors):
    repo.sh("git worktree add -q ../t1; git worktree add -q ../t2")
    trees = [repo, repo.at("../t1"), repo.at("../t2")]

    def work(number):
        tree = trees[number % 3]
        for turn in range(2):
            tree.add(title := f"Parallel w{number}x{turn}")
            assert title in tree.recall("parallel", "-n", "99")
            # Git itself refuses some of these, for its index.lock.
            tree.sh(f"save f{number}-{turn}", status=None)

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(work, range(12)))
    for place, tree in enumerate(trees):
        tree.sh("put last; git add -A; git commit -qm Last")
        expected = {f"Parallel w{n}x{turn}" for n in range(place, 12, 3) for turn in range(2)}
        assert set(tree.recall("parallel", "-n", "99", "--branch", "HEAD")) == expected
        assert tree.json("check")["ok"]


class Team:
    """Random git and reflect operations, with a model of which branch each queued line is on."""

    def __init__(self, repo, seed):
        self.repo, self.random, self.count = repo, random.Random(seed), 0

    def step(self):
        self.count += 1
        name, pick = f"n{self.count}", self.random.choice
        branch = pick(self.repo.git("branch", "--format=%(refname:short)").split())
        files = sorted(self.repo.root.glob(".reflect/lessons/*.md")) or [self.repo / "../none"]
        file = pick(files)
        id_ = file.stem.rpartition("-")[2]
        scripts = [
            f"git reflect add 'Topic {name}'",
            f"git reflect add 'Topic {name}' --draft",
            f"git reflect add 'Topic {name}' --supersedes {id_}",
            f"git reflect retire {id_}",
            f"git reflect restore {id_}",
            "git reflect drafts approve --all",
            "git reflect commit",
            f"put .reflect/lessons/{name}.md '# Topic {name}'",
            f"sed -i 's/Topic n/Topic e/' {file}",
            f"rm {file}",
            f"save {name}",
            f"save {name} x 'Lesson: Topic {name}'",
            f"stage {name}; git commit -qnm 'Lesson: Topic {name}'",
            f"stage {name}; git commit -m ''",
            f"git add -A; git commit -qm All; git switch -q {branch}",
            f"git switch -qc {name}",
            f"git switch -q {branch}",
            f"git merge -q --no-edit {branch} || git merge --abort",
            f"git rebase -q {branch} || git rebase --abort",
            "git revert --no-edit HEAD~0 || git revert --abort",
            "git reset -q --hard",
            "git reset -q HEAD~",
            "git stash -qu",
            "rm -rf .git/reflect/index",
        ]
        self.repo.sh(pick(scripts), status=None)

    def scan(self):
        """The served titles, by reading every file with no help from the package."""
        branch = self.repo.git("branch", "--show-current")
        files = [(file, True) for file in self.repo.root.glob(".reflect/lessons/*.md")]
        for file in self.repo.private.glob("outbox/lesson-*.md"):
            origin = json.loads(file.with_suffix(".md.origin").read_text())
            queued_on, commit = origin["branch"], origin["commit"]
            held = self.repo.run("git", "merge-base", "--is-ancestor", commit, "HEAD", status=None)
            sibling = branch in origin["siblings"]
            if queued_on == branch or (held.returncode == 0 and not sibling):
                files.append((file, True))
        files += [(file, False) for file in self.repo.private.glob("drafts/*.md")]
        lessons, replaced = {}, set()
        for file, shared in files:
            text, id_ = file.read_text(), file.stem
            with suppress(TypeError):
                id_ = re.search(r'id: "(\w+)"', text)[1]
            if id_ not in lessons:
                lessons[id_] = "status: retired" not in text and re.search(r"Topic \w+", text)[0]
                replaced |= set(re.findall(r'supersedes: \["?(\w+)', text) if shared else ())
        return {title for id_, title in lessons.items() if title and id_ not in replaced}


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_recall_equals_a_plain_scan_after_any_operations(repo, seed):
    team = Team(repo, seed)
    for _ in range(60):
        team.step()
        assert set(repo.recall("topic", "-n", "999")) == team.scan()
