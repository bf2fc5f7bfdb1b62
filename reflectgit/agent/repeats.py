"""Count the requests that keep being typed, and the commands that keep failing for one reason."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice
from math import sqrt
from typing import NamedTuple, TypeVar

from reflectgit.agent.corrections import SUCCESS
from reflectgit.base.text import split_sentences
from reflectgit.clients.conversations import Conversation, Prompt
from reflectgit.clients.failures import Failure, before_pipe, is_misuse
from reflectgit.lesson.model import Lesson
from reflectgit.search import terms

_LEAST_REQUESTS = 3  # conversations
_LEAST_WORTH = 2.4  # so that a few conversations count only if they use much the same words
_LEAST_FAILURES = 2
_MOST_PROMPTS = 5_000
_EXAMPLES = 3
_TYPED_CHARS = 300  # a longer prompt is mostly a task, a plan or pasted output
_LINE_CHARS = 100
_NEAR = 3  # terms
_TYPICAL_TERMS = 4  # a shorter prompt is no better an example
_SAME_PROMPTS = 0.5
_MOST_ALIKE = 2  # requests that share a word
_PART, _MOST = 0.2, 0.5  # of a sentence's terms

# These words steer a conversation or praise its work, and ask for nothing that would last.
_STEERING = frozenset(terms.of_text("""
    actually add address again agree ahead all another anything ask back before better branch change
    check code comment commit conflict continue create current done end explain fail feedback file
    first fix get give go good got great hmm idea implement investigate issue keep know last latest
    lets like look main make maybe mean merge more much need new next now ok okay one only open
    option other out plan pr proceed pull push question quick really rebase respond review right run
    same see seem show something sound start step still sure take tell thanks thing think time try
    up update use wait want way well work yeah yep yes
    amazing appreciate awesome beautiful brilliant charm cool exactly excellent fantastic fine
    finally job lgtm love nice nicely perfect perfectly superb thank wonderful wow
"""))  # fmt: skip
# These are about how work is done, in any project. Other words may only name this week's task.
_PRACTICE = frozenset(terms.of_text("""
    changelog ci convention coverage docs docstring documentation draft duplicate duplicated
    existing fmt format formatting jira lint linear linter migration readme reuse style test ticket
    typecheck
"""))  # fmt: skip

_Event = TypeVar("_Event", Prompt, Failure)


class Request(NamedTuple):
    text: str  # the prompt that is most like the others
    sessions: frozenset[str]
    examples: list[str]
    key: tuple[str, str]  # the terms that they share


class RepeatedFailure(NamedTuple):
    command: str
    error: str
    fix: str
    sessions: frozenset[str]
    key: str  # what their errors share


class _Typed(NamedTuple):
    """The terms of one sentence of a prompt."""

    session: str
    text: str
    terms: tuple[str, ...]


def requests(
    conversations: Sequence[Conversation], most: int = 10, lessons: Iterable[Lesson] = ()
) -> list[Request]:
    """List what was asked for in several conversations and no lesson says, the most useful first.

    Prompts are grouped by two words that stand near each other.
    """
    by_pair: dict[tuple[str, str], list[_Typed]] = defaultdict(list)
    for each in _typed(conversations):
        for pair in _pairs(each.terms):
            by_pair[pair].append(each)
    worth = {pair: _worth(pair, group) for pair, group in by_pair.items()}
    answered = {pair for lesson in lessons for pair in _pairs(_terms(lesson.title))}
    worthy = sorted(filter(worth.get, worth), key=lambda pair: -worth[pair])
    taken = {each for pair in answered.intersection(worthy) for each in by_pair[pair]}
    found: list[Request] = []
    for pair in worthy:
        group = [each for each in by_pair[pair] if each not in taken]
        alike = sum(bool((set(pair) & set(other.key)) - _STEERING) for other in found)
        is_new = len(group) > _SAME_PROMPTS * len(by_pair[pair]) and alike < _MOST_ALIKE
        if is_new and _worth(pair, group):
            taken.update(group)
            request = _request(pair, group)
            if all(request.text != other.text for other in found):  # it may ask for two things
                found.append(request)
    return sorted(found[:most], key=lambda each: -len(each.sessions))


def _worth(pair: tuple[str, str], group: list[_Typed]) -> float:
    """Count each conversation by how much of its sentence the others have too."""
    if len(group) < _LEAST_REQUESTS or _STEERING.issuperset(pair):
        return 0
    uses = Counter(term for each in group for term in each.terms)
    shares: dict[str, float] = defaultdict(float)
    for each in group:
        shared = sum(2 * uses[term] > len(group) for term in each.terms)
        shares[each.session] = max(shares[each.session], shared / len(each.terms))
    least = _MOST if _PRACTICE.isdisjoint(pair) else _PART
    counted = [share for share in shares.values() if share >= least]
    is_repeated = len(counted) >= max(_LEAST_REQUESTS, len(shares) / 2)
    return worth if is_repeated and (worth := sum(map(sqrt, counted))) >= _LEAST_WORTH else 0


def _typed(conversations: Iterable[Conversation]) -> Iterator[_Typed]:
    """Yield the sentences of the latest short prompts."""
    prompts = _once((prompt, each.session) for each in conversations for prompt in each.prompts)
    for (_, text), session in islice(prompts, _MOST_PROMPTS):
        for line in text.split("\n") if len(text) < _TYPED_CHARS else ():
            for sentence in split_sentences(line, any_case=True):
                yield _Typed(session, text, _terms(sentence))


def _once(events: Iterable[tuple[_Event, str]]) -> Iterator[tuple[_Event, str]]:
    """Leave out what a forked conversation copied, which has its time to the millisecond."""
    seen = set()
    for event, session in events:
        if event not in seen or not event.time % 1:
            seen.add(event)
            yield event, session


def _terms(prompt: str) -> tuple[str, ...]:
    said = re.sub(r"\S+[/@]\S+|\S*\d\S*|(?<!\S)/\S+|\[redacted\]", " ", prompt)
    said = re.sub(f"(?i){SUCCESS}", " ", said)
    said = re.sub(r"(?i)\b(?:do not|don\W?t|stop)\b", "never", said)
    return tuple(dict.fromkeys(term for term in terms.of_text(said) if len(term) > 1))


def _pairs(said: Sequence[str]) -> list[tuple[str, str]]:
    near = (combinations(sorted(said[at : at + _NEAR]), 2) for at in range(len(said)))
    return list(dict.fromkeys(pair for pairs in near for pair in pairs))


def _request(pair: tuple[str, str], group: list[_Typed]) -> Request:
    shared = Counter(term for each in group for term in each.terms)

    def likeness(each: _Typed) -> float:
        return sum(shared[term] for term in each.terms) / sqrt(max(len(each.terms), _TYPICAL_TERMS))

    best_first = sorted(group, key=lambda each: (len(each.text) > _LINE_CHARS, -likeness(each)))
    texts = list(dict.fromkeys(each.text for each in best_first))
    return Request(texts[0], frozenset(each.session for each in group), texts[:_EXAMPLES], pair)


def failures(
    conversations: Sequence[Conversation], most: int = 10, lessons: Iterable[Lesson] = ()
) -> list[RepeatedFailure]:
    """List what failed for one reason in several conversations and no lesson answers, worst first."""
    found = sorted(_repeated(conversations), key=lambda each: -len(each.sessions))
    for lesson in lessons if found else ():
        said = _words(" ".join((lesson.text, *(rule.pattern for rule in lesson.rules))))
        found = [each for each in found if not _answers(said, each)]
    return found[:most]


def _answers(said: set[str], failure: RepeatedFailure) -> bool:
    """Whether a lesson's words have some of the command's, and what the fix changed or the error."""
    command, fix = (_words(before_pipe(each)) for each in (failure.command, failure.fix))
    cures = (fix and fix - command, fix and command - fix, _words(failure.key))
    is_about = len(command & said) >= min(2, len(command))
    return is_about and any(cure and cure <= said for cure in cures)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", text.lower()))


def _reason(failure: Failure) -> str:
    """Take out of an error what differs from one time to the next. An absolute path does not."""
    varying = r"""'[^']*'|"[^"]*"|(?<!\S)[^\s/]+/\S*|\w*\d\w*"""
    return re.sub(varying, "", failure.error)[:80]


def _repeated(conversations: Sequence[Conversation]) -> Iterator[RepeatedFailure]:
    """Keep the failures that the error or the later fixes show to be the command's own fault."""
    by_reason: dict[str, list[tuple[Failure, str]]] = defaultdict(list)
    failed = ((failure, each.session) for each in conversations for failure in each.failures)
    for failure, session in _once(failed):
        by_reason[_reason(failure)].append((failure, session))
    for reason, group in by_reason.items():
        mended = {session for failure, session in group if failure.fix}
        best = min((failure for failure, _ in group), key=_obscurity)
        sessions = frozenset(session for _, session in group)
        is_mended = len(mended) >= max(_LEAST_FAILURES, len(sessions) / 2)
        if len(sessions) >= _LEAST_FAILURES and (is_mended or is_misuse(best.error)):
            yield RepeatedFailure(best.command, best.error, best.fix, sessions, reason)


def _obscurity(failure: Failure) -> tuple[bool, bool, int]:
    return not failure.fix, "|" in failure.command, len(failure.command)
