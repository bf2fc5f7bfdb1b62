"""Tell pushback from other messages, and find the statements that can stand alone."""

import re
from collections.abc import Iterator

from reflectgit.base.text import one_line, split_sentences, without_fences

_READ_CHARS = 2_000
_LEAST_WORDS, _MOST_WORDS = 3, 45

_PUSHBACK = (
    # It opens by refusing or halting.
    r"^\W*(?:no+|nope|nah|wrong|wait|stop|hold on|not (?:quite|really|that|like|what|there)|but"
    r"|actually|hmm+\W+(?:no|but|not|i don))\b(?! (?:worries|problem|rush|for|until|the server))",
    # It passes judgment on what was done.
    r"\b(?:that|this|it)(?:'s| is| was| looks| seems| feels) (?:(?:just|still|a bit|way) )?"
    r"(?:not (?:what|right|correct|true|how|the|needed|good)|wrong|incorrect|overkill|too \w+"
    r"|unnecessary|backwards)|\b(?:isn't|not) what i\b|\bwrong (?:file|place|branch|way|approach|one)",
    r"\bi (?:already )?(?:said|told you|asked (?:you|for)|meant|didn't (?:ask|say|mean|want))\b",
    r"\bi (?:don't|do not) (?:think|like|want|agree|understand why)|\bi disagree|\bi'd rather",
    r"\byou(?:'ve| have)? (?:just |also )?(?:forgot|missed|broke|ignored|misunderstood|removed"
    r"|deleted|didn't|did not|shouldn't|should(?: not)? have|were supposed|keep)\b",
    # It asks in a way that disputes.
    r"\bwhy (?:did|do|are|would|have|can't|don't|didn't|not)(?:n't)? (?:you|we|just)\b",
    r"(?:^|[.,?!] |\bbut )(?:should|would|is|are|does|did|do|ca|could|wo|was)n't (?:we|you|it|th\w+)\b",
    r"\bare you sure\b|\bdo we (?:really|even|still) need\b|\bis (?:that|this) really\b",
    # It redirects.
    r"\b(?:revert|undo|roll back) (?:that|this|it|those|your|the last)\b|\b(?:put|change) (?:it|that) back\b",
    r"(?:^|[.,;!] |\bplease |\balso )(?:don't|do not|never|stop \w+ing)\b(?! mind| worry| forget| know)",
    r"\binstead\b|\brather than\b|\buse \S+(?: \S+)?, not\b|\bno need (?:to|for)\b",
)
_CARRY_ON = (
    r"^\W*(?:continue|go (?:on|ahead)|carry on|proceed|resume|sorry|oops|ok|okay|yes|try again)\b"
)
_SUCCESS = (
    r"\b(?:that|it|this) (?:worked|works|fixed it|did it|did the trick)\b|\bworks (?:now|great)\b"
    r"|^\W*(?:perfect|exactly|excellent|that's it|nailed it)\b|\btests? (?:pass|are green) now\b"
)

_LEAD_IN = (
    r"(?i)^(?:[^\w`./-]|- |(?:no+|nope|wrong|wait|stop|actually|also|and|but|oh|ok|okay|hey|btw)[,.!:;]"
    r"|(?:also|and|but|please|actually) )*"
)
_PREAMBLE = (
    r"(?i)^(?:(?:can|could|would|will) you |no (?=use |don|never)|(?:one more thing|i told you"
    r"(?: already)?|i said|again|for future reference|note|important)[:,] )"
)
_LASTING = (
    r"(?i)^(?:remember(?: that| to)?|from now on|going forward|in (?:the )?future|rule)[:,]? +"
)
_RULE = (
    r"(?i)^(?:in (?:this|our) \w+,? )?(?:(?:we|you) (?:should |must )?)?"
    r"(?:(?:never|always|don't ever|do not ever) (?!mind\b|seen\b|had\b|got\b|get\b|\w+ed\b)"
    r"|(?:use|prefer) .+ (?:instead of|rather than|over|not) )"
    r"|^(?:don't|do not) use .+[,;] use "
)
# One of these is in whatever `_LASTING`, `_RULE` or `_DECISION` matches, and is quicker to look for.
_RULE_CLUES = (
    "ever",
    "always",
    "remember",
    "now on",
    "forward",
    "future",
    "rule",
    "use ",
    "prefer ",
)
_DECISION_CLUES = ("decided", "agreed", "chose", "decision", "go with", "stick with", "ll use")
_DECISION = (
    r"(?i)^(?:we(?:'ve| have)? (?:decided|agreed|chose)|decision:"
    r"|let's (?:go|stick) with|we(?:'ll| will) (?:use|go with)) "
)
_LEANS_ON_CONTEXT = (
    r"(?i)\b(?:(?:this|these|those)(?! (?:repo|project|codebase|team))|here|there(?! (?:is|are))"
    r"|above|the other|that one|for now|this time|just now|option \w|the (?:first|second|latter|former))\b"
    r"|^(?:\S+ ){0,2}(?:it|that|them)\b|\b(?:of|than) (?:it|that|them)\b|\bthat\W*$"
)


def is_correction(text: str, *, interrupted: bool = False) -> bool:
    """Whether a message may be a correction. `interrupted`: the person had just stopped the agent."""
    from reflectgit.agent.correction_signs import signs_in
    from reflectgit.agent.correction_weights import THRESHOLD, WEIGHTS

    said = prose(text).lower()
    if pushes_back(text) or sum(WEIGHTS[sign] for sign in signs_in(said)) >= THRESHOLD:
        return True
    return interrupted and len(said.split()) >= _LEAST_WORDS and not re.match(_CARRY_ON, said)


def pushes_back(text: str) -> bool:
    """Whether a message is plainly a correction, by cues that were not fitted to anyone's messages."""
    said = prose(text).lower()
    return any(re.search(cue, said) for cue in _PUSHBACK)


def is_success(text: str) -> bool:
    said = prose(text).lower()
    return bool(re.search(_SUCCESS, said)) and not re.search(
        r"\?|\b(?:if|whether|but|until)\b", said
    )


def explicit_rules(text: str) -> list[str]:
    """Find lasting instructions, such as "use X instead of Y", "never…" and "remember…"."""
    rules: list[str] = []
    if not _mentions(text, _RULE_CLUES):
        return rules
    for sentence in _statements(text):
        rest = re.sub(_LASTING, "", sentence)
        lasting = rest != sentence and not re.match(r"(?i)when|how|what|the time", rest)
        if (lasting or re.search(_RULE, sentence)) and _stands_alone(rest):
            rules.append(_titled(rest))
    return rules


def decisions(text: str) -> list[tuple[str, bool]]:
    """Find each decision, and whether it can stand alone. "Let's go with Redis" needs its reason."""
    if not _mentions(text, _DECISION_CLUES):
        return []
    return [
        (_titled(said), _stands_alone(said) and len(said.split()) >= 2 * _LEAST_WORDS)
        for said in _statements(text)
        if re.match(_DECISION, said)
    ]


def as_title(statement: str) -> str:
    """Word a statement as a title, without the "No," or "Remember that" that led into it."""
    said = re.sub(_LASTING, "", re.sub(_LEAD_IN, "", re.sub(_PREAMBLE, "", statement)))
    said = re.sub(r"(?i)^not to ", "Do not ", said)
    return _titled(re.sub(r"(?<=\S)[.!?]+$", "", said) or statement)


def bare(text: str) -> str:
    """Reduce a text to its letters and digits, by which one statement is found in another."""
    return "".join(filter(str.isalnum, text.lower()))


def gist(text: str) -> str:
    """What a correction asks for, to be kept beside the failure that it answers. May be empty."""
    verdict = r"(?:that|this|it)(?:'s| is| was) (?:\w+ )?(?:wrong|not \w+(?: i \w+)?)\W*|i (?:said|meant) "
    asked = (re.sub(f"(?i)^(?:{verdict})", "", said) for said in _statements(text))
    return next(
        (_titled(said) for said in asked if _LEAST_WORDS <= len(said.split()) <= _MOST_WORDS), ""
    )


def prose(text: str) -> str:
    """Leave out pasted code and quotations, whose words are not the person's."""
    unfenced = without_fences(text[: 20 * _READ_CHARS], mid_line=True)
    own = (line for line in unfenced.split("\n") if not line.startswith((">", "    ", "\t")))
    ended = (
        line if re.search(r"[.?!:,]$|^$", line) else f"{line}." for line in map(str.strip, own)
    )
    return re.sub(
        r"\b([Dd])ont\b", r"\1on't", one_line(" ".join(ended))[:_READ_CHARS].replace("\u2019", "'")
    )


def _mentions(text: str, clues: tuple[str, ...]) -> bool:
    said = one_line(text[: 20 * _READ_CHARS]).lower()
    return any(clue in said for clue in clues)


def _statements(text: str) -> Iterator[str]:
    for sentence in split_sentences(prose(text), any_case=True):
        if not sentence.endswith("?"):
            yield re.sub(_LEAD_IN, "", sentence).rstrip(".! ")


def _stands_alone(said: str) -> bool:
    return _LEAST_WORDS <= len(said.split()) <= _MOST_WORDS and not re.search(
        _LEANS_ON_CONTEXT, said
    )


def _titled(said: str) -> str:
    first = said.partition(" ")[0]
    return said[0].upper() + said[1:] if first.replace("'", "").isalpha() else said
