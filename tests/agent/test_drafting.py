from collections import Counter
from typing import NamedTuple

import pytest

from reflectgit.agent import corrections
from reflectgit.authoring.drafts import listed
from reflectgit.git.repo import Repo
from reflectgit.lesson.library import Library
from tests.agent.talk import Agent, transcript
from tests.sandbox import TOKEN


class Said(NamedTuple):
    new: list
    repeated: list


def say(repo, prompt):
    """Returns the new drafts, and the ids of the lessons that `impact` counts as corrected again."""
    before = repeats(repo)
    known = drafts(repo)
    Agent(repo).say(prompt)
    return Said([each for each in drafts(repo) if each not in known], list(repeats(repo) - before))


def drafts(repo):
    return [entry.lesson for entry in listed(Library.of_work_tree(Repo(str(repo.root))))]


def repeats(repo):
    return Counter({each["id"]: each["repeated"] for each in repo.json("impact")["lessons"]})


def test_a_draft_has_its_rule_and_its_replacement_and_a_scan_adds_no_other(repo):
    prompt = "No, stop using `git add -A`. Stage files by name."
    (lesson,), repeated = say(repo, prompt)
    assert (lesson.title, lesson.body) == ("Stop using `git add -A`", "Stage files by name.")
    assert (lesson.forbid_command, repeated) == (("git add -A|--all",), [])
    found = repo.json("scan", transcript(repo, "codex", [("user", prompt)]))
    assert found["findings"][0]["rules"] == [lesson.rules[0]._asdict()]
    assert found["drafts"] == []


def test_a_draft_from_a_prompt_is_the_users_own_so_it_may_ask_for_a_command(repo):
    agent = Agent(repo)
    agent.say("Always run `make test` before committing")
    agent.did(path="a.py", text="x = 1")
    assert "make test" in agent.tries("git commit -am done")


def test_the_same_rule_or_nearly_the_same_words_are_a_repeat(repo):
    (npm,), _ = say(repo, "Use pnpm, not npm")
    assert say(repo, "npm is banned here") == ([], [npm.id])
    assert say(repo, "Use npm, not pnpm").repeated == []
    (cards,), _ = say(repo, "Remember: never log card numbers")
    assert say(repo, "No, don't ever log the card number") == ([], [cards.id])


def test_a_draft_with_no_rule_gains_it(repo):
    repo.reflect("add", "--draft", "Never force push")
    (lesson,), _ = say(repo, "never force push")
    assert [draft["id"] for draft in repo.json("drafts")["lessons"]] == [lesson.id]
    assert lesson.forbid_command == ("git push --force|-f",)
    assert say(repo, "never force push").new == []


def test_an_approved_lesson_is_left_alone_and_its_rule_is_drafted(repo):
    repo.reflect("add", "Never force push")
    (lesson,), (approved,) = say(repo, "Never force push")
    assert lesson.id != approved
    assert approved in lesson.body
    assert lesson.forbid_command == ("git push --force|-f",)


def test_a_credential_reaches_no_rule(repo):
    new, _ = say(repo, f"Never run `deploy --token {TOKEN}`")
    assert [lesson.rules for lesson in new] == [[]]
    assert repo.files_holding(TOKEN) == []


@pytest.mark.parametrize("text", ["hmm, the prefix is redundant", "I feel it should be simpler"])
def test_a_mild_correction_is_flagged_but_not_drafted(repo, text):
    assert corrections.is_correction(text)
    assert say(repo, text).new == []


def test_typing_it_again_undoes_a_rejection_but_a_scan_does_not(repo):
    prompt = "No, use pnpm, not npm."
    (lesson,), _ = say(repo, prompt)
    repo.reflect("drafts", "reject", "--all")
    assert repo.json("scan", transcript(repo, "codex", [("user", prompt)]))["drafts"] == []
    assert say(repo, prompt).new == [lesson]
