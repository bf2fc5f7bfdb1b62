from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from reflectgit.search import similarity


@given(st.lists(st.frozensets(st.sampled_from("abcdefghijklmn")), max_size=12), st.data())
def test_the_shortcut_finds_every_near_pair(sets, data):
    sets += [terms | {"y"} for terms in sets] + [terms - {"a", "b"} for terms in sets]
    subjects = data.draw(st.sets(st.sampled_from(range(len(sets))))) if sets else set()
    pairs = similarity.near_pairs(
        [similarity.Statement(terms, terms, False) for terms in sets], subjects
    )
    assert list(pairs) == [
        (a, b)
        for a, b in combinations(range(len(sets)), 2)
        if {a, b} & subjects and 10 * len(sets[a] & sets[b]) >= 7 * len(sets[a] | sets[b]) > 0
    ]
