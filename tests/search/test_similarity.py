from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from reflectgit.search import similarity


@given(st.lists(st.frozensets(st.sampled_from("abcdefghijklmn")), max_size=12), st.data())
def test_the_shortcut_finds_every_near_pair(sets, data):
    sets += [each | {"y"} for each in sets] + [each - {"a", "b"} for each in sets]
    subjects = data.draw(st.sets(st.sampled_from(range(len(sets))))) if sets else set()
    found = similarity.near_pairs(
        [similarity.Statement(each, each, False) for each in sets], subjects
    )
    assert [(pair.one, pair.other) for pair in found] == [
        (a, b)
        for a, b in combinations(range(len(sets)), 2)
        if {a, b} & subjects and 10 * len(sets[a] & sets[b]) >= 7 * len(sets[a] | sets[b]) > 0
    ]
