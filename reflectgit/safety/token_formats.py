"""Credentials that are known by their shape alone.

Vendors' formats come from detect-secrets, which is imported only for a long random word that
nothing here explains. The commonest are also listed here, so that a hook need not import it, and
with looser lengths, so that a token that was cut short is still found.
"""

import re
from functools import cache

from reflectgit.base.text import words
from reflectgit.safety.detector import Detector
from reflectgit.safety.secret_values import is_random, pieces

_LONGEST_WORD = 300
_RUN_CHARS = 20
_KEY_CHARS = 32  # only an access key's id, in capitals, is shorter
_HEX = b"0123456789abcdef"
# One table turns each letter and digit into `a`, and the other all that parts words into spaces.
_RUNS = bytes(97 if bytes([code]).isalnum() else code for code in range(256))
_WORDS = bytes(code if _RUNS[code] in b"a_.-" else 32 for code in range(256))
# These judge context, as we do ourselves, or take any hash of the right length for a key.
_UNUSED_PLUGINS = ("AzureStorageKeyDetector", "BasicAuthDetector", "JwtTokenDetector")
# Meta and Square, Airtable, Bitbucket, Alibaba, Amazon Bedrock, Mapbox and Dropbox.
_UNSEPARATED_KEY = (
    r"EAA\w{50,}|pat\w{14}\.[0-9a-f]{64}|ATBB\w{24,}|LTAI\w{16,20}|ABSK\w{100,}|s[kl]\.[\w.-]{60,}"
)
# Behind any other prefix, hex is taken for an id.
_KEY_PREFIXES = words("api key live lsv pat secret sgp sk token")
_ID_PREFIX = (
    r"(?i:sha\d+|md5|h1|nonce|toolu|srvtoolu|msg|req|resp|call|run|trace|chatcmpl|id|evt|user|org"
    r"|cus|price|prod|sub|pi|ch|cs|pm|seti|acct|asst|thread|pk|phc|file|tmp|cache|build|commit|hash)[-_]|AC[0-9a-f]{32}"
)


def _is_no_example(match: re.Match[str]) -> bool:
    token = match[0]
    is_made_up = re.search(r"(?i)example|your[-_]|placeholder|redacted|x{6}|0{16}", token)
    return not is_made_up and len(set(token[-16:])) > 2


def _is_random_token(match: re.Match[str]) -> bool:
    """Tell a key from a long hyphenated name that happens to start alike."""
    return _is_no_example(match) and bool(re.search(r"(?=[a-z]*[0-9A-Z])[A-Za-z0-9]{12}", match[0]))


def _is_vendors_token(match: re.Match[str]) -> bool:
    word = match[0].strip(".")
    if len(word) > _LONGEST_WORD or re.fullmatch(r"[0-9a-fA-F.-]+", word):
        return False
    run = max(re.findall(r"[A-Za-z0-9]*", word), key=len)
    if len(run) < _RUN_CHARS or re.match(_ID_PREFIX, word) or not _is_no_example(match):
        return False
    is_name = len(pieces(run)) < len(run) / 4 and not run.isupper() and not run.islower()
    if is_name or not (run.isupper() or is_random(run)):
        return False
    clued = (known for known in _LISTED if any(clue in word.lower() for clue in known.clues))
    if any(re.search(known.pattern, word) for known in clued):
        return False
    if re.search(r"\.[a-z]{2,5}$", word):  # a file named for its hash
        return False
    if _is_prefixed_key(word):
        return True
    is_short = len(word) < _KEY_CHARS and not (word.isupper() and word[0].isalpha())
    before = match.string[max(0, match.start() - 24) : match.start()]
    if is_short or re.search(r"[?&]\w+=$", before):  # a query's values are judged by their names
        return False
    return any(shape.match(word) for shape in _vendors_formats())


def _is_prefixed_key(word: str) -> bool:
    """Whether the word has the form that most new keys take: a short prefix and a random body."""
    prefixed = r"(?:(?:[a-z0-9]{1,10}|[A-Z]{2,10})[_-]){1,3}([A-Za-z0-9][\w-]{27,})"
    if not (parts := re.fullmatch(prefixed, word)):
        return bool(re.fullmatch(_UNSEPARATED_KEY, word))
    is_hex = re.fullmatch(r"[0-9a-fA-F_-]+", parts[1])
    return not is_hex or not _KEY_PREFIXES.isdisjoint(pieces(word[: parts.start(1)]))


@cache
def _vendors_formats() -> list[re.Pattern[str]]:
    """Take only the plugins' patterns: the library's own scan may verify a key over the network."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    plugins = get_mapping_from_secret_type_to_class().values()
    used = (plugin for plugin in plugins if plugin.__name__ not in _UNUSED_PLUGINS)
    return [pattern for plugin in used for pattern in getattr(plugin, "denylist", ())]


_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----"
    r"(?!`|[,.]? [a-z]{1,12} |(?:\s|\\n)*(?:\.\.\.|…|<|\$|\{))"  # a mention, or a stand-in
    r"(?:[\w\s+/=:,\\]|-(?!-))*+(?:-----END [A-Z ]{0,40}-----)?"
)
_WEB_TOKEN = r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"
_SAMPLE_END = "V_adQssw5c"  # of the web token that every tutorial copies
# Each pattern, by its kind and its clues.
_FORMATS = {
    ("an AWS access key", "akia asia"): r"(?<![A-Z0-9])(?:AKIA|ASIA)[A-Z0-9]{16}",
    ("an AWS secret key", "secret_access_key"): (
        r"(?i)secret_access_key\W{1,6}(?P<it>[A-Za-z0-9/+]{40})"
    ),
    ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_"): (
        r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}"
    ),
    ("a GitLab token", "glpat- glrt- gldt- glptt- glcbt-"): r"gl(?:pat|rt|dt|ptt|cbt)-[\w-]{20,}",
    ("a Slack token", "xox xapp-"): r"(?:xox[abeprs]|xapp)-[0-9][\w-]{9,}",
    ("a webhook address", "hooks.slack.com webhook"): (
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
        r"|\.office\.com/webhook(?:b2)?)/(?P<it>[\w/@-]{24,})"
    ),
    ("a Stripe key", "k_live_ k_test_ whsec_"): r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    ("an API key", "sk-ant- sk-proj-"): r"sk-(?:ant|proj)-[\w-]{24,}",
    ("a Google key", "aiza ya29. gocspx-"): r"(?:AIza|ya29\.|GOCSPX-)[\w-]{28,}",
    ("a registry token", "npm_ pypi-ag hf_ dckr_pat_"): (
        r"\b(?:npm_[A-Za-z0-9]{36}|pypi-Ag[\w-]{40,}|hf_[A-Za-z0-9]{30,}|dckr_pat_[\w-]{20,})"
    ),
    ("a service token", "sg. dop_v1_ shpat_ hvs. age-secret-key-"): (
        r"\b(?:SG\.[\w-]{16,32}\.[\w-]{30,}|(?:dop_v1|shpat)_[0-9a-f]{32,}|hvs\.[\w-]{24,}"
        r"|AGE-SECRET-KEY-1[0-9A-Z]{40,})"
    ),
    # Formats that the library lacks, and whose hex or punctuation hides them from the general form.
    (
        "a service token",
        "dapi shp _v1_ pmak- nrak- rubygems_ pul- sbp_ bkua_ sntry xkeysib- pplx- figd_ tskey- "
        "atatt dp.pt. dp.st. .atlasv1. :aa q~",
    ): (
        r"(?<![A-Za-z0-9])(?:(?:dapi|shp(?:ca|pa|ss)_|do[or]_v1_|PMAK-|rubygems_|pul-|sbp_|bkua_"
        r"|sntryu_|xkeysib-|pplx-)[0-9a-f][0-9a-f-]{31,}|NRAK-[A-Z0-9]{27}|tskey-[a-z]+-[\w-]{24,}"
        r"|(?:figd_|sntrys_|ATATT3|dp\.[ps]t\.|\w{14}\.atlasv1\.)[\w=-]{36,}"
        r"|(?:bot)?[0-9]{8,10}:AA[\w-]{30,}|[\w.~-]{3}[78]Q~[\w.~-]{31,34})"
    ),
}
_LISTED = (
    Detector("a private key", ("private key",), _PRIVATE_KEY),
    *(Detector(k, tuple(clues.split()), p, _is_no_example) for (k, clues), p in _FORMATS.items()),
    Detector("an API key", ("sk-",), r"(?<![A-Za-z0-9])sk-[\w-]{20,}", _is_random_token),
    Detector("a JSON web token", ("eyj",), _WEB_TOKEN, lambda m: not m[0].endswith(_SAMPLE_END)),
)
# The lookaheads turn away hashes and ordinary long names without a call to Python.
_LONG_WORD = (
    r"(?<![\w.+/-])(?=[\w.-]{20})(?![0-9a-f]++(?![\w-]))(?=[\w.-]{0,60}?[A-Za-z0-9]{20})[\w.-]++"
)
_UNLISTED = Detector("a service token", ("",), _LONG_WORD, _is_vendors_token)


def detectors_for(text: str) -> tuple[Detector, ...]:
    """Choose the detectors that could match: an unlisted token needs a long run of letters and digits."""
    data, run = text.encode("utf-8", "replace"), b"a" * _RUN_CHARS
    if run in data.translate(_RUNS):
        unhashed = (word for word in data.translate(_WORDS).split() if word.strip(_HEX))
        if any(run in word.translate(_RUNS) for word in unhashed if len(word) >= _RUN_CHARS):
            return (*_LISTED, _UNLISTED)
    return _LISTED
