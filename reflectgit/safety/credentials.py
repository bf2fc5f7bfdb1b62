"""Find credentials: tokens with a known shape, and values given to a secret's name."""

import re

from reflectgit.safety.detector import Detector, SensitiveSpan, blank_out, detect

_PLACEHOLDER = (
    r"(?i)^[$<{%\[(*]|redacted|example|placeholder|changeme|change[-_]me|your[-_]|xxxx|\.\.\.|…"
    r"|\*\*\*|^(?:pass|password|passwd|secret|token|pwd)$"
)
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<=_)pass|pwd|secret(?:_key_base)?|token|credentials?|sessionid"
    r"|(?:api|access|secret|private|auth|account|signing|encryption)[-_ ]?key)"
)


def _is_literal(match: re.Match[str]) -> bool:
    return not re.search(_PLACEHOLDER, match["it"])


def _is_real_login(match: re.Match[str]) -> bool:
    """Tell a login from a placeholder, and from every tutorial's `postgres:postgres@localhost`."""
    is_local = match.string.startswith(("localhost", "127.0.0.1"), match.end())
    return _is_literal(match) and not (is_local and match[0] == f"://{match['it']}:{match['it']}@")


def _is_random(match: re.Match[str]) -> bool:
    """Tell a key from a long hyphenated name that happens to start alike."""
    return bool(re.search(r"(?=[a-z]*[0-9A-Z])[A-Za-z0-9]{12}", match[0]))


def _is_secret_value(match: re.Match[str]) -> bool:
    """Tell `password = "hunter2!"` from `token = read_token()` and from prose."""
    value = match["it"].rstrip(".")
    names_something = (
        r"[A-Z]+(?:_[A-Z0-9]+)+|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|[~.]*/[a-z0-9_./-]*|\w+://.*"
        r"|[0-9.]+-?[a-z]{0,8}|(?:[a-z]+[0-9]{0,3}|[0-9]{1,4})(?:[-_/][a-z]+[0-9]{0,3})+"
    )
    is_blob_in_record = match["gap"] == '": "' and re.fullmatch(r"[0-9a-f]{12}", value)
    is_call = match.string.startswith(("(", "["), match.end()) and re.fullmatch(r"[\w.]+", value)
    if not _is_literal(match) or is_blob_in_record or is_call:
        return False
    is_password = match["name"].lower().startswith(("pass", "pwd"))
    if is_password and match["gap"][-1] in "\"'" and match["gap"].strip("\"' ") in ("=", ":"):
        return not re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+", value)
    if re.fullmatch(names_something, value) or len(value) < (7 if is_password else 12):
        return False
    has_letter, has_digit = re.search(r"[A-Za-z]", value), re.search(r"[0-9]", value)
    return bool(has_letter and (has_digit or (len(value) >= 32 and "_" not in value)))


_DETECTORS = (
    Detector(
        "a private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----(?!`|[,.]? [a-z]{1,12} )"  # not a mention
        r"(?:[\w\s+/=:,\\]|-(?!-))*+(?:-----END [A-Z ]{0,40}-----)?",
    ),
    Detector("an AWS access key", ("akia", "asia"), r"(?<![A-Z0-9])(?:AKIA|ASIA)[A-Z0-9]{16}"),
    Detector(
        "an AWS secret key",
        ("secret_access_key",),
        r"(?i)secret_access_key\W{1,6}(?P<it>[A-Za-z0-9/+]{40})",
    ),
    Detector(
        "a GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
    ),
    Detector("a GitLab token", ("glpat-", "glrt-", "gldt-"), r"gl(?:pat|rt|dt)-[\w-]{20,}"),
    Detector("a Slack token", ("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-[0-9][\w-]{9,}"),
    Detector(
        "a webhook address",
        ("hooks.slack.com", "/api/webhooks/"),
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<it>[\w/-]{24,})",
    ),
    Detector(
        "a Stripe key",
        ("k_live_", "k_test_", "whsec_"),
        r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    ),
    Detector("an API key", ("sk-",), r"(?<![A-Za-z0-9])sk-[\w-]{20,}", _is_random),
    Detector("an API key", ("sk-ant-", "sk-proj-"), r"sk-(?:ant|proj)-[\w-]{24,}"),
    Detector("a Google key", ("aiza", "ya29.", "gocspx-"), r"(?:AIza|ya29\.|GOCSPX-)[\w-]{28,}"),
    Detector(
        "a registry token",
        ("npm_", "pypi-ag", "hf_", "dckr_pat_"),
        r"\b(?:npm_[A-Za-z0-9]{36}|pypi-Ag[\w-]{40,}|hf_[A-Za-z0-9]{30,}|dckr_pat_[\w-]{20,})",
    ),
    Detector(
        "a service token",
        ("sg.", "dop_v1_", "shpat_", "hvs.", "age-secret-key-"),
        r"\b(?:SG\.[\w-]{16,32}\.[\w-]{30,}|(?:dop_v1|shpat)_[0-9a-f]{32,}|hvs\.[\w-]{24,}"
        r"|AGE-SECRET-KEY-1[0-9A-Z]{40,})",
    ),
    Detector("a JSON web token", ("eyj",), r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"),
    Detector(
        "a password in a URL",
        ("://",),
        r"://[^\s/:@]{0,100}:(?P<it>[^\s/@]{3,200})@",
        _is_real_login,
    ),
    Detector(
        "an authorization header",
        ("bearer ", "authorization"),
        r"(?i)(?:bearer|authorization\W{1,4}(?:basic|token)) +"
        r"(?P<it>(?-i:(?=[A-Za-z._-]{0,200}[0-9=]|[a-z]{0,8}(?:[A-Z]{2}|[A-Z][a-z][A-Z])))"
        r"[\w.~+/-]{16,}=*)",
        _is_literal,
    ),
    Detector(
        "a password or key",
        ("pass", "pwd", "secret", "token", "credential", "key", "sessionid"),
        rf"(?i)(?P<name>{_SECRET_NAME})"
        r"(?P<gap>\\?[\"'`*]{0,2}(?:[ \t]{0,8}(?::=|=>|[:=])|[ \t]is(?=[ \t]))(?:\*\*)?[ \t]{0,8}"
        r"\\?[\"'`]?)"
        r"(?P<it>[^\s\"'`,;\\()<>\[\]{}:=]{6,500}+=*)",
        _is_secret_value,
    ),
    Detector(
        "a key",
        ("_key", "sig="),
        r"(?:_KEY ?[:=] ?[\"']?|[?&]sig=)(?P<it>(?=[A-Za-z]{0,99}[0-9])[A-Za-z0-9+/%]{24,}=*)",
        _is_literal,
    ),
    Detector(
        "a password",
        ("-u ", "--user", "--password", "mysql", "<password>"),
        r"(?:(?<!\S)(?:-u|--user) [\w.@-]{1,60}:|--password |\bmysql\w*(?: \S{1,60}){0,8}? -p|<password>)"
        r"(?P<it>(?=[^\s<]{0,60}[A-Za-z])(?=[^\s<]{0,60}[0-9])[^\s<`\"']{6,200})",
        _is_literal,
    ),
)


def find_credentials(text: str) -> list[SensitiveSpan]:
    return detect(text, _DETECTORS)


def without_credentials(text: str) -> str:
    return blank_out(text, find_credentials(text))


def credential_fault(kind: str) -> str:
    return f"holds a credential: {kind}. Take it out, and revoke it if it was ever shared"
