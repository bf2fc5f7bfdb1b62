"""Tell from a prompt's words whether it corrects the agent, or wishes for something that lasts.

These are only signs, by which we choose when to ask. What the words mean is the agent's to judge.
"""

import re

from reflectgit.base import one_line
from reflectgit.base.text import capitalised, split_sentences, without_fences
from reflectgit.lesson.model import Lesson
from reflectgit.lesson.titles import title_and_body
from reflectgit.rules import stated

_LEAST_WORDS, _MOST_WORDS = 3, 45
_READ_CHARS = 2_000
# A longer message is a task or a paste, in which signs add up by chance.
_REMARK_CHARS = 300
_TERSE_WORDS = 12
_FIRST_SENTENCES = 3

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
_MOVES_ON = (
    rf"{_CARRY_ON}|^\W*(?:and|now|next|then|i've|i have|we've|we have|we got)\b|.*\blet'?s\b"
)
SUCCESS = (
    r"\b(?:that|it|this) (?:worked|works|fixed it|did it|did the trick)\b|\bworks (?:now|great)\b"
    r"|^\W*(?:perfect|exactly|excellent|that's it|nailed it)\b|\btests? (?:pass|are green) now\b"
)

_DECISION = (
    r"(?:^|[.!] )(?:we(?:'ve| have)? (?:decided|agreed|chose)|decision:"
    r"|let's (?:go|stick) with|we(?:'ll| will) (?:use|go with)) "
)
_FROM_NOW_ON = r"\b(?:from now on|going forward|in (?:the )?future|for future reference)\b"
_REMEMBER = (
    r"(?i)^(?:(?:no|ok|okay|also|and|please|btw)\W+)*"
    rf"(?:remember(?: that| to| this)?|{_FROM_NOW_ON}|rule(?=:))[:,]? +(?!when |how |what |the time)"
)
_LASTING = (
    # It says for how long.
    _FROM_NOW_ON,
    r"\b(?:always|never(?! mind)|ever|remember|next time|every time|whenever|everywhere)\b",
    # It says how things are done here.
    r"\b(?:claude|agents|gemini)\.md\b|\bconventions?\b|\bin (?:this|our) (?:repo|project|codebase)"
    r"|(?:^|[.,;:!] )(?:(?:btw|fyi|also) )?(?:we|i) (?:only )?(?:use|prefer|don't)\b",
    # It forbids, or demands.
    r"\b(?:banned|forbidden|not allowed|off.limits|hands off|by hand|must(?:n't)?)\b"
    r"|\bha(?:s|ve) to (?:be|go|pass)\b"
    r"|\bleave \S+(?: \S+){0,2} alone|\b(?:stop|quit) \w+ing\b|\bbefore (?:\w+ )?(?:commit|push)",
)
_LEANS_ON_CONTEXT = (
    r"(?i)\b(?:(?:this|these|those)(?! (?:repo|project|codebase|team))|here|there(?! (?:is|are))"
    r"|above|the other|that one|for now|this time|just now|option \w|the (?:first|second|latter|former))\b"
    r"|^(?:\S+ ){0,2}(?:it|that|them)\b|\b(?:of|than) (?:it|that|them)\b|\bthat\W*$"
)
_NO_APOSTROPHE = (
    r"(?i)(?:(?<=\b[dw]on|\b[ci][as]n)|(?<=\bdidn)|(?<=\bdoesn|ouldn))(?=t\b)|(?<=\bthat)(?=s\b)"
)
_START = r"^\W*(?:(?:ok|okay|yeah|yes|hm+|so|well|oh|ah|and|also|sorry)\b\W+)*"

# Each sign of a correction, with its weight. benchmarks/fit_corrections.py fits these numbers.
THRESHOLD = 1.52
SIGNS = {
    "opens with an objection": (
        1.55,
        rf"{_START}(?:but|no+|nope|nah|not|wait|hang on|hold on|actually|though)\b",
    ),
    "hesitates": (1.04, r"^\W*(?:h+m+|u+h+m*|u+m+|erm?|eh+|huh|meh|ugh|oof|argh|whoa|woah)\b"),
    "has a contrast": (0.15, r"\b(?:but|however|though|although|whereas)\b"),
    "negates": (0.75, r"\b(?:not|no|never|none|nothing|neither|dont|doesnt|isnt|didnt)\b|n't\b"),
    "sets one thing against another": (
        0.28,
        r"(?:,| and| but) not\b|\bnot\b[^.?!]{1,40}\bbut\b|\bnot just\b",
    ),
    "asks in the negative": (
        1.38,
        r"\b\w+n't (?:we|you|it|that|this|there|they|i)\b|\b(?:would|should|could|is|does) (?:it|we"
        r"|that|this) not\b",
    ),
    "asks why": (0.7, r"\bwhy\b|\bhow come\b|\bwhat(?:'s| is) the point\b"),
    "seeks agreement": (0.54, r"\b(?:right|no|or|correct|surely) ?\?|\?!|!\?|\?\?"),
    "restates": (
        1.59,
        r"\bi (?:\w+ )?(?:mean|meant|said|asked|wanted|expected|thought)\b|\bmy point\b"
        r"|\bto be clear\b|\bclarify\b",
    ),
    "gives an opinion": (
        0.9,
        r"\bi(?:'m| am|'d| would)? (?:\w+ )?(?:think|feel|prefer|doubt|believe|sure|worried|concerned"
        r"|convinced|confused)\b",
    ),
    "dislikes": (
        0.65,
        r"\b(?:don't|do not|not) (?:really )?(?:like|love|want|think|a fan|keen|happy|sure|good|great"
        r"|ideal|enough)\b",
    ),
    "finds fault": (
        1.38,
        r"\b(?:wrong|incorrect|not (?:\w+ )?(?:correct|right|true)|mistake|misleading|confusing|weird"
        r"|odd|ugly|hacky?|messy?|bad|worse|backwards|nonsense|silly|smell\w*)\b",
    ),
    "finds excess": (
        0.6,
        r"\b(?:too (?:much|many|long|big|\w+ed|complex|verbose)|overkill|redundant|unnecessary"
        r"|obsolete|duplicat\w+|repeated|over-?\w+ed|pointless|useless)\b",
    ),
    "doubts the need": (
        0.8,
        r"\b(?:do we|don't|do not|no|not|doesn't) (?:\w+ )?need|\bat all\b|\bnecessary\b",
    ),
    "wants it simpler": (0.97, r"\b(?:just|simply|simpler|only)\b"),
    "says what should be": (
        0.48,
        r"\b(?:should(?:n't| not| be| have| only| \w+ be)|supposed to|meant to|ought)\b",
    ),
    "persists": (0.58, r"\b(?:still|again|already|anymore)\b"),
    "stresses": (
        0.7,
        r"\b(?:really|actually|even|exactly|clearly|totally|obviously|definitely|proper(?:ly)?)\b",
    ),
    "takes back": (
        1.2,
        r"\b(?:revert|undo|restore|back to|step back|get rid|(?:remove|drop|delete) (?:it|this|that"
        r"|those|these|them)|(?:keep|leave) (?:it|this|that|them|the))\b",
    ),
    "offers another way": (
        0.45,
        r"\b(?:instead|rather|better|how about|what about|alternative|(?:any )?other (?:option|way"
        r"|idea|suggestion)s?)\b",
    ),
    "names what the agent did": (
        0.75,
        r"\byou(?:'ve|'re| are| have| were)? (?:\w+ )?(?:\w{2,}ed|did|didn't|said|made|wrote|put|left"
        r"|took|ran|\w{2,}ing)\b|\byour (?:change|fix|code|approach|plan|solution)",
    ),
    "judges what is there": (
        0.72,
        rf"{_START}(?:that|this|it|those|these|they)(?:'s|'re| is| are| was| seems?| looks?| feels?"
        rf"| does| doesn't| isn't| won't| would| should)\b",
    ),
    "states a fact": (0.76, rf"{_START}(?:the|we|there|our)\b"),
    "names the trouble": (
        0.84,
        r"\bthe (?:real |main |whole )?(?:issue|problem|point|thing|idea) (?:is|was|with)\b",
    ),
    "is exasperated": (0.6, r"\b(?:wtf|wth|ffs|damn|come on|seriously|dude)\b|!!"),
    "asks for work": (
        -1.2,
        r"^\W*(?:(?:ok|okay|now|and|then|please)\b\W+)*(?:(?:can|could) (?:you|we)|let'?s|add|create"
        r"|write|run|fix|make|update|implement|commit|push|review|check|look|help)\b",
    ),
    "agrees": (
        -0.6,
        r"^\W*(?:yes|yep|yeah|sure|great|good|nice|cool|perfect|thanks|sounds good|lgtm|do it"
        r"|go)\b(?!.*\bbut\b)",
    ),
    "asks to learn": (
        -0.96,
        r"^\W*(?:what|where|how|which|when|who|is there|are there|do we have)\b",
    ),
    "reports a failure": (-0.69, r"\b(?:errors?|fail(?:s|ed|ing|ure)?|exception|traceback)\b"),
    "is a few words": (-0.81, r"^\S+(?: \S+){0,3}$"),
}


def deserves_note(text: str, *, is_opening: bool) -> bool:
    """Whether a prompt may hold a lesson. One that opens a conversation has nothing to correct."""
    said = prose(text).lower()
    if re.search(_FROM_NOW_ON, said):
        return True
    is_long = len(said) > _REMARK_CHARS
    if is_long:  # its first line may be a remark on what is pasted below
        said = prose(text.partition("\n")[0]).lower()
    if len(said) > _REMARK_CHARS:
        return bool(re.match(_PUSHBACK[0], said))
    if is_lasting(said) or pushes_back(said):
        return True
    if is_opening:
        return False
    return _weight(said) >= THRESHOLD or (not is_long and _is_terse_remark(said))


def is_correction(text: str, *, interrupted: bool = False) -> bool:
    """Whether a message may be a correction. `interrupted`: the person had just stopped the agent."""
    said = prose(text).lower()
    if pushes_back(text) or _weight(said) >= THRESHOLD:
        return True
    return interrupted and len(said.split()) >= _LEAST_WORDS and not re.match(_CARRY_ON, said)


def pushes_back(text: str) -> bool:
    """Whether a message is plainly a correction, by cues that were not fitted to anyone's messages."""
    said = prose(text).lower()
    return any(re.search(cue, said) for cue in _PUSHBACK)


def is_success(text: str) -> bool:
    said = prose(text).lower()
    is_in_doubt = re.search(r"\?|\b(?:if|whether|but|until)\b", said)
    return bool(re.search(SUCCESS, said)) and not is_in_doubt


def is_lasting(text: str) -> bool:
    """Whether a message has a word of those that people use for what should go on holding."""
    said = prose(text).lower()
    return any(re.search(cue, said) for cue in _LASTING)


def is_decision(text: str) -> bool:
    return bool(re.search(_DECISION, prose(text).lower()))


def plain_lessons(prompt: str, exists: stated.Exists) -> list[Lesson]:
    """Make the lessons that need no agent: of a prompt's plain orders, or of a thing to remember."""
    lessons = stated.orders(prompt, exists)
    if not lessons and (statement := to_remember(prompt)):
        lessons = [Lesson("", *title_and_body(statement))]
    is_pushback = lessons and pushes_back(prompt)
    return [each._replace(type="correction" if is_pushback else "preference") for each in lessons]


def to_remember(text: str) -> str:
    """Give the statement of a prompt that opens with "remember" or its like, if it can stand alone."""
    if not (opening := re.match(_REMEMBER, said := prose(text))):
        return ""
    first = split_sentences(said, any_case=True)[0]
    said = re.sub(r"^not to ", "Do not ", first[opening.end() :]).rstrip(".! ")
    fits = _LEAST_WORDS <= len(said.split()) <= _MOST_WORDS and not said.endswith("?")
    return capitalised(said) if fits and not re.search(_LEANS_ON_CONTEXT, said) else ""


def statements(text: str) -> list[str]:
    """List the first few sentences of a prompt that are no questions, without a "No," before them."""
    sentences = split_sentences(prose(text), any_case=True)[:_FIRST_SENTENCES]
    return [re.sub(r"(?i)^no+[,!] ", "", each) for each in sentences if not each.endswith("?")]


def prose(text: str) -> str:
    """Leave out pasted code and quotations, whose words are not the person's."""
    unfenced = without_fences(text[: 20 * _READ_CHARS], mid_line=True)
    own = (line for line in unfenced.split("\n") if not line.startswith((">", "    ", "\t")))
    ended = (
        line if re.search(r"[.?!:,]$|^$", line) else f"{line}." for line in map(str.strip, own)
    )
    said = one_line(" ".join(ended))[:_READ_CHARS].replace("\u2019", "'")
    return re.sub(_NO_APOSTROPHE, "'", said)


def signs_in(said: str) -> list[str]:
    """Name the signs in a message's prose, which is in lower case."""
    return [name for name, (_, pattern) in SIGNS.items() if re.search(pattern, said)]


def _is_terse_remark(said: str) -> bool:
    """Whether it is a short reply that does not ask, order or agree. Any wording can correct so."""
    is_terse = _LEAST_WORDS <= len(said.split()) <= _TERSE_WORDS and not said.endswith("?")
    if not is_terse or re.match(_MOVES_ON, said):
        return False
    return all(SIGNS[sign][0] > 0 for sign in signs_in(said) if sign != "is a few words")


def _weight(said: str) -> float:
    return sum(SIGNS[sign][0] for sign in signs_in(said))
