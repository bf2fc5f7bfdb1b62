"""Values that are given to a secret's name: in code, config, a flag, SQL, a URL or a sentence.

The name says what kind of value to expect, and the gap between the two how surely one follows.
"""

import re
from typing import Literal

from reflectgit.base.text import words
from reflectgit.safety import secret_values as values
from reflectgit.safety.detector import Detector

Expected = Literal["password", "secret", "key"]

_NAME_CHARS = 60
_QUOTE = r"(?:\\?[\"'`]|[“”\u2018\u2019])"
_TYPE = r"(?:(?:[ ]?:[ ]?|[ ])(?:&?(?:str|string|String|bytes|SecretStr)\??|Optional\[str\]))?"
_OWNER = r"(?:[ ](?i:for|of|on|to|in|at)(?:[ ][^\s:=]{1,40}){1,6}?)?"
_GAP = rf"""
    {_QUOTE}?[\]*]{{0,2}}(?:
      (?P<assigned>{_TYPE}[ \t]{{0,24}}(?:[:?]=|=>|={{1,3}}|:(?!:))(?:\*\*)?[ \t]{{0,24}})
     |(?P<markup>>(?=[^\s<]{{1,200}}</|\w{{1,200}}+(?!\S))|[ ]value=|\r?\n[ \t]{{0,24}}value:[ ])
     |(?P<argument>(?:,[ ]?|\()(?={_QUOTE}[^\s"']{{1,200}}["']\)))
     |(?P<listed>,[ ]?(?={_QUOTE}))
     |(?P<said>{_OWNER}(?:[ ](?:(?:I|we)[ ]\w{{2,12}}|provided|given|used))?
        (?::|[ ]=|'s|,?[ ](?:is|was|are|to|be|it's|it[ ]is|which[ ]is)
        (?:[ ](?:now|still|always|just|currently|set[ ]to|changed[ ]to|reset[ ]to))?:?)[ ])
     |(?P<spaced>[ \t]{{1,24}}(?:[|-][ ])?)
    )
"""
VALUE = rf"""(?:
      [bruN]?(?:''|\"\")?\\?(?P<quote>["'`])(?P<quoted>[^"'`\\\n]{{4,4000}}+)(?=\\?(?P=quote))
     |(?:(?P<opened>{_QUOTE})|\*\*)?(?P<bare>(?:[^\s"'`“”\u2019,;\\()<>\[\]{{}}&]|&(?![\w.-]{{1,40}}=)){{4,}}+)
)"""

_SECRET_WORDS = words("auth credential credentials creds sessionid appid apikey pat bearer")
_SECRET_KEY_KINDS = words("""
    access account admin api app application auth client consumer deploy encryption hmac jwt
    licence license master private secret service session shared signing subscription webhook
""")
# Before `key` or `token`, these make it one that opens nothing.
_PUBLIC_KINDS = words("""
    cache cancellation composite config continuation cursor dedup dedupe design foreign gpg hash
    host i18n idempotency index issue lock lookup map next object page pagination partition pgp
    primary project pub public publishable query redis resume routing row s3 shard site sort
    storage sync translation unique
""")
# After a secret's name, these say that the value is something about the secret.
_DESCRIBING_WORDS = words("""
    age alg algo algorithm alias arn at attempts cache changed class cmd column command count
    created digest dir enabled encoder encoding encryption endpoint env error expiration expires
    expiry field file filename fingerprint format hash hashed hasher hashers header helper hint host
    id ids issuer label len length lifetime location manager max message method min mode name names
    param path pattern policy prefix prompt provider ref regex reset rotation rounds scheme scope
    sha size source stdin store strategy strength suffix timeout ttl type uri url user username
    validator var version
""")
_PROSE_WORDS = words("""
    a an and are at be cannot enter for from has in is it must no not of or password please should
    the this to was with you your
""")


def value_of(match: re.Match[str]) -> str:
    return match["quoted"] or match["bare"].rstrip(".:").removesuffix("**")


def is_password(value: str, *, surely: bool) -> bool:
    """Judge a value where a password goes. Unless it `surely` is one, it has to look like one."""
    if values.is_stand_in(value) or values.is_technical(value):
        return False
    if values.is_variable(value) and not (surely and value.isalnum()):
        return False
    if " " in value:
        spoken = value.lower().split()
        return surely and len(spoken) > 2 and _PROSE_WORDS.isdisjoint(spoken)
    return len(value) >= 6 and (surely or values.looks_chosen(value))


def _is_named_secret(match: re.Match[str]) -> bool:
    value = value_of(match)
    name, before = _whole_name(match)
    expected = _expected(name, before, spoken=bool(match["said"] or match["spaced"]))
    if not expected or _is_code(match, value) or _is_neighbour(match, name, before):
        return False
    surely = _is_surely_given(match, name, before)
    is_in_prose = bool(match["spaced"]) and not (surely or name.startswith("-"))
    if expected == "password":
        if _is_other_pass(match, name, is_in_prose=is_in_prose):
            return False
        if is_in_prose and re.fullmatch(r"[a-z0-9_.-]+|[A-Z]+-\d+", value):
            return is_password(value, surely=False) and bool(re.fullmatch(r"[a-z]+\d\w*", value))
        return is_password(value, surely=surely or _is_passphrase_line(match, value))
    if values.is_stand_in(value) or " " in value:
        return False
    if expected == "key":
        return _is_key(
            value, is_setting=name.isupper() or name[0] == "-" or before.endswith(("?", "&"))
        )
    if len(value) >= (20 if is_in_prose else 10) and values.is_random(value):
        return not re.fullmatch(values.UUID, value) or not is_in_prose
    if is_in_prose or len(value) < 10 or re.fullmatch(r"[a-z0-9]+(?:[-_./:][A-Za-z0-9]+)+", value):
        return False
    is_phrase = surely and len(value) >= 16 and value.isalpha() and value.islower()
    return is_password(value, surely=is_phrase)


def _is_neighbour(match: re.Match[str], name: str, before: str) -> bool:
    """Whether the value only stands beside the name: a list's next item, or a file's blob id."""
    if match["listed"]:
        return not name.startswith("--")
    is_path = before.endswith("/") or re.search(r"\.[a-z]{1,4}$", name)
    is_json_key = match.string.startswith(('": "', '\\": '), match.end("name"))
    return bool((is_path or is_json_key) and re.fullmatch(r"[0-9a-f]{12}", value_of(match)))


def _is_other_pass(match: re.Match[str], name: str, *, is_in_prose: bool) -> bool:
    """Whether `pass` is the verb, a test's result, or a verdict as in `--pass NAME=NOTE`."""
    if name == "--pass":
        return bool(re.match(r"[A-Za-z_ -]+=[^=]", value_of(match)))
    return (name.lower() == "pass" and is_in_prose) or (name == "PASS" and match["assigned"] != "=")


def _is_random_neighbour(match: re.Match[str]) -> bool:
    value = match["it"]
    is_mixed = not (value.islower() or value.isupper() or re.search(r"(?i)id\b", match["between"]))
    if not is_mixed or not values.is_random(value) or values.is_stand_in(value):
        return False
    return _expected(*_whole_name(match), spoken=True) in ("password", "secret")


def _whole_name(match: re.Match[str]) -> tuple[str, str]:
    """The name in which a clue stands, and the text before it."""
    before = match.string[max(0, match.start() - _NAME_CHARS) : match.start()]
    head = before[len(before.rstrip(_NAME_CHARACTERS)) :]
    return head + match["name"], before.removesuffix(head)


def _expected(name: str, before: str, *, spoken: bool) -> Expected | None:
    """What a name such as `DB_PASSWORD_STAGING` holds, by its last word that says so."""
    parts = values.pieces(name)
    if spoken or len(parts) == 1:
        parts = values.pieces(before)[-1:] * before.endswith(" ") + parts
    for at in range(len(parts) - 1, -1, -1):
        word, previous = parts[at], parts[at - 1] if at else ""
        if word in _DESCRIBING_WORDS and (previous, word) != ("session", "id"):
            return None
        if word.endswith(("password", "passwd", "passphrase", "passcode", "pwd")):
            return None if name in ("PWD", "OLDPWD") and not before.endswith(";") else "password"
        if re.fullmatch(r"(?:require|store|key|db|ssh|pg|root|admin)?pass|pw|psk|masterauth", word):
            return "password" if at == len(parts) - 1 or name.isupper() else None
        if word.endswith(("token", "key")) and previous in _PUBLIC_KINDS:
            return None
        if word.endswith(("secret", "token")) or not _SECRET_WORDS.isdisjoint(
            (word, previous + word)
        ):
            return "secret"
        if word.endswith("key") or (word == "login" and not spoken):
            is_secret = not _SECRET_KEY_KINDS.isdisjoint((previous, word.removesuffix("key")))
            return "secret" if is_secret else "key"
    return None


def _is_code(match: re.Match[str], value: str) -> bool:
    """Whether the value is the start of a call, a subscript or a template."""
    follows = match.string[match.end() : match.end() + 1]
    if not match["bare"] or match["markup"] or not follows or follows not in "([<{":
        return False
    return value.endswith(("$", "#", "%")) or not values.is_random(value)


def _is_surely_given(match: re.Match[str], name: str, before: str) -> bool:
    """Whether the syntax makes the value a literal, so that even a plain word is the secret."""
    is_quoted = (match["quote"] or match["opened"]) in ("'", '"')
    if match["assigned"] == "=" and (name.isupper() or name[0] == "-" or before.endswith(";")):
        return True
    if match["spaced"]:
        return (is_quoted and (name.isupper() or name[0] == "-")) or before.endswith("ENV ")
    if match["markup"] == ">":
        return before.endswith("<") and match.string.startswith("</", match.end())
    if match["said"]:
        return is_quoted and ("=" in match["said"] or " " in value_of(match))
    return is_quoted and bool(match["assigned"] or match["markup"] or match["argument"])


def _is_passphrase_line(match: re.Match[str], value: str) -> bool:
    """Whether a setting's line ends in a run of words, as `password: correcthorsebattery` does."""
    ends_line = match.string[match.end() : match.end() + 1] in ("", "\n", "\r")
    is_words = re.fullmatch(r"[a-z]{17,}|[a-z]+(?:-[a-z]+){3,}|[0-9]{6,}", value)
    return bool(ends_line and is_words and not match["spaced"])


def _is_key(value: str, *, is_setting: bool) -> bool:
    """Judge the value of a mere `key`, which in most code is an id or a hash."""
    if len(value) < 20 or not re.fullmatch(r"[\w+/%=-]+", value) or not values.is_random(value):
        return False
    if re.match(r"pk_|ssh-|AAAA", value) or re.search(values.UUID, value):
        return False
    is_one_run = re.search(r"[A-Za-z0-9+/%]{20}", value)
    return bool(is_one_run) and (is_setting or not re.search(r"[0-9a-fA-F]{20}", value))


_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_GIVEN = Detector(
    "a password or key",
    (
        *("pass", "pw", "psk", "secret", "token", "credential", "creds", "key"),
        *("sessionid", "appid"),
        *('auth"', "auth\\", "auth=", "auth:", "auth ", "_pat=", "_pat:", "_pat ", ".login"),
    ),
    rf"(?x)(?P<name>[\w.-]{{2,{_NAME_CHARS}}}+){_GAP}{VALUE}",
    _is_named_secret,
    starts_at_clue=True,
)
# In any other wording, a long random word close behind a secret's name is that secret.
_NEARBY = Detector(
    "a password or key",
    ("password", "secret", "token", "api key", "api_key", "apikey"),
    r"(?P<name>[\w.-]{3,60}+(?: key)?)(?P<between>[^\n]{0,40}?(?:\s{1,24}|[\"'`(]))"
    r"(?P<it>[A-Za-z0-9]{20,}+)(?![\w/+=(-]|\.\w)",
    _is_random_neighbour,
    starts_at_clue=True,
)
DETECTORS = (_GIVEN, _NEARBY)
