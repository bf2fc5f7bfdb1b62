import pytest

from tests.sandbox import PrivateFolder


def origins(repo, *args):
    return [(hit["title"], hit["origin"]) for hit in repo.json("recall", *args)["hits"]]


def test_personal_lessons_follow_the_user_and_stay_out_of_commits(repo):
    id_ = repo.at("..").add("Tabs please", "--scope", "user")
    repo.sh("git init -q ../other; save a")
    assert (
        origins(repo, "tabs") == origins(repo.at("../other"), "tabs") == [("Tabs please", "user")]
    )
    assert (
        origins(repo, "tabs", "--scope", "repo") == origins(repo, "tabs", "--branch", "HEAD") == []
    )
    assert repo.tracked("lessons") == []
    assert repo.status() == []
    repo.reflect("retire", id_)
    repo.reflect("drafts", "approve", repo.add("Short answers", "--scope", "user", "--draft"))
    assert origins(repo.at(".."), "--scope", "user") == [("Short answers", "user")]
    assert repo.at("../home/.local/share/reflectgit").commits() == 3


@pytest.fixture
def platform(repo):
    repo.sh("git clone -q . ../platform")
    platform = repo.at("../platform")
    platform.add("Cache keys expire")
    platform.sh("git add -A; git commit -qm Lesson")
    return platform


def test_a_source_is_fetched_only_on_request_and_served_offline(repo, platform):
    repo.reflect("source", "add", f"file://{platform.root}")
    assert "shallow" in [file.name for file in PrivateFolder(repo).files()]
    repo.add("Cache keys expire")
    assert [origin for _, origin in origins(repo, "cache")] == ["repo", "platform"]
    platform.sh("git rm -qr .reflect/lessons")
    platform.add("Queue is new")
    platform.sh("git add -A; git commit -qm Replace")
    assert origins(repo, "queue") == []
    repo.reflect("source", "sync")
    assert origins(repo, "queue") == [("Queue is new", "platform")]
    assert len(origins(repo, "cache")) == 1

    platform.root.rename(platform.root.with_name("gone"))
    assert "could not fetch" in repo.reflect("source", "sync", status=1).stderr
    (hit,) = repo.json("recall", "queue")["hits"]
    assert "belongs to the source" in repo.reflect("retire", hit["id"], status=1).stderr
    repo.add("Ours instead", "--supersedes", hit["id"])
    assert origins(repo, "queue") == []
    assert repo.json("check")["ok"]
    assert repo.json("source", "remove", "platform") == {"sources": []}


def test_a_source_in_the_config_waits_for_consent(repo, platform):
    repo.configure(f'[sources]\nTeam-Lore = "{platform.root}"\nevil = "ext::sh -c touch% ~/ran"')
    assert "waits for your consent" in repo.reflect("source", "sync").stdout
    assert origins(repo, "cache") == []
    repo.reflect("source", "add", "Team-Lore")
    assert origins(repo, "cache") == [("Cache keys expire", "Team-Lore")]
    assert "not allowed" in repo.reflect("source", "add", "evil", status=1).stderr
