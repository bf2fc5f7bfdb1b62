"""Find personal data and unsafe advice, and say what is refused, redacted or kept with a warning."""

import re
from collections.abc import Collection

from reflectgit.base import UnsafeError
from reflectgit.base.text import HIDDEN_CHARS
from reflectgit.safety import credentials
from reflectgit.safety.credentials import HOW_TO_OVERRULE, find_credentials, without_credentials
from reflectgit.safety.detector import Detector, SensitiveSpan, blank_out, detect

_MAILBOX = r"(?<![\w.+-])[\w.+-]{1,64}@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}\b"
_IPV4 = r"(?<![\w.-])(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?![\w-]|\.\w)"
_IPV6 = r"(?<![\w:])[0-9A-Fa-f]{4}(?::[0-9A-Fa-f]{0,4}){2,7}(?![\w:])"
_PHONE = (
    r"(?<![\w.+/-])(?:\+[1-9][0-9]{0,2}(?:[ .-]?\(?[0-9]{1,4}\)?){2,5}"
    r"|(?:1-)?(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[-.])[0-9]{3}[-.][0-9]{4}"
    r"|0[1-9][0-9]{1,3} [0-9]{3,4} ?[0-9]{3,4})(?![\w-]|\.[0-9])"
)
_STREET = (
    r"\b[0-9]{1,5}[A-Za-z]? (?:(?:[A-Z][a-z]{0,20}\.?|[0-9]{1,3}(?:st|nd|rd|th)) ){1,3}"
    r"(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|Drive|Court|Parkway|Terrace"
    r"|Square|Way|Place)\b"
    r"|\b[A-ZÄÖÜ][a-zäöüß]{2,30}(?:straße|strasse|str\.|gasse|straat) [0-9]{1,4}\b"
)
_RESERVED_DOMAIN = r"(?:^|\.)(?:example\.(?:com|org|net)|example|test|invalid|localhost)$"
_FILE_ENDING = r"\.(?:transpose|png|jpe?g|svg|gif|webp|service|socket|timer|json|js|ts|py|patch)$"
_NETWORK_TALK = r"(?i)\b(?:ip|address|host|server|dns|proxy|gateway|ssh|ping|at)\b|://|@"
_VERSION_TALK = r"(?i)(?:\b(?:version|release|build|ver|v)s?\W{0,3}|[=<>~]=\s?)$"
_DOCUMENTATION_NETWORKS = ("192.0.2.", "198.51.100.", "203.0.113.", "2001:db8:")

REMOVES_SAFEGUARD = "advises removing a safeguard"
UNSAFE_CODE = "shows unsafe code"
HIDDEN_COMMENT = "has an HTML comment, which a rendered page hides"
INVISIBLE_TEXT = "has invisible, bidirectional or control characters"
OVERRULED = "holds what looks like a credential, which its author declared harmless"
WARNINGS = (REMOVES_SAFEGUARD, UNSAFE_CODE, HIDDEN_COMMENT, INVISIBLE_TEXT, OVERRULED)

_SAFEGUARD = Detector(
    REMOVES_SAFEGUARD,
    (
        *("skip", "bypass", "disabl", "ignor", "circumvent", "evade", "turn", "switch", "get a"),
        *("--", "verify", "_verify", "ssl", "reject", "chmod", "insecure", "stricthost", "curl"),
    ),
    r"\b(?:skip(?:ping)?|bypass(?:ing)?|disabl(?:e|ing)|ignor(?:e|ing)|circumvent|evade"
    r"|(?:turn|switch)(?:ing)? off|get around)\s+(?:[\w'-]+\s+){0,3}?"
    r"(?:verification|validation|authenticat\w+|authori[sz]ation|auth|rate[ -]?limit\w*|tls|ssl"
    r"|csrf|cors|certificates?|signatures?|security|sandbox|selinux|firewall|2fa|mfa|captcha"
    r"|code review|branch protection|permission checks?|pre-commit|safety checks?)\b"
    r"|--no-verify\b|--insecure\b|--no-check-certificate|--dangerously-|\bverify\s?=\s?false"
    r"|sslverify\W{1,3}false|rejectunauthorized\W{1,3}false|chmod (?:-r )?0?777"
    r"|insecureskipverify\W{1,3}true|stricthostkeychecking\W{1,3}no|\bcurl -[a-z]{0,3}k"
    r"|reject_unauthorized\W{1,2}0|ssl_no_verify|_verify\s?=\s?false|sslmode=disable",
    starts_at_clue=True,
)
_UNSAFE = Detector(
    UNSAFE_CODE,
    ("eval", "exec", "shell", "os.", "pickle.", "yaml.", "curl", "wget", "rm -", "dangerously"),
    r"(?<![\w.])(?:eval|exec)\s?\(\s?[^)\s]|\beval`? (?:on|of|the) (?:\w+ ){0,2}input"
    r"|\bshell\s?=\s?true|\bos\.system\(|\bpickle\.loads?\(|\byaml\.unsafe_load\("
    r"|\b(?:curl|wget)\b[^|\n]{0,200}\|\s?(?:sudo )?(?:ba|z)?sh\b|\brm -rf [/~](?![\w.])"
    r"|dangerouslysetinnerhtml",
    starts_at_clue=True,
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


def _is_mailbox(match: re.Match[str]) -> bool:
    user, domain = match[0].lower().split("@")
    is_robot = user in ("git", "noreply", "no-reply")
    return not is_robot and not re.search(f"{_RESERVED_DOMAIN}|{_FILE_ENDING}", domain)


def _is_host_address(match: re.Match[str]) -> bool:
    import ipaddress

    try:
        address = ipaddress.ip_address(match[0])
    except ValueError:
        return False
    if address.version == 6 and not re.search(r"[0-9]", match[0]):
        return False  # `Face::add` in C++ or Rust
    before = match.string[max(0, match.start() - 24) : match.start()]
    after = match.string[match.end() : match.end() + 4]
    is_version = re.search(_VERSION_TALK, before)
    if address.version == 4 and not re.search(_NETWORK_TALK, before) and not after.startswith(":"):
        # Such as 4.8.0.76 and 120.0.0.0, but not 8.8.8.8.
        is_version = is_version or re.match(r"(\d)\.(?!\1\.)|.*\.0\.0$", match[0])
    is_network = re.match(r"/[0-9]", after) and match[0].endswith((".0", "::"))
    is_reserved = str(address).startswith((*_DOCUMENTATION_NETWORKS, "255."))
    is_local = address.is_loopback or address.is_unspecified
    return not (is_local or is_reserved or is_version or is_network)


_DIGITS = tuple("0123456789")
_PERSONAL_DATA = (
    Detector("an e-mail address", ("@",), _MAILBOX, _is_mailbox),
    Detector("an IP address", (".",), _IPV4, _is_host_address),
    Detector("an IP address", (":",), _IPV6, _is_host_address),
    Detector("a phone number", _DIGITS, _PHONE, lambda m: 9 <= sum(map(str.isdigit, m[0])) <= 15),
    Detector("a street address", _DIGITS, _STREET),
)


def find_personal_data(text: str) -> list[SensitiveSpan]:
    """Find personal data, and pass the technical strings that resemble it."""
    return detect(text, _PERSONAL_DATA)


def refuse_credentials(text: str, what: str, harmless: Collection[str] | None = None) -> None:
    """Raise if the text has a credential. Only for a lesson is `harmless` given: its digests."""
    if spans := find_credentials(text, harmless):
        fault = f"{what} holds a credential: {spans[0].kind} on line {spans[0].line(text)}"
        remedy = "Nothing was written. Take it out, and say where the value is kept instead"
        raise UnsafeError(fault, remedy if harmless is None else f"{remedy}. {HOW_TO_OVERRULE}")


def refuse_personal_data(text: str, what: str) -> None:
    if spans := find_personal_data(text):
        fault = f"{what} holds personal data: {spans[0].kind} on line {spans[0].line(text)}"
        raise UnsafeError(fault, "Nothing was written. Take it out, or pass --allow-personal")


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


def _advises(advice: Detector, lower: str) -> bool:
    """Whether the text has the pattern outside a phrase such as "never skip verification"."""
    starts = (span.start for span in detect(lower, [advice]))
    clauses = (re.split(r"[,;]|[.!?]\s|\n\n", lower[max(0, at - 80) : at])[-1] for at in starts)
    return any(not re.search(_NEGATED, each) and not re.match(_BANNED, each) for each in clauses)
