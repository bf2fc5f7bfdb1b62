import os

import pytest

from tests.sandbox import TOKEN

TOPICS = {
    "json": "Use atomic_write_json for state",
    "log": "RedactingFilter hides values",
    "cpp": "C++ modules need a new compiler",
    "c": "Plain C builds anywhere",
    "path": "See src/billing/webhooks.py first",
    "dec": "DEC-0054 froze the API",
    "other": "DEC-0055 thawed nothing",
    "cafe": "The café menu is static",
    "zh": "清理缓存之后重启服务",
    "ko": "캐시를 먼저 지웁니다",
    "hook": "Stripe delivers a webhook more than once",
}


@pytest.fixture
def topics(repo):
    for name, title in TOPICS.items():
        repo.write(f".reflect/lessons/l-{name}.md", f"# {title}\n")
    return repo


def test_each_kind_of_query_finds_its_lesson(topics):
    queries = {
        "atomic_write_json": "json",
        "write json": "json",
        "AtomicWriteJson": "json",
        "RedactingFilter": "log",
        "redacting filter": "log",
        "c++": "cpp",
        "src/billing/webhooks.py": "path",
        "DEC-0054": "dec",
        "cafe": "cafe",
        "缓存": "zh",
        "캐시": "ko",
        "l-other": "other",
        'why does (Stripe AND NOT "x) keep delivering* twice? title:[': "hook",
    }
    assert {q: topics.recall(q)[0] for q in queries} == {q: TOPICS[n] for q, n in queries.items()}


@pytest.mark.parametrize("query", ["zebra", "what is the", "", "?!"])
def test_no_hits_is_a_success_with_the_same_keys(topics, query):
    assert topics.json("recall", query).keys() == topics.json("recall", "stripe").keys()
    assert topics.recall(query) == []


def test_only_this_branch_is_served_with_no_hook_run(repo):
    repo.git("config", "core.hooksPath", os.devnull)
    repo.git("switch", "-qc", "topic")
    repo.add("Retry twice")
    repo.reflect("commit")
    assert repo.recall("retry") == ["Retry twice"]
    repo.sh("git switch -q main")
    assert repo.recall("retry") == []
    assert repo.recall("retry", "--branch", "topic") == ["Retry twice"]
    repo.sh("git merge -q topic")
    assert repo.recall("retry") == ["Retry twice"]
    assert "unknown revision" in repo.reflect("recall", "x", "--branch=--all", status=1).stderr


def test_a_hand_edit_is_seen_even_with_the_same_size_and_time(repo):
    file = repo.write(".reflect/lessons/a.md", "# Use redis\n")
    assert repo.recall("redis") == repo.recall("redis") == ["Use redis"]
    before = file.stat()
    file.write_text("# Use kafka\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (repo.recall("redis"), repo.recall("kafka")) == ([], ["Use kafka"])


def test_a_pull_with_an_old_index_loses_nobodys_lesson(repo):
    repo.sh("git clone -q --bare . ../hub; git clone -q ../hub ../a; git clone -q ../hub ../b")
    a, b = repo.at("../a"), repo.at("../b")
    assert b.recall("cache") == []
    for clone, title in ((a, "Cache one"), (b, "Cache two")):
        clone.reflect("init")
        clone.add(title)
    a.sh("save a.py; git push -q")
    b.sh("save b.py; git pull -qr; git push -q")
    a.git("pull", "-q")
    assert sorted(a.recall("cache")) == sorted(b.recall("cache")) == ["Cache one", "Cache two"]


def test_files_staged_files_and_filters(repo, unhooked):
    repo.sh("save src/pay/a.py; save db/x.sql")
    repo.add("File", "--file", "src/pay/a.py", "--type", "decision")
    repo.add("Folder", "--file", "src/", "--tag", "t")
    repo.add("Glob", "--file", "*.sql")
    assert repo.recall("--file", "src/pay/a.py") == ["File", "Folder"]
    assert repo.at("src").recall("--file", "pay") == ["File", "Folder"]
    assert repo.recall("--staged") == []
    repo.sh("stage db/y.sql")
    assert repo.recall("--staged") == ["Glob"]
    assert repo.recall("--tag", "T") == ["Folder"]
    assert repo.recall("--type", "decision") == ["File"]
    assert repo.recall("file", "--tag", "nope") == []


def test_output_is_bounded_and_counts_what_it_omits(repo):
    for number in range(12):
        repo.write(f".reflect/lessons/{number}.md", f"# Note {number}\n{'filler ' * 900} needle")
    shown = repo.reflect("recall", "needle").stdout
    assert len(shown) < 2500
    assert shown.count("needle") == 5
    assert "7 more" in shown
    assert len(repo.recall("needle", "-n", "9")) == 9


def test_colour_only_in_a_terminal_that_wants_it(repo):
    repo.write(".reflect/lessons/a.md", "---\ntitle: Webhooks repeat\ncreated: 2001-01-01\n---\n")
    assert "\x1b[1;35mWebhooks\x1b[0m" in repo.in_terminal("recall", "webhook")
    assert "\x1b" not in repo.in_terminal("recall", "webhook", env={"NO_COLOR": "1"})
    piped = repo.reflect("recall", "webhook").stdout
    assert "\x1b" not in piped
    assert "single-incident" in piped
    assert "years old" in piped


def test_a_broken_lesson_is_named_and_recall_goes_on(topics):
    topics.write(".reflect/lessons/bad.md", "---\ntags: [stripe\n---\n")
    for _ in ("parsed", "cached"):
        found = topics.reflect("recall", "stripe")
        assert TOPICS["hook"] in found.stdout
        assert ".reflect/lessons/bad.md:3" in found.stderr


def test_a_credential_typed_by_hand_reaches_neither_output_nor_index(repo):
    file = repo.write(".reflect/lessons/a.md", f"# Deploy\nUse {TOKEN}\n")
    assert repo.json("recall", "deploy")["hits"][0]["body"] == "Use [redacted]"
    assert repo.files_holding(TOKEN) == [file]
    assert repo.files_holding(TOKEN.lower()[4:]) == []


def test_reading_never_dirties_the_tree(repo):
    repo.add("Tidy")
    repo.sh("save a.py")
    for _ in range(20):
        assert repo.recall("tidy") == ["Tidy"]
        repo.reflect("capture")
    assert repo.status() == []
    assert repo.queued() == []


def test_a_sparse_checkout_reads_lessons_from_the_index(repo):
    repo.add("Sparse", "--file", "base.txt")
    repo.sh("save app/a.py; git sparse-checkout set app")
    assert not (repo / ".reflect").exists()
    assert repo.recall("sparse") == ["Sparse"]


def test_a_query_has_a_limit(topics):
    assert "limit of 65,536" in topics.reflect("recall", "x " * 40_000, status=1).stderr
