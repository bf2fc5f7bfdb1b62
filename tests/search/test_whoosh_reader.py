"""Our reader of Whoosh's files, held to Whoosh's own."""

import random
from collections import Counter

import pytest

from reflectgit.search import whoosh_writer
from reflectgit.search.whoosh_reader import SegmentReader


def varied(size):
    chance = random.Random(size)
    words = [f"w{number}" for number in range(size)] + ["naïve", "日本", "c++", "@a b"]
    return [
        Counter(chance.choices(words, k=3) + ["once", "twice", "twice"] + ["many"] * (1 + n % 5))
        for n in range(size)
    ]


@pytest.mark.parametrize(
    "documents",
    # The last has postings of more than one block, and offsets too large for two bytes.
    [[Counter()], [Counter(), Counter(["only"])], varied(30), varied(8_200)],
    ids=["no terms", "one term", "small", "large"],
)
def test_it_reads_what_whoosh_reads(tmp_path, documents):
    whoosh_writer.build(str(tmp_path / "segment"), documents)
    theirs = whoosh_writer.FileStorage(str(tmp_path / "segment")).open_index().reader()
    ours = SegmentReader(str(*tmp_path.glob("segment/*.seg")))

    assert list(ours.terms_from("")) == sorted(set().union(*documents))
    for term in ours.terms_from(""):
        matcher, expected = theirs.postings(whoosh_writer.FIELD, term), []
        while matcher.is_active():
            expected.append((matcher.id(), matcher.weight()))
            matcher.next()
        found = [pair for block in ours.postings(term) for pair in zip(*block, strict=True)]
        assert found == expected
    for prefix in ("w1", "日", "o", "zz"):
        assert list(ours.terms_from(prefix)) == [
            term for term in ours.terms_from("") if term.startswith(prefix)
        ]
    assert [list(ours.postings(term)) for term in ("", "onc", "\U0010ffff")] == [[], [], []]
    ours.close()
    theirs.close()


def test_a_recall_imports_no_more_of_whoosh_than_its_stemmer(repo):
    repo.add("Caches expire")
    assert repo.recall("cache") == ["Caches expire"]
    imports = repo.spawn("recall", "cache", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "whoosh.lang.porter" in imports
    assert "whoosh.compat" not in imports
