"""`--allow-credential`, from the refusal to the review."""

from reflectgit.safety.policy import OVERRULED
from tests.sandbox import TOKEN

OTHER_TOKEN = TOKEN[:-1] + "x"


def test_an_overruled_lesson_is_committed_whole_and_its_reviewer_is_warned(repo):
    adding = ("add", "The revoked fixture", "-m", f"It is {TOKEN}.")
    assert "--allow-credential" in repo.refusal(*adding)
    assert OVERRULED in repo.reflect(*adding, "--allow-credential").stderr
    repo.sh("save a")
    assert repo.status() == []
    assert TOKEN in repo.reflect("recall", "fixture").stdout
    assert OVERRULED in " ".join(repo.reflect("review", "HEAD~..HEAD").stdout.split())
    repo.reflect("check")


def test_it_covers_no_later_value_and_no_other_lesson(repo):
    id_ = repo.json("add", f"Fixture {TOKEN}", "-m", "Revoked", "--allow-credential")["id"]
    repo.reflect("edit", id_, "--tag", "tests")
    assert "a GitHub token" in repo.refusal("edit", id_, "-m", OTHER_TOKEN)
    assert "a GitHub token" in repo.refusal("add", "Another", "-m", TOKEN)


def test_a_file_written_by_hand_can_be_overruled(repo):
    repo.write(".reflect/lessons/fixture.md", f"---\nid: fixture\n---\n# Fixture\n\n{TOKEN}\n")
    assert "--allow-credential" in repo.reflect("check", status=1).text
    assert "Edited" in repo.reflect("edit", "fixture", "--allow-credential").stdout
    assert OVERRULED in repo.reflect("check").text


def test_an_imported_lesson_cannot_overrule(repo):
    path = repo.json("add", "Fixture", "-m", TOKEN, "--allow-credential")["path"]
    (repo / path).rename(repo / "../foreign.md")
    repo.reflect("import", "../foreign.md")
    (text,) = (file.read_text() for file in repo.draft_files())
    assert "[redacted]" in text
    assert TOKEN not in text
    assert "harmless_values" not in text
