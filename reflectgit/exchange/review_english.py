"""Tell a lasting instruction from a remark about one diff, by its English wording."""

import re
from typing import NamedTuple

_LONGEST_SENTENCE = 400
_FEWEST_WORDS = 3

_NIT = (
    r"(?i)^\W*(?:[0-9a-f]{7,40}\W+|https?://\S+\s+)?(?:\w+[ -]){0,2}(?:micro|nano|super|[uµμ])?"
    r"nit(?:s|pick\w*)?\b|^\W*(?:typo|minor|optional|style|cosmetic)\W{0,2}[:)\]]|[(\[]nit\w*[)\]]"
)
_THANKS = (
    r"(?i)^\W*(?:many thanks|thanks?|thx|ty|lgtm|looks (?:good|great|fine)|done|fixed|ack|agreed|ok(?:ay)?"
    r"|(?:good|nice|great) (?:catch|point|work|idea|find|job)|nice|great|wdyt|what do you think|sorry)\b"
)
_TAKEN_BACK = (
    r"(?i)\b(?:never ?mind|nvm|ignore (?:me|my|that)|my (?:bad|mistake)|I was wrong|I misread"
    r"|I stand corrected|you(?:'re| are) right|scratch that|disregard)\b"
)
_LEAD_IN = (
    r"(?i)^(?:[\s(*_]+|[0-9a-f]{7,40}:? |(?:also|and|but|so|btw|fyi|imh?o|hmm*|no|oh|again|please|pls"
    r"|yes|hint|note(?: that)?|therefore|for that reason|however|(?:as a )?reminder|going forward"
    r"|remember(?: that)?(?! to)|for (?:the )?future(?: reference)?|I think(?: that)?|I believe"
    r"|thanks|good catch|suggestion|issue|same here|same as \w+"
    r"|as (?:\S+ ){1,2}(?:said|noted|mentioned|pointed out))\b(?![.'-]\w)[,:!]? ?)+"
)
# Polite or pointing ways to open an instruction, each with its plain form.
_OPENINGS = (
    (r"(?:could|can|would) (?:you|we) (?:please )?(?=use|avoid|not |always|never)", ""),
    (r"(?:(?:I'd|I would|I) (?:suggest|recommend)|consider) using ", "use "),
    (r"you (?:may|might) want to (?=use)", ""),
    (r"(?:it|this) (?:would be|is) (?=better to|safer to)", "it's "),
    (r"(?:this|it|these)(?: \w+)? (?:should|must|needs? to|has to) (?=use |never |always )", ""),
    (r"(?:this|it|you|we) (?:should|must)(?:n't| not) (?=use |call )", "don't "),
    (
        r"(?:you|we) (?:should|must|need to|have to) (?=use |never |always |avoid |prefer |stick )",
        "",
    ),
    (r"you (?:cannot|can't) (?=use |call |rely |assume )", "don't "),
    (r"let'?s (?=use |not |avoid |always |never )", ""),
    (r"not (?=use |add |call |rely |put |log )", "don't "),
    (r"try to (?=avoid )", ""),
)
_REASON = (
    r"(?i)[,;]? \(?(?:because|since(?! #?\d)|otherwise|or else|so that|to (?:avoid|prevent|ensure|keep|make)"
    r"|in order to|due to|given that|as (?:it|they|this|that|the|we|those|these))\b"
    r"|, as (?!well|in |shown|discussed|someone)"
    r"|,? so (?!far|much|many)|[,;]? or (?:it|they|the|we|you)\b|,? \(?which |, (?:it|they|that)\b"
    r"|[;:] (?=\S+ \S+ \S)| [-\u2013\u2014]+ |\u2014"
)
_LEADING_REASON = (
    r"(?i)(?:(?:since|because|to avoid|to prevent) [^,]+, |[^?]{15,}?(?:, so|;|\u2014| -) )"
    r"(?P<advice>(?:please |we |you )?(?:should |must )?(?:never|always|don't|do not|avoid|prefer|use) .+)"
)
_CONSEQUENCE = (
    r"(?i)^(?:otherwise|because|(?:the )?reason|(?:that|this) way|without|if (?:not|you|we)|doing so)\b"
    r"|\b(?:break|broke|leak|crash|fail|caus|block|hang|deadlock|overflow|corrupt|los[et]|swallow|hid[ei]"
    r"|expos|drop|throw|rais|panic|ignor|prevent|flak|slow|race|interleav|inject|lead|deprecat)(?:[a-z]{0,4})\b"
    r"|\b(?:unsafe|insecure|undefined|silently|vulnerable|wrong|not (?:thread.)?safe)\b"
)
_EXPLAINS = r"(?i)^(?:it|they|that|this|those|the|we|our|`)"
_STANDARD = r"(?:(?:C|C\+\+|ES|RFC ?|PEP ?|Python |Java )\d[\d.]*|POSIX|the (?:spec|standard))"
# How surely each form of instruction is meant beyond one diff. A convention is the team's, or that
# of a language or library, and needs no other reason.
CONVENTION, RULE, REQUEST, COMMAND = 4, 3, 2, 1
_FORMS = {
    CONVENTION: (
        r"we (?:(?:don't|do not) )?(?:usually|generally|typically|normally|conventionally) "
        r"|(?:our|the) (?:\w+ )?convention (?:\w+ ){0,3}is |is a convention "
        rf"|in {_STANDARD},? (?:\S+ ){{1,6}}must |{_STANDARD} (?:says|requires|forbids) "
        r"|`[^`]+` (?:is|has been) (?:deprecated|UB|undefined behavio|implementation.defined"
        r"|(?:not thread.|un)safe)"
    ),
    RULE: (
        r"(?:in general|as a rule|generally|by convention),? (?:we|use|avoid|prefer|don't|do not)\b"
        r"|never (?!mind|seen|heard|\w+ed\b)|always (?!nice|good|great|happy|\w+(?:ing|[^su]s) )"
        r"|avoid |prefer "
        r"|(?:don't|do not) (?!think|know|worry|mind|see|have|care|forget|hesitate|bother|get\b"
        r"|understand|feel|like|remember|need|want|ask|do the)"
        r"|we (?:always|never|avoid|prefer|try to avoid|must|mustn't|(?:don't|do not) allow) "
        r"|(?:\S+ ){1,8}(?:should|must) (?:always|never) "
        r"(?!happen|trigger|succeed|fail|occur|actually|be (?:hit|reached|true))"
        r"|(?:all|every|each|any|new) (?:\S+ ){1,6}(?:should|must|needs?|has to|have to)\b"
    ),
    REQUEST: (
        r"we (?:don't|do not|can't|cannot|shouldn't|should not) (?:use|call|rely|assume|depend|log) "
        r"|(?:\S+ ){1,6}(?:must(?! hold| have been)|(?:(?:is|are)(?:n't| not)|not) "
        r"(?:allowed|permitted|portable|thread.safe))\b"
        r"|(?:\w+ ){0,3}\w+[^s]s (?:should(?:n't)?|need to|have to|belong in)\b"
        r"|(?:`[^`]+`|(?!we |you )\w+) should(?:n't| not)? "
        r"(?!also|simply|work|be (?:`|fine|ok))"
        r"|(?:we|you) should(?:n't| not| (?:try to )?(?:keep|call|check|validate|wrap|only)) "
        r"|we use .+ (?:not|instead of|rather than) "
        r"|we (?:don't|do not|never) want to |we (?:want|try|need) to (?:avoid|keep|support) "
        r"|(?:is )?(?:\w+ )?(?:better|safer|best|preferable|more \w+|good practice) to "
        r"|`[^`]+` (?:is (?:intended|meant|only)|(?:does not|doesn't) exist)\b"
        r"|stick to |use |make sure |be sure to |remember to |don't forget to |only (?:use|call) "
    ),
    COMMAND: (
        r"(?:wrap|validate|escape|quote|saniti[sz]e|close|release|pin|pass|call|run|keep|store|check"
        r"|set|add|put|guard|catch|log|compare|return|await|raise|throw|read|write|take|lock) (?!in mind|up )"
    ),
}
_CONDITION = r"(?i)^(?:when(?:ever)?|in|for|before|after|inside) (?!general|fact|case)[^,]{3,60}, "
# Words that only mean something beside the diff, or in the conversation.
_POINTING = (
    r"(?i)\b(?:this|these|those|it|them|they|there|above|below|same|former|latter|I|my|me|your|PR|MR"
    r"|commits? [0-9a-f]{7}|lines? \d+|now|anymore|yet|again|maybe|perhaps|probably|either|such|both"
    r"|too|as well|then|anyway|the (?:other|first|second|previous|next|new|old|many|existing|original))\b"
    r"|\b(?:that|one)$|^that"
    r"|https?://|#\d|, but\b|\bcurrent\b|\bsimilar to\b|\bone of\b|\buse that\b"
    # An edit that is asked for is done with once it is made.
    r"|\bbe (?:re)?(?:moved|dropped|deleted|named|updated|added|changed|mentioned|replaced|below)\b"
)
_UNSURE = r"(?i)\bI(?!/|\.e)\b|\bnot sure\b|\bthat's the point\b"
# In "it's safer to", "it" points at nothing.
_EMPTY_IT = r"(?i)^(?:it(?:'s| is) (?=(?:\w+ ){1,3}to )|there(?:'s| is) (?=a convention ))"
_PLACE = (
    r"(?i)(?:^| )(?:here|like this$"
    r"|in this (?:case|file|function|project|repo\w*|code ?base|library|module|package))\b,?"
)


class ReviewInstruction(NamedTuple):
    text: str  # the sentence, without its lead-in
    gist: str  # that, without its reason
    score: int
    follows_reason: bool  # as a conclusion does, after `so` or `therefore`


def is_nit(text: str) -> bool:
    return bool(re.search(_NIT, text[:200]))


def is_chat(sentence: str) -> bool:
    """Whether it only thanks or agrees."""
    return len(sentence.split()) <= 8 and bool(re.match(_THANKS, sentence))


def takes_back(text: str) -> bool:
    return bool(re.search(_TAKEN_BACK, text))


def instruction_in(sentence: str) -> ReviewInstruction | None:
    """Read a sentence as an instruction, if it is one that a reader could follow without the diff."""
    if len(sentence) > _LONGEST_SENTENCE:
        return None
    sentence = sentence.replace("\u2019", "'")
    whole, leading = _instruction(sentence), re.match(_LEADING_REASON, sentence)
    if whole or not leading:
        return whole
    instruction = _instruction(leading["advice"])
    return instruction and instruction._replace(follows_reason=True)


def _instruction(sentence: str) -> ReviewInstruction | None:
    text = _plainly(sentence)
    if re.match("[a-z]+[ ']", text):  # and not a name such as `iOS`
        text = text[0].upper() + text[1:]
    # Code is masked, so that none of its words or marks is taken for the sentence's own.
    masked = re.sub(r"`[^`]+`", lambda code: f"`{'x' * (len(code[0]) - 2)}`", text)
    reason = re.search(_REASON, masked)
    end = reason.start() if reason else len(text)
    clause = re.sub(_EMPTY_IT, "is ", re.sub(_PLACE, "", masked[:end])).strip(".!: ")
    if re.search(_UNSURE, masked):
        return None
    if "?" in masked or len(clause.split()) < _FEWEST_WORDS - clause.count("`") // 2:
        return None
    # After "and" or a comma, a pronoun can stand for something in the sentence itself.
    opening = re.sub(
        r"(?i)(\S+ \S+ \S+.*?(?:,| and| before| after| when| if) .*?)\b(?:it|them|they)\b",
        r"\1",
        clause,
    )
    if re.search(_POINTING, opening) or (masked.endswith(":") and "`" not in clause):
        return None
    main = re.sub(_CONDITION, "", clause)
    score = next((score for score, form in _FORMS.items() if re.match(form, f"{main} ", re.I)), 0)
    if not score:
        return None
    follows_reason = bool(re.match(r"(?i)(?:so|therefore|for that reason)\b", sentence))
    return ReviewInstruction(text, text[:end], score, follows_reason)


def is_explained(instruction: ReviewInstruction, before: str, after: str) -> bool:
    """Whether the sentence or one beside it says why."""
    reason = instruction.text[len(instruction.gist) :]
    if instruction.score == CONVENTION:
        return True
    if instruction.score < REQUEST:
        return bool(re.search(_CONSEQUENCE, reason.lstrip(",; ")))
    if reason or instruction.follows_reason:
        return True
    statements = [each for each in (before, after) if "?" not in each and not is_chat(each)]
    if any(re.search(_CONSEQUENCE, each) for each in statements):
        return True
    is_statement = after in statements and len(after.split()) > _FEWEST_WORDS
    return is_statement and bool(re.match(_EXPLAINS, after))


def _plainly(sentence: str) -> str:
    text = re.sub(_LEAD_IN, "", sentence)
    if "(" in sentence[: len(sentence) - len(text)]:
        text = re.sub(r"\)\.?$", "", text)
    is_request = re.match(r"(?i)(?:could|can|would) (?:you|we) ", text)
    for opening, plain in _OPENINGS:
        text = re.sub(f"(?i)^{opening}", plain, text)
    return (
        text.replace("?", ".") if is_request and not re.match("(?i)could|can|would", text) else text
    )
