import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest

from tests.sandbox import PrivateFolder


@pytest.mark.slow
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
    for index, tree in enumerate(trees):
        tree.sh("put last; git add -A; git commit -qm Last")
        expected = {f"Parallel w{n}x{turn}" for n in range(index, 12, 3) for turn in range(2)}
        assert set(tree.recall("parallel", "-n", "99", "--branch", "HEAD")) == expected
        assert tree.json("check")["ok"]


# Git's own reasons for refusing a step, which depend on more than the walk keeps track of.
DIRTY = r"would be overwritten|unstaged changes|uncommitted changes|commit your changes or stash"
CONFLICT = rf"{DIRTY}|CONFLICT"


class Team:
    """Random git and reflect operations, and what a plain reading of the files serves after them."""

    def __init__(self, repo, seed):
        self.repo, self.random, self.count = repo, random.Random(seed), 0

    def step(self):
        self.count += 1
        name, pick = f"n{self.count}", self.random.choice
        branch = pick(self.repo.git("branch", "--format=%(refname:short)").split())
        steps = [
            partial(self.repo.add, f"Topic {name}"),
            partial(self.repo.add, f"Topic {name}", "--draft"),
            partial(self.repo.reflect, "drafts", "approve", "--all"),
            partial(self.repo.reflect, "commit"),
            partial(self.sh, f"put .reflect/lessons/{name}.md '# Topic {name}'"),
            partial(self.sh, f"save {name}"),
            partial(self.sh, f"save {name} x 'Lesson: Topic {name}'"),
            partial(self.sh, f"stage {name}; git commit -qnm 'Lesson: Topic {name}'"),
            partial(self.repo.sh, f"stage {name}; git commit -m ''", status=1),
            partial(self.sh, f"put {name}; git add -A; git commit -qm All; git switch -q {branch}"),
            partial(self.sh, f"git switch -qc {name}"),
            partial(self.sh, f"git switch -q {branch}", DIRTY),
            partial(self.sh, f"git merge -q --no-edit {branch}", CONFLICT, "merge"),
            partial(self.sh, f"git rebase -q {branch}", CONFLICT, "rebase"),
            partial(self.sh, "git reset -q --hard"),
            partial(self.sh, "git stash -qu"),
            PrivateFolder(self.repo).delete_caches,
        ]
        if self.repo.commits() > 1:
            steps += [
                partial(self.sh, "git revert --no-edit HEAD", f"{CONFLICT}|is a merge", "revert"),
                partial(self.sh, "git reset -q HEAD~"),
            ]
        if files := sorted(self.repo.root.glob(".reflect/lessons/*.md")):
            file = pick(files)
            id_ = file.stem.rpartition("-")[2]
            steps += [
                partial(self.repo.add, f"Topic {name}", "--supersedes", id_),
                partial(self.repo.reflect, "retire", id_),
                partial(self.repo.reflect, "restore", id_),
                partial(self.sh, f"sed -i 's/Topic n/Topic e/' {file}"),
                file.unlink,
            ]
        pick(steps)()

    def sh(self, script, may_refuse=None, abort=None):
        """Run lines that must succeed, unless git gives a reason that `may_refuse` matches."""
        done = self.repo.sh(script, status=None if may_refuse else 0)
        if done.returncode:
            assert re.search(may_refuse, done.text), done.text
            if "CONFLICT" in done.text:
                self.repo.git(abort, "--abort")

    def scan(self):
        """The served titles, by reading every file, once a copy has committed what waits."""
        copy = self.repo.copy()
        copy.git("add", "-A")  # or the commit would settle what is still served until then
        copy.reflect("commit", env={"REFLECTGIT_DISABLE": "1"})
        roots = self.repo.root, copy.root  # the copy takes back what an aborted commit left
        files = [(file, True) for root in roots for file in root.glob(".reflect/lessons/*.md")]
        files += [(file, False) for file in self.repo.draft_files()]
        lessons, replaced = {}, set()
        for file, shared in files:
            text, id_ = file.read_text(), file.stem
            with suppress(TypeError):
                id_ = re.search(r'id: "(\w+)"', text)[1]
            if id_ not in lessons:
                lessons[id_] = "status: retired" not in text and re.search(r"Topic \w+", text)[0]
                replaced |= set(re.findall(r'supersedes: \["?(\w+)', text) if shared else ())
        return {title for id_, title in lessons.items() if title and id_ not in replaced}


@pytest.mark.parametrize(
    ("seed", "steps"), [(0, 15), *(pytest.param(n, 60, marks=pytest.mark.slow) for n in range(4))]
)
def test_recall_equals_a_plain_scan_after_any_operations(repo, seed, steps):
    team = Team(repo, seed)
    for _ in range(steps):
        team.step()
        assert set(repo.recall("topic", "-n", "999")) == team.scan()
