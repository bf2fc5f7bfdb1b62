"""A seeded walk over two clones and a remote, checked with plain git after every step.

The promises: no lesson is lost or doubled, every listed lesson has its rule in force, no credential
is committed, and the outbox ends empty.
"""

import random
import re
import sys

import pytest

from tests.sandbox import TOKEN

TITLE = r"Topic n\d+"
# Git's own reasons for refusing a step, which depend on more than the walk keeps track of.
DIRTY = r"would be overwritten|unstaged changes|uncommitted changes|commit your changes or stash"
CONFLICT = rf"{DIRTY}|CONFLICT|would lose untracked"


class Clone:
    """One person's clone. `ended` is the team's: the titles that anyone removed on purpose."""

    def __init__(self, repo, chance, ended):
        self.repo, self.chance, self.ended = repo, chance, ended
        self.written, self.drafts, self.removed = set(), set(), set()
        self.name = self.title = ""

    def take(self, step, number):
        self.name, self.title = f"n{number}", f"Topic n{number}"
        step(self)
        self.check(may_draft_any=step in (Clone.draft, Clone.revert))

    def check(self, may_draft_any=False):
        hits = self.repo.json("recall", "topic", "-n", "999")["hits"]
        recalled = [hit["title"] for hit in hits]
        drafts = {hit["title"] for hit in hits if hit["origin"] == "draft"}
        held = self.held_by_git()
        assert len(recalled) == len(set(recalled)), "doubled"
        assert not self.on_no_branch(self.written - self.ended - {*recalled, *held}), "lost"
        assert not (drafts - self.drafts) & self.removed, "came back"
        # A draft that the lesson hid on another branch is not a new one.
        if (new := drafts - self.drafts) and not may_draft_any:
            assert not new & self.held_by_git("--no-merged=HEAD"), "drafted, though git has it"
        self.drafts = self.titles(self.repo.draft_files())
        listed = self.repo.json("list")["lessons"]
        with_rules = {lesson["title"] for lesson in listed if lesson["type"] == "guardrail"}
        assert with_rules <= {rule["title"] for rule in self.repo.json("guard")["rules"]}, "no rule"

    def held_by_git(self, only=""):
        script = f"""
            stashed=$(for entry in $(git stash list --format=%H); do git rev-parse $entry^@; done)
            tips="HEAD $(git for-each-ref --format='%(objectname)' {only} refs/heads refs/remotes)"
            git grep -ohE 'Topic n[0-9]+' $tips $stashed -- .reflect/lessons || true
        """
        return set(self.repo.sh(script).stdout.splitlines())

    def on_no_branch(self, titles):
        """Those of the titles that wait in the outbox of no branch, as a copy of the clone shows."""
        if not titles:
            return titles
        copy = self.repo.copy()
        for branch in copy.git("branch", "--format=%(refname:short)").split():
            copy.git("switch", "-qf", branch)
            titles = titles - {lesson["title"] for lesson in copy.json("list")["lessons"]}
        return titles

    def titles(self, files):
        return {title for file in files for title in re.findall(TITLE, file.read_text())}

    def committed(self):
        found = self.repo.git("grep", "-oE", "Topic n[0-9]+", "HEAD", "--", ".reflect", status=None)
        return {line.split(":")[2]: line.split(":")[1] for line in found.splitlines()}

    def sh(self, script, may_refuse=None, undo="true"):
        """Run lines that must succeed, unless git gives a reason that `may_refuse` matches."""
        done = self.repo.sh(script, status=None if may_refuse else 0)
        if done.returncode:
            assert re.search(may_refuse, done.text), done.text
            if "CONFLICT" in done.text:
                self.repo.sh(undo)
        return done.returncode == 0

    def other_branch(self):
        listed = self.repo.git("branch", "--format=%(HEAD)%(refname:short)").splitlines()
        others = [name.strip() for name in listed if not name.startswith("*")]
        return self.chance.choice(others) if others else None

    def is_past_the_start(self):
        return self.repo.commits() > 1

    def add(self):
        self.repo.add(self.title, "--type", "guardrail", "--forbid-command", f"tool-{self.name}")
        self.written.add(self.title)
        assert self.title in self.repo.recall("topic", "-n", "999")

    def draft(self):
        self.repo.add(self.title, "--draft")
        self.written.add(self.title)

    def approve(self):
        self.repo.reflect("drafts", "approve", "--all")
        assert self.repo.json("drafts")["lessons"] == []

    def reject(self):
        for draft in self.repo.json("drafts")["lessons"][:1]:
            self.repo.reflect("drafts", "reject", draft["id"])
            self.end(draft["title"])

    def retire(self):
        for lesson in self.repo.json("list")["lessons"][:1]:
            self.repo.reflect("retire", lesson["id"])
            self.ended.add(lesson["title"])

    def delete(self):
        for title, path in list(self.committed().items())[:1]:
            self.sh(f"git rm -qf {path}; git commit -qm 'Delete {self.name}'")
            self.end(title)

    def end(self, title):
        self.ended.add(title)
        self.removed.add(title)

    def commit(self):
        waiting = {item["path"] for item in self.repo.json("status")["outbox"]} - {None}
        self.sh(f"save {self.name}")
        assert {path for path in waiting if "/lessons/" in path} <= {*self.repo.tracked("lessons")}
        assert [self.name] in [[p for p in paths if p == self.name] for paths in self.repo.named()]

    def lesson_line(self):
        hooks = self.chance.choice(("", "--no-verify"))
        self.sh(f"stage {self.name}; git commit -q {hooks} -m 'Lesson: {self.title}'")
        self.written.add(self.title)
        assert self.title in self.repo.recall("topic", "-n", "999")

    def leak(self):
        assert "credential" in self.repo.refusal("add", "Deploy", "-m", f"Use {TOKEN}")
        self.sh(f"save {self.name} x 'Lesson: Rotate {TOKEN}\nNot-In-Diff: {TOKEN}'")

    def assess(self):
        self.sh(f"stage {self.name}")
        self.repo.reflect("assess", "--confidence", "0.5")

    def commit_store(self):
        self.repo.reflect("commit")
        assert [line for line in self.repo.status() if ".reflect/" in line] == []

    def abort(self):
        refused = self.repo.sh(f"stage {self.name}; git commit -m ''", status=1)
        assert "empty commit message" in refused.stderr

    def abort_and_discard(self):
        self.add()
        self.abort()
        self.sh("git reset -q --hard")

    def amend(self):
        if self.is_past_the_start():
            self.sh(f"stage {self.name}; git commit -q --amend --no-edit")
            assert sum(self.name in paths for paths in self.repo.named("HEAD^{}")) <= 1

    def branch(self):
        self.sh(f"git switch -qc {self.name}")

    def rename(self):
        self.sh(f"git branch -m {self.name}")

    def switch(self):
        if branch := self.other_branch():
            self.sh(f"git switch -q {branch}", DIRTY)

    def delete_branch(self):
        if branch := self.other_branch():
            self.sh(f"git branch -qD {branch}")

    def rebase(self):
        self.sh(
            f"git rebase -q {self.other_branch() or 'origin/main'}", CONFLICT, "git rebase --abort"
        )

    def squash(self):
        if branch := self.other_branch():
            merged = self.sh(f"git merge -q --squash {branch}", CONFLICT, "git reset -q --merge")
            if merged:
                hooks = self.chance.choice(("", "REFLECTGIT_DISABLE=1"))
                self.sh(
                    f"stage {self.name}; {hooks} git commit -qm Squash; git branch -qD {branch}"
                )

    def revert(self):
        if self.is_past_the_start():
            refusals = f"{CONFLICT}|is a merge|nothing (added )?to commit|no changes added"
            self.sh("git revert --no-edit HEAD", refusals, "git revert --abort")

    def reset(self):
        mode = self.chance.choice(("--hard", "--hard", "--mixed", "--soft"))
        self.sh(f"git reset -q {mode} {'HEAD~' if self.is_past_the_start() else 'HEAD'}")

    def stash(self):
        self.sh("git stash -qu")

    def unstash(self):
        if self.repo.git("stash", "list"):
            command = self.chance.choice(("pop", "drop"))
            self.sh(f"git stash {command}", f"{CONFLICT}|already exists", "git reset -q --hard")

    def clean(self):
        self.sh(f"git clean -q {self.chance.choice(('-f', '-fd', '-xfd'))}")

    def pull(self):
        how = self.chance.choice(("--rebase", "--no-rebase"))
        undo = "git rebase --abort" if how == "--rebase" else "git merge --abort"
        return self.sh(f"git pull -q --no-edit {how} origin main", CONFLICT, undo)

    def push(self):
        if self.pull():
            self.sh("git push -q origin HEAD:main")

    def finish(self):
        """Commit all that waits, on every branch."""
        for branch in self.repo.git("branch", "--format=%(refname:short)").split():
            self.sh(f"git reset -q --hard; git clean -fdq; git stash clear; git switch -q {branch}")
            self.check()
            self.approve()
            self.sh(f"save last-{branch}")
            self.commit_store()
        self.check()
        assert self.written - self.ended <= self.held_by_git()
        assert self.repo.outbox_size() == 0
        assert TOKEN not in self.repo.git("log", "--all", "-p", "--format=", "--", ".reflect")
        assert self.repo.json("doctor")["ok"]


STEPS = [
    *(Clone.add, Clone.lesson_line, Clone.commit) * 3,
    *(Clone.reset, Clone.branch, Clone.switch, Clone.push) * 2,
    *(Clone.draft, Clone.approve, Clone.reject, Clone.retire, Clone.delete, Clone.leak),
    *(Clone.assess, Clone.commit_store, Clone.abort, Clone.amend, Clone.rename),
    *(Clone.delete_branch, Clone.rebase, Clone.squash, Clone.revert, Clone.stash),
    *(Clone.unstash, Clone.clean, Clone.pull, Clone.abort_and_discard),
]


@pytest.mark.parametrize(
    ("seed", "steps"), [(0, 6), *(pytest.param(n, 70, marks=pytest.mark.slow) for n in range(1, 9))]
)
def test_the_promises_hold_after_any_operations(repo, seed, steps):
    repo.env["GIT_EDITOR"] = "true"
    repo.sh(
        "git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q;"
        "git clone -q ../remote ../second"
    )
    repo.at("../second").reflect("init")
    chance, ended = random.Random(seed), set()
    clones = [Clone(sandbox, chance, ended) for sandbox in (repo, repo.at("../second"))]
    for number in range(steps):
        clone, step = chance.choices(clones, (3, 1))[0], chance.choice(STEPS)
        sys.stdout.write(f"{number} {clone.repo.root.name} {step.__name__}\n")  # shown if it fails
        clone.take(step, number)
    for clone in clones:
        clone.finish()
