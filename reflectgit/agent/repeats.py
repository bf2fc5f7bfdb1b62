"""Count the requests that keep being typed, and the commands that keep failing for one reason."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import sqrt
from typing import NamedTuple

from reflectgit.base.text import words
from reflectgit.clients.conversations import Conversation
from reflectgit.clients.failures import Failure, is_misuse
from reflectgit.search import terms

_LEAST_REQUESTS = 3  # conversations
_LEAST_FAILURES = 2
_EXAMPLES = 3
_TYPED_CHARS = 300  # a longer prompt is mostly a task, a plan or pasted output
_NEAR = 3  # terms
_SAME_PROMPTS = 0.5

# Words that steer a conversation, and say nothing of how the work is to be done. Stemmed.
_STEERING = words("""
    actual address again agre all anoth anyth ask back befor better branch chang check code comment
    commit continu current do done end explain file first fix get give go good got great hmm idea
    implement investig issu keep know last latest like look main make maybe mean merg more much need
    new next now ok okai on onli option other out plan pleas proce pull push question quick realli
    rebas review right same see seem show someth sound start step still sure take tell thank thing
    think time try up us wai wait want well work ye yeah yep
""")


class Request(NamedTuple):
    text: str  # the prompt that is most like the others
    sessions: frozenset[str]
    examples: list[str]

    @property
    def conversations(self) -> int:
        return len(self.sessions)


class RepeatedFailure(NamedTuple):
    command: str
    error: str
    fix: str
    sessions: frozenset[str]

    @property
    def conversations(self) -> int:
        return len(self.sessions)


class _Typed(NamedTuple):
    session: str
    text: str
    terms: list[str]


def requests(conversations: Sequence[Conversation], most: int = 10) -> list[Request]:
    """List what was asked for in several conversations, the most useful first.

    Prompts are grouped by two words that stand near each other more often than chance would have it.
    """
    typed = _typed(conversations)
    by_term = Counter(term for each in typed for term in set(each.terms))
    by_pair: dict[tuple[str, str], list[int]] = defaultdict(list)
    for number, each in enumerate(typed):
        for pair in _pairs(each.terms):
            by_pair[pair].append(number)

    def worth(pair: tuple[str, str]) -> float:
        numbers = by_pair[pair]
        held = len({typed[number].session for number in numbers})
        share = len(numbers) / min(by_term[term] for term in pair)
        return held * sqrt(share) if held >= _LEAST_REQUESTS else 0

    found: list[Request] = []
    taken: set[int] = set()
    for pair in sorted(filter(worth, by_pair), key=worth, reverse=True):
        numbers = by_pair[pair]
        if len(found) < most and len(taken.intersection(numbers)) < _SAME_PROMPTS * len(numbers):
            taken.update(numbers)
            found.append(_request([typed[number] for number in numbers]))
    return found


def _typed(conversations: Iterable[Conversation]) -> list[_Typed]:
    """List the short prompts. One that a resumed conversation copied counts once."""
    sessions = {prompt: each.session for each in conversations for prompt in each.prompts}
    short = ((session, text) for (_, text), session in sessions.items() if len(text) < _TYPED_CHARS)
    return [_Typed(session, text, _terms(text)) for session, text in short]


def _terms(prompt: str) -> list[str]:
    said = re.sub(r"\S+[/@]\S+|\S*\d\S*|(?<!\S)/\S+", " ", prompt)
    return [term for term in terms.of_text(said) if term not in _STEERING and len(term) > 1]


def _pairs(said: list[str]) -> list[tuple[str, str]]:
    near = (combinations(sorted(set(said[at : at + _NEAR])), 2) for at in range(len(said)))
    return list(dict.fromkeys(pair for pairs in near for pair in pairs))


def _request(group: list[_Typed]) -> Request:
    shared = Counter(term for each in group for term in set(each.terms))

    def likeness(each: _Typed) -> float:
        return sum(shared[term] for term in set(each.terms)) / sqrt(len(set(each.terms)))

    texts = list(dict.fromkeys(each.text for each in sorted(group, key=likeness, reverse=True)))
    return Request(texts[0], frozenset(each.session for each in group), texts[:_EXAMPLES])


def failures(conversations: Sequence[Conversation], most: int = 10) -> list[RepeatedFailure]:
    """List the commands that failed for one reason in several conversations, the worst first."""
    by_reason: dict[str, dict[Failure, str]] = defaultdict(dict)
    for each in conversations:
        for failure in each.failures:
            by_reason[_reason(failure)][failure] = each.session
    return sorted(_repeated(by_reason.values()), key=lambda each: -each.conversations)[:most]


def _reason(failure: Failure) -> str:
    """Take out of an error what differs from one time to the next. An absolute path does not."""
    varying = r"""'[^']*'|"[^"]*"|(?<!\S)[^\s/]+/\S*|\w*\d\w*"""
    return re.sub(varying, "", failure.error)[:80]


def _repeated(groups: Iterable[dict[Failure, str]]) -> Iterator[RepeatedFailure]:
    """Keep the failures that the error or the later fixes show to be the command's own fault."""
    for group in groups:
        mended = {session for failure, session in group.items() if failure.fix}
        best = min(group, key=lambda each: (not each.fix, "|" in each.command, len(each.command)))
        sessions = frozenset(group.values())
        is_mended = len(mended) >= max(_LEAST_FAILURES, len(sessions) / 2)
        if len(sessions) >= _LEAST_FAILURES and (is_mended or is_misuse(best.error)):
            yield RepeatedFailure(best.command, best.error, best.fix, sessions)
