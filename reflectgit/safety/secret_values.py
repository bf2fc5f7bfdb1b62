"""Judge a value by its own look: is it random, chosen as a password, or a stand-in for one?"""

import re

from reflectgit.base.text import words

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
