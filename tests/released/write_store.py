"""Have a release write every kind of private state that it knows, and save that as a fixture.

Usage: python -m tests.released.write_store RELEASE BIN

RELEASE names the new folder, and BIN is the folder of that release's `git-reflect`.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from tests.agent.talk import Agent, transcript
from tests.exchange.review_samples import github
from tests.exchange.test_forges import StandIn
from tests.released import stores
from tests.sandbox import Sandbox, make_env, make_path

FIRST_RELEASE = "f13d1cd"  # it has no rules for agents, no rescue and no import of reviews
ABORT = "git commit -m '' && exit 1 || true"


class Released(Sandbox):
    def reflect(self, *args, **options):
        return self.spawn(*args, **options)


def begin(shop):
    shop.sh("git init -q")
    shop.write(".claude/settings.json", stores.OWN_SETTINGS)
    shop.reflect("init", "--agent", "claude")
    shop.configure('[risk]\ngate = "block"', commit=False)
    shop.sh("rm -rf .claude/skills; put pay.rb; put src/app.rb; put docs/guide.txt")
    shop.add(stores.STRIPE, "--file", "pay.rb")
    shop.add("Log with the logger", "--forbid", "puts")
    shop.sh("git add -A; git commit -qnm Begin; git reflect commit")


def count_and_decide(shop):
    shop.sh("for n in 1 2 3 4 5 6; do save pay.rb $n; done")
    shop.sh(f"stage log.rb 'puts 1'; {ABORT}; git rm -qf log.rb; save log.rb 'log 1'")
    shop.recall("stripe")
    Agent(shop, session="told").say(stores.QUESTION)

    shop.reflect("import", shop.write("../rejected.md", stores.REJECTED))
    shop.reflect("drafts", "reject", "--all")
    shop.add("Drafted advice on refunds", "--draft")

    shop.sh("put spent.txt")
    shop.stop("reporter", stores.REPORT)
    shop.sh("git reflect commit; rm spent.txt")

    shop.sh("git init -q ../platform")
    shop.at("../platform").sh("save .reflect/lessons/keys.md '# Cache keys expire'")
    shop.reflect("source", "add", "../platform")
    editor = shop.script("../editor", 'printf -- "---\\ntype: [\\n---\\nHalf a thought\\n" > "$1"')
    shop.reflect("add", status=1, env={"GIT_EDITOR": str(editor)})

    shop.sh("put unread.txt")
    for _ in range(2):
        shop.stop("careless", "{broken")
    shop.sh("save unread.txt")


def converse(shop):
    """Leave a conversation that was read half way, and whose first draft is gone."""
    steps = [("user", "Never log card numbers"), ("agent", "Understood")]
    agent, before = Agent(shop, session="talk"), shop.draft_files()
    agent.send("end", transcript_path=str(transcript(shop, "claude", steps)))
    shop.reflect("drain")
    (draft,) = set(shop.draft_files()) - set(before)
    draft.unlink()
    steps += [("user", "Never mock the database"), ("agent", "Understood")]
    agent.send("end", transcript_path=str(transcript(shop, "claude", steps)))


def use_rules(shop):
    shop.add("Use pnpm", "--forbid-command", "npm")
    shop.add("Avoid wget", "--forbid-command", "wget", "--enforce", "warn")
    shop.add("Test first", "--require-command", "make test", "--file", "src/")
    paused = shop.add("No yarn", "--forbid-command", "yarn")
    shop.reflect("commit")
    shop.reflect("guard", "--pause", paused)
    for command in ("npm ci", "npm install", "wget x", "wget x"):
        Agent(shop, session="warned").tries(command)
    Agent(shop, session="corrected").say("Use pnpm, not npm")
    shop.add("Lint the docs", "--draft", "--require-command", "make lint", "--file", "docs/")
    shop.write_draft("stranger.md", "---\ntitle: A stranger's\nrequire_command: make gift\n---\n")


def read_reviews(shop):
    forge = StandIn(shop, "gh", stores.FORGE)
    forge.answers((200, "", [github(1, "Use `logger` instead of `print`")]))
    forge.run()
    shop.git("remote", "remove", "origin")


def abandon_a_branch(shop):
    shop.sh("git switch -qc gone; save gone.txt x 'Gone\n\nConfidence: 0.1'")
    shop.sh("git switch -q main; git branch -qD gone; git reflect recall stripe")


def fill_outbox(tree, name):
    """Queue an item of each kind, and abort a commit that was acknowledged."""
    tree.sh(f"save {name}.txt x 'Work\n\nLesson: Line of {name}\nConfidence: 0.4'")
    tree.add(f"Note of {name}")
    tree.reflect("predict", f"Claim of {name}", "--confidence", "0.7")
    tree.sh(f"stage auth/{name}.rb")
    tree.reflect("assess", "--confidence", "0.3")
    tree.sh(f"git reflect risk --ack; {ABORT}")
    tree.add(f"Afterthought of {name}")


def work_and_lose_lessons(shop):
    for session in ("owing", "tested"):
        Agent(shop, session=session).did(path="src/app.rb", text="changed\n")
    Agent(shop, session="tested").did("make test")
    walrus, otter = (shop.json("add", title)["path"] for title in ("Walrus sleeps", "Otter swims"))
    (shop / walrus).unlink()
    shop.reflect("status", "--short")  # rescues it, and keeps the notice for later
    (shop / otter).unlink()


def write(shop, is_first):
    begin(shop)
    count_and_decide(shop)
    converse(shop)
    if not is_first:
        use_rules(shop)
        read_reviews(shop)
        abandon_a_branch(shop)
    shop.sh("git reflect commit; git worktree add -q ../tree; git switch -qc side")
    fill_outbox(shop, "side")
    shop.sh("git rm -q --cached auth/side.rb; git reset -q --hard; git switch -q main")
    fill_outbox(shop.at("../tree"), "tree")
    fill_outbox(shop, "main")
    if not is_first:
        work_and_lose_lessons(shop)


def save(shop, python, folder):
    """Save what `stores.rebuild` needs."""
    top, now = shop.root.parent, time.time()
    for name in stores.WORKTREES:
        shop.at(f"../{name}").sh(
            f"git update-ref refs/staged/{name} $(git commit-tree -m Staged $(git write-tree));"
            "export GIT_INDEX_FILE=../index; git add -A;"
            f"git update-ref refs/files/{name} $(git commit-tree -m Files $(git write-tree))"
        )
    folder.mkdir()
    (folder / "history").write_text(shop.run("git", "fast-export", "--all").stdout)
    shutil.copy(top / stores.TRANSCRIPT, folder)
    facts = {"time": int(now), "head": shop.git("rev-parse", "HEAD")}
    (folder / "facts.json").write_text(f"{json.dumps(facts)}\n")
    for pattern in ("hooks/*-commit", "reflect/**/*", "worktrees/*/reflect/**/*"):
        for file in filter(Path.is_file, (shop / ".git").glob(pattern)):
            path = file.relative_to(shop / ".git")
            if {"index", "git"}.isdisjoint(path.parts):  # caches, and a source's clone
                name = str(path).replace(stores.bookmark_name(top), "@BOOKMARK@")
                data = file.read_bytes().replace(os.fsencode(top), b"@TOP@")
                saved = Sandbox(folder / "git-folder", {})
                shutil.copymode(file, saved.write(name, data.replace(python, b"@PYTHON@")))


def main(release, scripts):
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary).resolve()
        tools = make_path(top / "bin").split(os.pathsep)[1]
        env = make_env(top / "home", os.pathsep.join([scripts, tools])) | stores.DATES
        (top / "shop").mkdir()
        write(shop := Released(top / "shop", env), release == FIRST_RELEASE)
        python = Path(scripts, "git-reflect").read_bytes().splitlines()[0].removeprefix(b"#!")
        save(shop, python, stores.FOLDER / release)


if __name__ == "__main__":
    main(*sys.argv[1:])
