import json
import os

import pytest

from reflectgit.clients import conversations
from reflectgit.git.repo import Repo
from tests.agent.talk import held, records_of
from tests.sandbox import TOKEN

STEPS = [
    ("user", f"Deploy it with {TOKEN}"),
    ("run", f"deploy --token {TOKEN} --fast", 2, "deploy: unknown flag: --fast"),
    ("run", f"deploy --token {TOKEN}", 0, "ok"),
]


@pytest.fixture
def past(in_process):
    return lambda *named, **options: conversations.past(
        Repo(str(in_process.root)), list(map(str, named)), **options
    )


@pytest.fixture
def offsets_read(monkeypatch):
    """Where each line ended that was read for its turns."""
    ends, records = [], conversations._records

    def spy(file, offset):
        for record, end in records(file, offset):
            ends.append(end) if offset else None
            yield record, end

    monkeypatch.setattr(conversations, "_records", spy)
    return ends


def test_what_was_counted_is_blanked_and_outlives_its_transcript(repo, past):
    file = held(repo, STEPS, day="2026-03-04")
    (before,) = past().conversations
    assert conversations.dates_of([before]) == ("2026-03-04", "2026-03-04")
    assert [prompt.text for prompt in before.prompts] == ["Deploy it with [redacted]"]
    assert [failure[1:] for failure in before.failures] == [
        (
            "deploy --token [redacted] --fast",
            "deploy: unknown flag: --fast",
            "deploy --token [redacted]",
        )
    ]
    os.remove(file)
    for _ in ("noticed", "known"):
        (after,) = past().conversations
        assert (after.prompts, after.failures) == (before.prompts, before.failures)
    assert past().on_disk == []
    assert repo.files_holding(TOKEN) == []


def test_a_second_run_reads_only_what_is_new(repo, past, offsets_read):
    file = held(repo, STEPS[:2])
    past()
    size = file.stat().st_size
    with file.open("a") as opened:
        opened.writelines(f"{json.dumps(each)}\n" for each in records_of("claude", STEPS[2:]))
    (conversation,) = past().conversations
    assert (len(conversation.prompts), bool(conversation.failures[0].fix)) == (1, True)
    assert len(offsets_read) == 2
    assert min(offsets_read) > size


def test_a_transcript_is_the_same_in_pieces_and_is_read_again_when_rewritten(
    repo, monkeypatch, past
):
    monkeypatch.setattr(conversations, "_PIECE_BYTES", 1)
    for steps in (STEPS, STEPS, [("user", "Other words"), *STEPS[1:]], STEPS[:1]):
        transcript = conversations.Transcript(str(held(repo, steps)))
        replayed = list(conversations.steps(Repo(str(repo.root)), transcript))
        assert [step.prompt[:5] or step.call.failed for step in replayed] == [
            text[:5] if kind == "user" else bool(rest[0]) for kind, text, *rest in steps
        ]


def test_a_damaged_or_foreign_transcript_is_named(repo, past):
    good, torn, foreign = (held(repo, STEPS, name) for name in ("good", "torn", "foreign"))
    torn.write_bytes(b"\xff\0{\n" + torn.read_bytes())
    foreign.write_text('{"level": "info"}\n')
    good.write_text(good.read_text() + '{"still": "being writ')
    for _ in ("read", "kept"):
        found = past()
        assert sorted(each.session for each in found.conversations) == ["good", "torn"]
        first, second = sorted(found.skipped)
        assert first.startswith(f"{foreign} is not a transcript")
        assert second == f"{torn} has 1 damaged line"


def test_a_worktree_counts_and_a_neighbour_does_not(repo, past):
    repo.git("worktree", "add", "-q", "../shop-fix")
    held(repo.at("../shop-fix"), STEPS, "fix")
    other = held(repo.at("../shop-other"), STEPS, "other")
    assert [each.session for each in past(other).conversations] == ["other"]
    assert [each.session for each in past().conversations] == ["fix"]


def test_a_moved_transcript_counts_once_and_a_hook_leaves_the_rest_for_later(repo, past):
    file = held(repo, STEPS)
    assert past(seconds=1e-9).conversations == []
    past()
    file.rename(file.with_name("archived.jsonl"))
    assert [len(each.prompts) for each in past().conversations] == [1]
