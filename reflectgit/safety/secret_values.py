"""Judge a value by its own look: is it a vendor's token, random, chosen, or a stand-in?

Vendors' formats come from detect-secrets, which is imported only for a long random word that
nothing here explains. The commonest are also listed here, so that a hook need not import it, and
with looser lengths, so that a token that was cut short is still found.
"""

import re
from functools import cache

from reflectgit.base import words
from reflectgit.safety.detector import Detector

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

_RANDOM_RUN_CHARS = 8
# Of a name's characters, at least this share lies in pieces that can be pronounced.
_NAME_SHARE = 0.6

_VARIABLE_OR_MASK = (
    r"^(?:\$(?:[{(]|[A-Za-z_]+\d?\b|[A-Z_][A-Z0-9_]*\b|\d\b)|\$(?:2[aby]|argon2|pbkdf2|[156]\$)"
    r"|[<{\[(]|\+.*\+$|%(?:[({]|\w+%|[sdv]\b)|#\{|[@:&*!][a-z_]+$|--?[a-z-]+(?:=|$)|ENC[\[(]|[a-z]+\|[a-z]+\b)"
    r"|\$\{|\{\{|\.\.\.|…|\*\*\*|•|(?i:x{4})|0{8}"
)
_MARKED_AS_MADE_UP = (
    r"(?i)redacted|example|placeholder|change[-_]?(?:me|it|this)|replace[-_]?(?:me|with|this)"
    r"|your[-_]|dummy|not[-_]?a?[-_]?(?:real|secret)|do[-_]?not[-_]?use"
)
_LOCATION = (
    r"(?:~|\.{0,2})(?:/[\w.-]+)+/?|[a-z][\w+]*://.*|(?:arn|env|file|vault|ssm|secret|op):.*"
    r"|[a-z0-9_.-]+(?:/[\w.#-]+)+|[\w.+-]+@[a-z0-9.-]+\.[a-z]{2,}"
    r"|[\w.-]+\.(?:py|[jt]sx?|go|rb|rs|java|md|txt|json|ya?ml|toml|env|pem|key|p12|jks|sh|html)"
)
_TECHNICAL_TERM = (
    r"(?:(?<![A-Za-z])|(?![a-z]))"  # at a word's start: `Sprint24` has no `int24`
    r"(?i:argon2(?:id|i|d)?|pbkdf2|(?:hmac|(?:hmac)?sha|md|crc|blake|ripemd|murmur|keccak)[-_]?\d+[bs]?"
    r"|base[-_]?\d\d|b64|[hrep]s(?:256|384|512)|(?:aes|rsa|rc|ecdsa|p)[-_]?(?:128|192|256|384|\d{4})"
    r"|(?:ed|x|curve)25519|secp\d+[kr]1|x?chacha20|poly1305|3des|x\.?509|pkcs#?\d+|utf[-_]?\d+"
    r"|latin-?1|(?:windows-|cp)125\d|iso-?\d+|rfc-?\d+|cve-[\d-]+|(?:oauth|saml|fido|ntlm|tls|http|uuid|ipv)v?[\d.]+"
    r"|1password|aws4|auth0|[2m]fa|k8s|ec2|[il]1[08]n|u?int\d+|(?:var)?char\d+|sha2|\bs3\b|\bv\d+\b"
    r"|^\d[\d.-]*(?=(?-i:[a-z]{1,10}|[KMG]i?B)\b))"
)
# Words that a stand-in is made of, as in `my_db_password`, and that products ship as a default.
_GENERIC_WORDS = words("""
    a access admin api app auth bar baz bearer client correct current data database db default demo
    dev development empty false foo foobar guest here hidden id incorrect insecure invalid jwt key
    local localhost masked minio minioadmin mongo my mypass mypassword mysecret mysecretpassword
    mysql name new nil none null old optional pass passphrase passwd password postgres postgresql
    pw pwd rabbitmq redis refresh required root secret some str string test testing testpass
    testpassword text the token true undefined unset user username valid value wrong
""")
_STAND_IN_WORDS = words("fake goes here insert mock sample tbd todo your")
_SHORT_WORDS = words("""
    add as at by cfg ctx db dns ftp html http https id if in is js jwt no of on or pwd rpc sql src
    ssh ssl str tcp tls to up xml
""")
_AWKWARD = r"[^aeiouy]{6}|q[^ul]|[jvz][^aeiouy]|[^aeiounl][xz]"
_SECRET_WORDS = words("key pass passwd password pw pwd secret secrets token")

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


def pieces(text: str) -> list[str]:
    """Split a name into its words and numbers, in lower case."""
    return [piece.lower() for piece in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", text)]


def is_random(value: str) -> bool:
    """Whether a machine made the value up: it has a run of characters that spell nothing."""
    if re.search(UUID, value):
        return True
    runs = re.findall(rf"[A-Za-z0-9]{{{_RANDOM_RUN_CHARS},}}", re.sub(_TECHNICAL_TERM, " ", value))
    return any(_spells_nothing(run) for run in runs if not run.isdigit())


def is_stand_in(value: str) -> bool:
    """Whether the value is a placeholder, a variable, a mask, a place or a well-known default."""
    if re.search(_VARIABLE_OR_MASK, value) or re.search(_MARKED_AS_MADE_UP, value):
        return True
    if len(set(value)) < 3 or re.match(r"[a-z][\w+]*://|arn:", value):
        return True
    if is_random(value):
        return False
    parts = pieces(value)
    is_disguised = re.search(r"[a-z][0-9][a-z]", value)  # as in `Wint3rIsHere`
    if re.fullmatch(_LOCATION, value) or not (is_disguised or _STAND_IN_WORDS.isdisjoint(parts)):
        return True
    if value.islower() and {"test", "my"}.intersection(parts):
        parts = [part for part in parts if part not in ("1", "2", "123")]
    is_plain = re.fullmatch(r"[\w .-]+", value)
    return bool(is_plain) and _GENERIC_WORDS.issuperset(parts)


def is_variable(value: str) -> bool:
    """Whether the value reads as a name in code, such as `DB_PASS` or `settings.api_key`."""
    if not re.fullmatch(r"[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)*!?", value):
        return False
    if re.search(r"[0-9]{2}", re.sub(_TECHNICAL_TERM, "", value)) or is_random(value):
        return False
    if re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+|[a-z_]\w*(?:\W+\w+)+!?", value):
        return True
    is_plain = re.fullmatch(r"[^0-9!]+(?:V[0-9][^0-9!]*)?|[a-z_]+[12]", value)
    return bool(is_plain) and not _SECRET_WORDS.isdisjoint(pieces(value))


def is_technical(value: str) -> bool:
    """Whether the value names an algorithm, a format, a size or a version."""
    rest, count = re.subn(_TECHNICAL_TERM, "-", value)
    if re.fullmatch(r"(?i)[0-9]+(?:[.:/-][0-9]+)+[\w/]{0,5}|[bs]crypt|plaintext", value):
        return True
    return count > 0 and bool(re.fullmatch(r"[A-Za-z_./+-]*(?:[-_][0-9]{1,4}\b[A-Za-z-]*)?", rest))


def looks_chosen(value: str) -> bool:
    """Whether the value stands out from prose and code as a password does."""
    if not re.search(r"[^\W\d_]", value) or is_technical(value) or is_variable(value):
        return False
    if len(value) >= 10 and value.isalpha():
        return is_random(value) or sum(not _is_pronounceable(p) for p in pieces(value)) > 1
    return bool(re.search(r"[0-9]|[@#$%^&*!]\w|[a-z][A-Z]\w*[!#$%]$", value)) or is_random(value)


def _spells_nothing(run: str) -> bool:
    parts = pieces(run)
    if len(parts) == 1:  # one case and no digits: only the vowels can tell
        return len(run) >= 20 and not _is_pronounceable(parts[0])
    if len(parts) == 2 and len(run) < 16:
        return False
    return sum(len(part) for part in parts if _is_pronounceable(part)) < _NAME_SHARE * len(run)


def _is_pronounceable(piece: str) -> bool:
    if piece in _SHORT_WORDS:
        return True
    vowels = sum(map(piece.count, "aeiouy"))
    is_hex = len(piece) < 5 and not piece.strip("abcdef")
    has_vowels = len(piece) > 2 and vowels * 6 >= len(piece)
    return has_vowels and not is_hex and not re.search(_AWKWARD, piece)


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
