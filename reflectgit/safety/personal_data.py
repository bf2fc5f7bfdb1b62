"""Find personal data, and pass the technical strings that resemble it."""

import re

from reflectgit.safety.detector import Detector, SensitiveSpan, detect

_RESERVED_DOMAIN = r"(?:^|\.)(?:example\.(?:com|org|net)|example|test|invalid|localhost)$"
_FILE_ENDING = r"\.(?:transpose|png|jpe?g|svg|gif|webp|service|socket|timer|json|js|ts|py|patch)$"
_NETWORK_TALK = r"(?i)\b(?:ip|address|host|server|dns|proxy|gateway|ssh|ping|at)\b|://|@"
_VERSION_TALK = r"(?i)(?:\b(?:version|release|build|ver|v)s?\W{0,3}|[=<>~]=\s?)$"
_DOCUMENTATION_NETWORKS = ("192.0.2.", "198.51.100.", "203.0.113.", "2001:db8:")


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
    return not (
        address.is_loopback
        or address.is_unspecified
        or str(address).startswith((*_DOCUMENTATION_NETWORKS, "255."))
        or is_version
        or is_network
    )


def _is_phone_length(match: re.Match[str]) -> bool:
    return 9 <= sum(map(str.isdigit, match[0])) <= 15


_DIGITS = tuple("0123456789")
_DETECTORS = (
    Detector(
        "an e-mail address",
        ("@",),
        r"(?<![\w.+-])[\w.+-]{1,64}@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}\b",
        _is_mailbox,
    ),
    Detector(
        "an IP address",
        (".",),
        r"(?<![\w.-])(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?![\w-]|\.\w)",
        _is_host_address,
    ),
    Detector(
        "an IP address",
        (":",),
        r"(?<![\w:])[0-9A-Fa-f]{4}(?::[0-9A-Fa-f]{0,4}){2,7}(?![\w:])",
        _is_host_address,
    ),
    Detector(
        "a phone number",
        _DIGITS,
        r"(?<![\w.+/-])(?:\+[1-9][0-9]{0,2}(?:[ .-]?\(?[0-9]{1,4}\)?){2,5}"
        r"|(?:1-)?(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[-.])[0-9]{3}[-.][0-9]{4}"
        r"|0[1-9][0-9]{1,3} [0-9]{3,4} ?[0-9]{3,4})(?![\w-]|\.[0-9])",
        _is_phone_length,
    ),
    Detector(
        "a street address",
        _DIGITS,
        r"\b[0-9]{1,5}[A-Za-z]? (?:(?:[A-Z][a-z]{0,20}\.?|[0-9]{1,3}(?:st|nd|rd|th)) ){1,3}"
        r"(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|Drive|Court|Parkway|Terrace"
        r"|Square|Way|Place)\b"
        r"|\b[A-ZÄÖÜ][a-zäöüß]{2,30}(?:straße|strasse|str\.|gasse|straat) [0-9]{1,4}\b",
    ),
)


def find_personal_data(text: str) -> list[SensitiveSpan]:
    return detect(text, _DETECTORS)
