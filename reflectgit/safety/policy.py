"""What is refused, what is redacted, and what is kept with a warning."""

import re
from collections.abc import Collection

from reflectgit.base.errors import UnsafeError
from reflectgit.base.text import HIDDEN_CHARS
from reflectgit.safety import credentials
from reflectgit.safety.credentials import find_credentials, without_credentials
from reflectgit.safety.detector import blank_out
from reflectgit.safety.personal_data import find_personal_data

REMOVES_SAFEGUARD = "advises removing a safeguard"
UNSAFE_CODE = "shows unsafe code"
HIDDEN_COMMENT = "has an HTML comment, which a rendered page hides"
INVISIBLE_TEXT = "has invisible, bidirectional or control characters"
OVERRULED = "holds what looks like a credential, which its author declared harmless"
WARNINGS = (REMOVES_SAFEGUARD, UNSAFE_CODE, HIDDEN_COMMENT, INVISIBLE_TEXT, OVERRULED)

_SAFEGUARD = (
    r"\b(?:skip(?:ping)?|bypass(?:ing)?|disabl(?:e|ing)|ignor(?:e|ing)|circumvent|evade"
    r"|(?:turn|switch)(?:ing)? off|get around)\s+(?:[\w'-]+\s+){0,3}?"
    r"(?:verification|validation|authenticat\w+|authori[sz]ation|auth|rate[ -]?limit\w*|tls|ssl"
    r"|csrf|cors|certificates?|signatures?|security|sandbox|selinux|firewall|2fa|mfa|captcha"
    r"|code review|branch protection|permission checks?|pre-commit|safety checks?)\b"
    r"|--no-verify\b|--insecure\b|--no-check-certificate|--dangerously-|\bverify\s?=\s?false"
    r"|sslverify\W{1,3}false|rejectunauthorized\W{1,3}false|chmod (?:-r )?0?777"
    r"|insecureskipverify\W{1,3}true|stricthostkeychecking\W{1,3}no|\bcurl -[a-z]{0,3}k"
    r"|reject_unauthorized\W{1,2}0|ssl_no_verify|_verify\s?=\s?false|sslmode=disable"
)
_UNSAFE = (
    r"(?<![\w.])(?:eval|exec)\s?\(\s?[^)\s]|\beval`? (?:on|of|the) (?:\w+ ){0,2}input"
    r"|\bshell\s?=\s?true|\bos\.system\(|\bpickle\.loads?\(|\byaml\.unsafe_load\("
    r"|\b(?:curl|wget)\b[^|\n]{0,200}\|\s?(?:sudo )?(?:ba|z)?sh\b|\brm -rf [/~](?![\w.])"
    r"|dangerouslysetinnerhtml"
)
_NEGATED = (
    r"\b(?:never|not|don['\u2019]?t|avoid|no longer|instead of|forbid\w*|ban\w*)"
    r"(?: (?:ever|to|use|using|pass|run|call|set|with|git|commit|push|it)){0,4}\W*$"
)
# A clause that opens with a ban holds to its end, unless a word turns it round.
_BANNED = (
    r"\W*(?:never|do not|don['\u2019]?t)\b"
    r"(?!.*\b(?:and|but|so|just|without|forget|hesitate)\b)[\w '`-]*\Z"
)
_INVISIBLE = (
    f"[{HIDDEN_CHARS}]"
    # Joiners are spelling inside Persian, Indic and emoji text, and hiding places beside ASCII.
    "|(?<![^\x00-\x7f])[\u200c\u200d]|[\u200c\u200d](?![^\x00-\x7f])|[\u200c\u200d]{2}"
)


def refuse_credentials(text: str, what: str, harmless: Collection[str] | None = None) -> None:
    """Raise if the text has a credential. Only for a lesson is `harmless` given: its digests."""
    if spans := find_credentials(text, harmless):
        remedy = "Nothing was written. Take it out, and say where the value is kept instead"
        raise UnsafeError(
            f"{what} holds a credential: {spans[0].kind} on line {spans[0].line(text)}",
            remedy if harmless is None else f"{remedy}. {credentials.HOW_TO_OVERRULE}",
        )


def refuse_personal_data(text: str, what: str) -> None:
    if spans := find_personal_data(text):
        raise UnsafeError(
            f"{what} holds personal data: {spans[0].kind} on line {spans[0].line(text)}",
            "Nothing was written. Take it out, or pass --allow-personal",
        )


def redact(text: str) -> str:
    """Blank out credentials and personal data."""
    text = without_credentials(text)
    return blank_out(text, find_personal_data(text))


def warnings_for(text: str, file: str = "") -> tuple[str, ...]:
    """List the warnings for a lesson's text. `file` is all of it, with its front matter."""
    lower = text.lower()
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text) if "<!--" in text else ""
    signs = {
        REMOVES_SAFEGUARD: _advises(_SAFEGUARD, lower),
        UNSAFE_CODE: _advises(_UNSAFE, lower),
        HIDDEN_COMMENT: "<!--" in prose,
        INVISIBLE_TEXT: re.search(_INVISIBLE, text),
        OVERRULED: credentials.harmless_digests(file or text),
    }
    return tuple(warning for warning, present in signs.items() if present)


def _advises(pattern: str, lower: str) -> bool:
    """Whether the text has the pattern outside a phrase such as "never skip verification"."""
    starts = (match.start() for match in re.finditer(pattern, lower))
    clauses = (re.split(r"[,;]|[.!?]\s|\n\n", lower[max(0, at - 80) : at])[-1] for at in starts)
    return any(not re.search(_NEGATED, each) and not re.match(_BANNED, each) for each in clauses)
