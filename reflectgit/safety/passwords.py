"""Find passwords and keys that have no shape of their own, by their name or by their place.

A name may stand in code, config, a flag, SQL, a URL or a sentence. It says what kind of value to
expect, and the gap between the two how surely one follows. It may also head a column or a block of
code. A place is in a URL, a header, a command or a statement.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Literal

from reflectgit.base import words
from reflectgit.safety import secret_values as values
from reflectgit.safety.detector import Detector, SensitiveSpan, detect

_Expected = Literal["password", "secret", "key"]

_NAME_CHARS = 60
_RULED = "| \t\r"  # what stands around a table's row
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
_VALUE = rf"""(?:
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

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

# Arguments stand apart by a space, or as a failed command's are printed: `['mysql', '-p…']`.
_APART = r"(?:[\"'],[ ][\"']|[ ])"
_ARGUMENTS = (
    rf"(?:(?:{_APART}|[ ]\\\n[ ]{{0,12}})(?:(?![\"'],)[^\s|;&]){{1,120}}+){{0,12}}?{_APART}"
)
# What follows each program's name, up to the password.
_COMMANDS = {
    "mysql mariadb 7z": rf"\w{{0,8}}{_ARGUMENTS}-p",
    "login sshpass mongo cqlsh": rf"\w{{0,8}}{_ARGUMENTS}-p(?:{_APART}|=)?",
    "redis-cli valkey-cli": rf"{_ARGUMENTS}(?:-a|AUTH){_APART}",
    "sqlcmd mosquitto_ zip ipmitool": rf"\w{{0,8}}{_ARGUMENTS}-P{_APART}?",
    "ldap": rf"\w{{0,8}}{_ARGUMENTS}-w{_APART}?",
    "openssl": rf"{_ARGUMENTS}-k[ ]",
    "ssh-keygen": rf"{_ARGUMENTS}-[NP][ ]",
    "smbclient": rf"{_ARGUMENTS}-U[ ]?[^\s%]{{1,60}}%",
    "htpasswd": r"[ ]-\w{0,4}b\w{0,4}(?:[ ]\S{1,120}+){1,2}[ ]",
    "sqlplus": r"(?:[ ]-\w)?[ ]\w{1,60}/",
    "convertto-securestring": r"[ ](?:-String[ ])?",
    "freerdp": rf"{_ARGUMENTS}/p:",
    "snmp": rf"[\w-]{{0,8}}{_ARGUMENTS}(?:community|-[cAX])[ ]",
    "vault": r"[ ]login[ ]",
    "add_user change_password": r"[ ][\w.@-]{1,60}[ ]",
}


def _value_of(match: re.Match[str]) -> str:
    return match["quoted"] or match["bare"].rstrip(".:").removesuffix("**")


def _is_password(value: str, *, surely: bool) -> bool:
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
    value = _value_of(match)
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
            return _is_password(value, surely=False) and bool(re.fullmatch(r"[a-z]+\d\w*", value))
        return _is_password(value, surely=surely or _is_passphrase_line(match, value))
    if values.is_stand_in(value) or " " in value:
        return False
    if expected == "key":
        is_setting = name.isupper() or name[0] == "-" or before.endswith(("?", "&"))
        return _is_key(value, is_setting=is_setting)
    if len(value) >= (20 if is_in_prose else 10) and values.is_random(value):
        return not re.fullmatch(values.UUID, value) or not is_in_prose
    if is_in_prose or len(value) < 10 or re.fullmatch(r"[a-z0-9]+(?:[-_./:][A-Za-z0-9]+)+", value):
        return False
    is_phrase = surely and len(value) >= 16 and value.isalpha() and value.islower()
    return _is_password(value, surely=is_phrase)


def _is_neighbour(match: re.Match[str], name: str, before: str) -> bool:
    """Whether the value only stands beside the name: a list's next item, or a file's blob id."""
    if match["listed"]:
        return not name.startswith("--")
    is_path = before.endswith("/") or re.search(r"\.[a-z]{1,4}$", name)
    is_json_key = match.string.startswith(('": "', '\\": '), match.end("name"))
    return bool((is_path or is_json_key) and re.fullmatch(r"[0-9a-f]{12}", _value_of(match)))


def _is_other_pass(match: re.Match[str], name: str, *, is_in_prose: bool) -> bool:
    """Whether `pass` is the verb, a test's result, or a verdict as in `--pass NAME=NOTE`."""
    if name == "--pass":
        return bool(re.match(r"[A-Za-z_ -]+=[^=]", _value_of(match)))
    return (name.lower() == "pass" and is_in_prose) or (name == "PASS" and match["assigned"] != "=")


def _is_random_neighbour(match: re.Match[str]) -> bool:
    value = match["it"]
    is_mixed = not (value.islower() or value.isupper() or re.search(r"(?i)id\b", match["between"]))
    if not is_mixed or not values.is_random(value) or values.is_stand_in(value):
        return False
    return _expected(*_whole_name(match), spoken=True) in ("password", "secret")


def _whole_name(match: re.Match[str]) -> tuple[str, str]:
    """Return the name in which a clue stands, and the text before it."""
    before = match.string[max(0, match.start() - _NAME_CHARS) : match.start()]
    head = before[len(before.rstrip(_NAME_CHARACTERS)) :]
    return head + match["name"], before.removesuffix(head)


def _expected(name: str, before: str, *, spoken: bool) -> _Expected | None:
    """Say what a name such as `DB_PASSWORD_STAGING` holds, by its last word that says so."""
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
        if word.endswith(("secret", "token")) or _SECRET_WORDS & {word, previous + word}:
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
        return is_quoted and ("=" in match["said"] or " " in _value_of(match))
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


def _is_given_password(match: re.Match[str]) -> bool:
    value = _value_of(match)
    is_no_word = len(value) > 16 or bool(re.search(r"[a-z][A-Z]|[A-Z]{2}[a-z]", value))
    return _is_password(value, surely=match["quote"] in ("'", '"') or is_no_word)


def _is_likely_password(match: re.Match[str]) -> bool:
    value = _value_of(match)
    is_name = re.fullmatch(r"[a-z0-9]+(?:[-_.:/][a-z0-9]+)+", value)
    return not is_name and _is_password(value, surely=False)


def _is_real_login(match: re.Match[str]) -> bool:
    """Tell a login from a placeholder, and from every tutorial's `postgres:postgres@db`."""
    password, host = match["it"], match.string[match.end() : match.end() + 80]
    is_local = re.match(r"(?:[\w-]+|127\.0\.0\.1)(?![\w.-])", host)
    is_default = password == match["user"] and is_local
    is_port = re.match(r"[0-9]+[?#]", password)
    is_name = password.isupper() and values.is_variable(password)
    return not (is_default or is_port or is_name or values.is_stand_in(password))


def _is_random_value(match: re.Match[str]) -> bool:
    return values.is_random(match["it"]) and not values.is_stand_in(match["it"])


def _is_header_value(match: re.Match[str]) -> bool:
    value = match["it"]
    return not values.is_stand_in(value) and (values.is_random(value) or values.looks_chosen(value))


_at_clue = partial(Detector, starts_at_clue=True)
_password = partial(_at_clue, "a password")
_GIVEN = _at_clue(
    "a password or key",
    (
        *("pass", "pw", "psk", "secret", "token", "credential", "creds", "key"),
        *("sessionid", "appid"),
        *('auth"', "auth\\", "auth=", "auth:", "auth ", "_pat=", "_pat:", "_pat ", ".login"),
    ),
    rf"(?x)(?P<name>[\w.-]{{2,{_NAME_CHARS}}}+){_GAP}{_VALUE}",
    _is_named_secret,
)
# In any other wording, a long random word close behind a secret's name is that secret.
_NEARBY = _at_clue(
    "a password or key",
    ("password", "secret", "token", "api key", "api_key", "apikey"),
    r"(?P<name>[\w.-]{3,60}+(?: key)?)(?P<between>[^\n]{0,40}?(?:\s{1,24}|[\"'`(]))"
    r"(?P<it>[A-Za-z0-9]{20,}+)(?![\w/+=(-]|\.\w)",
    _is_random_neighbour,
)


def by_layout(text: str) -> Iterator[SensitiveSpan]:
    """Find the values that a page's layout sets apart from their names, as if each followed its own."""
    lower = text.lower()
    if not any(clue in lower for clue in _GIVEN.clues):
        return
    for label, value, at in _labelled(text):
        name = re.sub(r"\([^()]*\)|[*`]", "", label[-2 * _NAME_CHARS :]).strip(" _:=") + ": "
        for kind, start, end in detect(name + value, (_GIVEN,)):
            if start >= len(name):
                yield SensitiveSpan(kind, at + start - len(name), at + end - len(name))


def _labelled(text: str) -> Iterator[tuple[str, str, int]]:
    """Pair a cell with its column's head and its neighbour, and a lone word with the label above."""
    heads: list[str] = []
    above, is_label = "", False
    for line in re.finditer(r"(?m)^.*", text):
        if "|" in (inner := line[0].strip(_RULED)) or "\t" in inner:
            cells = list(re.finditer(r"[|\t][ ]*+([^|\t]*+)", f"|{inner}"))
            row = [cell[1].strip() for cell in cells]
            start = line.end() - len(line[0].lstrip(_RULED)) - 1
            for column, cell in enumerate(cells):
                for label in (*heads[column : column + 1], *row[max(column - 1, 0) : column]):
                    yield label, row[column], start + cell.start(1)
            heads = heads or row
        elif not line[0].startswith("+-"):  # a database's client rules its tables so
            heads = []
        if line[0].lstrip().startswith(("```", "~~~")):
            is_label = True
        elif content := line[0].strip():
            if is_label and (lone := re.fullmatch(r"[\s>:]*+(?:[-*+] +)?(\S*[^\s:])\s*", line[0])):
                yield above, lone[1], line.start() + lone.start(1)
            above, is_label = content, content.endswith((":", "*")) or content[0] == "#"


_URL_LOGIN = r"://(?P<user>[^\s/:@]{0,100}+):(?P<it>[^\s/\"'`]{3,200})@(?=[\w\[$<{/])"
_GO_LOGIN = r"(?<![\w.-])(?P<user>[\w.-]{1,60}+):(?P<it>[^\s/\"'`]{3,200})@tcp\("
_URL_PLACES = ("://", "sig=", "signature=", "code=")
_URL_TOKEN = (
    r"(?i)(?:://(?=[\w%-]{20,200}+(?::[\w-]{0,20})?@)|(?<=[?&-])sig(?:nature)?=|(?<=[?&])code=)"
    r"(?P<it>[\w+%-][\w+/%-]{19,}=*)"
)
_HEADER = (
    r"(?i)(?:bearer +(?=\S{16})|authorization\W{1,6}(?:[a-z-]{3,12} +)?)(?P<it>[\w.~+/-]{12,}=*)"
)
_COOKIE = r"(?i)cookie\b[^\n]{0,200}?(?:sess|sid)[\w-]{0,20}=(?P<it>[\w.%:+/-]{16,}=*)"
_JWT_CALLS = (".sign(", ".verify(", ".encode(", ".decode(")
_JWT_KEY = r"(?<=jwt)\.\w{4,6}\([^\n]{1,200}?,[ ]?[\"'](?P<it>[^\s\"']{10,200})[\"']"
_STDIN_READERS = ("--password-stdin", "sudo -s", "chpasswd", "--with-token")
_ECHOED = (
    rf"(?x)echo[ ](?:-n[ ])?{_VALUE}[\"']?[ ]?\|"
    r"[^\n|]{0,120}?(?:--password-stdin|sudo[ ]-S|chpasswd|--with-token)"
)
_NAMED_AFTER = (
    rf"(?x)(?<!\S)(?=\S{{4,100}}+[ ]){_VALUE}[\"'`]?"
    rf"[ ](?:as|is|for)[ ](?:the[ ](?:\w{{1,20}}[ ])?)?password\b"
    r"(?![ ](?:library|hash|manager|field|column|policy|reset|prompt|input|store|check|encod))"
)
# Places where a password goes, and those where one may, by the clues at which they start.
_GIVEN_AT = {
    **{
        tuple(names.split()): rf"(?x)(?i:{names.replace(' ', '|')}){rest}{_VALUE}"
        for names, rest in _COMMANDS.items()
    },
    ("identified ",): rf"(?xi)identified[ ](?:with[ ]\w{{1,40}}[ ])?by[ ]{_VALUE}",
    (":5432:",): rf"(?x):5432:[\w*-]{{1,60}}:[\w*.-]{{1,60}}:{_VALUE}",
}
_LIKELY_AT = {
    ("net user ", "getconnection(", "login(", "authenticate(", "credential(", "credentials("): (
        r"(?xi)(?:net[ ]user[ ]\S{1,60}[ ]"
        r"|\w{5,24}\((?:[^\n()]{0,200}?,[ ]?)?[\"'][\w.@-]{1,60}[\"'],[ ]?(?=[\"']\S{1,200}\)))"
        + _VALUE
    ),
    (" as ",): rf"(?x)[ ]as[ ]`?(?:root|admin|sa|postgres)`?[ ](?:with|using)[ ]{_VALUE}",
}
DETECTORS = (
    _at_clue("a password in a URL", ("://",), _URL_LOGIN, _is_real_login),
    Detector("a password in a URL", ("@tcp(",), _GO_LOGIN, _is_real_login),
    _at_clue("a token in a URL", _URL_PLACES, _URL_TOKEN, _is_random_value),
    _at_clue("an authorization header", ("bearer ", "authorization"), _HEADER, _is_header_value),
    _at_clue("a session cookie", ("cookie",), _COOKIE, _is_random_value),
    *(_password(clues, pattern, _is_given_password) for clues, pattern in _GIVEN_AT.items()),
    *(_password(clues, pattern, _is_likely_password) for clues, pattern in _LIKELY_AT.items()),
    _password(
        ("-u ", "-user", "-a ", "--auth"),
        rf"(?x)(?:(?<!\S)-[ua]|(?<=[-y])-user(?:name)?|--auth)[ =]"
        rf"(?:[\"']?[\w.@-]{{1,60}}[:,]|[\w.@-]{{1,60}}[ ]-[pP][ ]){_VALUE}",
        lambda match: _is_password(_value_of(match), surely=False),
    ),
    Detector("a password", _STDIN_READERS, _ECHOED, _is_likely_password),
    _at_clue("a password or key", _JWT_CALLS, _JWT_KEY, _is_random_value),
    _password(
        ("login", "log in", "sign in", "credentials", "creds", "auth=(", "basicauth("),
        r"(?xi)(?:(?:log[ ]?in|sign[ ]in|cred(?:ential)?s)\b[^\n.]{0,40}?[ ]`?[\w.@-]{2,60}+`?"
        rf"(?:[ ]/[ ]|[:/])|(?:auth=|basicauth)\([\"'][^\"'\n]{{1,60}}[\"'],[ ]?){_VALUE}",
        lambda match: _is_likely_password(match) and not re.search(r"[/:]", _value_of(match)),
    ),
    Detector("a password", (" password",), _NAMED_AFTER, _is_likely_password),
    _GIVEN,
    _NEARBY,
)
