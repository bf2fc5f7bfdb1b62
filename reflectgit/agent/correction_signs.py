"""Signs in general English that a message corrects the agent, or that it does not."""

import re

_START = r"^\W*(?:(?:ok|okay|yeah|yes|hm+|so|well|oh|ah|and|also|sorry)\b\W+)*"

SIGNS = {
    "opens with an objection": rf"{_START}(?:but|no+|nope|nah|not|wait|hang on|hold on|actually|though)\b",
    "hesitates": r"^\W*(?:h+m+|u+h+m*|u+m+|erm?|eh+|huh|meh|ugh|oof|argh|whoa|woah)\b",
    "has a contrast": r"\b(?:but|however|though|although|whereas)\b",
    "negates": r"\b(?:not|no|never|none|nothing|neither|dont|doesnt|isnt|didnt)\b|n't\b",
    "sets one thing against another": r"(?:,| and| but) not\b|\bnot\b[^.?!]{1,40}\bbut\b|\bnot just\b",
    "asks in the negative": (
        r"\b\w+n't (?:we|you|it|that|this|there|they|i)\b|\b(?:would|should|could|is|does) (?:it|we"
        r"|that|this) not\b"
    ),
    "asks why": r"\bwhy\b|\bhow come\b|\bwhat(?:'s| is) the point\b",
    "seeks agreement": r"\b(?:right|no|or|correct|surely) ?\?|\?!|!\?|\?\?",
    "restates": (
        r"\bi (?:\w+ )?(?:mean|meant|said|asked|wanted|expected|thought)\b|\bmy point\b"
        r"|\bto be clear\b|\bclarify\b"
    ),
    "gives an opinion": (
        r"\bi(?:'m| am|'d| would)? (?:\w+ )?(?:think|feel|prefer|doubt|believe|sure|worried|concerned"
        r"|convinced|confused)\b"
    ),
    "dislikes": (
        r"\b(?:don't|do not|not) (?:really )?(?:like|love|want|think|a fan|keen|happy|sure|good|great"
        r"|ideal|enough)\b"
    ),
    "finds fault": (
        r"\b(?:wrong|incorrect|not (?:\w+ )?(?:correct|right|true)|mistake|misleading|confusing|weird"
        r"|odd|ugly|hacky?|messy?|bad|worse|backwards|nonsense|silly|smell\w*)\b"
    ),
    "finds excess": (
        r"\b(?:too (?:much|many|long|big|\w+ed|complex|verbose)|overkill|redundant|unnecessary"
        r"|obsolete|duplicat\w+|repeated|over-?\w+ed|pointless|useless)\b"
    ),
    "doubts the need": r"\b(?:do we|don't|do not|no|not|doesn't) (?:\w+ )?need|\bat all\b|\bnecessary\b",
    "wants it simpler": r"\b(?:just|simply|simpler|only)\b",
    "says what should be": r"\b(?:should(?:n't| not| be| have| only| \w+ be)|supposed to|meant to|ought)\b",
    "persists": r"\b(?:still|again|already|anymore)\b",
    "stresses": r"\b(?:really|actually|even|exactly|clearly|totally|obviously|definitely|proper(?:ly)?)\b",
    "takes back": (
        r"\b(?:revert|undo|restore|back to|step back|get rid|(?:remove|drop|delete) (?:it|this|that"
        r"|those|these|them)|(?:keep|leave) (?:it|this|that|them|the))\b"
    ),
    "offers another way": (
        r"\b(?:instead|rather|better|how about|what about|alternative|(?:any )?other (?:option|way"
        r"|idea|suggestion)s?)\b"
    ),
    "names what the agent did": (
        r"\byou(?:'ve|'re| are| have| were)? (?:\w+ )?(?:\w{2,}ed|did|didn't|said|made|wrote|put|left"
        r"|took|ran|\w{2,}ing)\b|\byour (?:change|fix|code|approach|plan|solution)"
    ),
    "judges what is there": (
        rf"{_START}(?:that|this|it|those|these|they)(?:'s|'re| is| are| was| seems?| looks?| feels?"
        rf"| does| doesn't| isn't| won't| would| should)\b"
    ),
    "states a fact": rf"{_START}(?:the|we|there|our)\b",
    "names the trouble": r"\bthe (?:real |main |whole )?(?:issue|problem|point|thing|idea) (?:is|was|with)\b",
    "is exasperated": r"\b(?:wtf|wth|ffs|damn|come on|seriously|dude)\b|!!",
    "asks for work": (
        r"^\W*(?:(?:ok|okay|now|and|then|please)\b\W+)*(?:(?:can|could) (?:you|we)|let'?s|add|create"
        r"|write|run|fix|make|update|implement|commit|push|review|check|look|help)\b"
    ),
    "agrees": (
        r"^\W*(?:yes|yep|yeah|sure|great|good|nice|cool|perfect|thanks|sounds good|lgtm|do it"
        r"|go)\b(?!.*\bbut\b)"
    ),
    "asks to learn": r"^\W*(?:what|where|how|which|when|who|is there|are there|do we have)\b",
    "reports a failure": r"\b(?:errors?|fail(?:s|ed|ing|ure)?|exception|traceback)\b",
    "is a few words": r"^\S+(?: \S+){0,3}$",
}


def signs_in(said: str) -> list[str]:
    """Name the signs in a message's prose, which is in lower case."""
    return [name for name, pattern in SIGNS.items() if re.search(pattern, said)]
