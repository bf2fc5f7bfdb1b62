"""Passwords that are known by their place: in a URL, a header, a command or a statement."""

import re

from reflectgit.safety import secret_values as values
from reflectgit.safety.detector import Detector
from reflectgit.safety.named_secrets import VALUE, is_password, value_of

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


def _is_given_password(match: re.Match[str]) -> bool:
    value = value_of(match)
    is_no_word = len(value) > 16 or bool(re.search(r"[a-z][A-Z]|[A-Z]{2}[a-z]", value))
    return is_password(value, surely=match["quote"] in ("'", '"') or is_no_word)


def _is_likely_password(match: re.Match[str]) -> bool:
    value = value_of(match)
    is_name = re.fullmatch(r"[a-z0-9]+(?:[-_.:/][a-z0-9]+)+", value)
    return not is_name and is_password(value, surely=False)


def _is_real_login(match: re.Match[str]) -> bool:
    """Tell a login from a placeholder, and from every tutorial's `postgres:postgres@db`."""
    password, host = match["it"], match.string[match.end() : match.end() + 80]
    is_local = re.match(r"(?:[\w-]+|127\.0\.0\.1)(?![\w.-])", host)
    is_default = password == match["user"] and is_local
    is_port = re.match(r"[0-9]+[?#]", password)
    return not (is_default or is_port or values.is_stand_in(password) or _is_upper_name(password))


def _is_upper_name(value: str) -> bool:
    return value.isupper() and values.is_variable(value)


def _is_random_value(match: re.Match[str]) -> bool:
    return values.is_random(match["it"]) and not values.is_stand_in(match["it"])


def _is_header_value(match: re.Match[str]) -> bool:
    value = match["it"]
    return not values.is_stand_in(value) and (values.is_random(value) or values.looks_chosen(value))


def _command(programs: str, rest: str) -> Detector:
    names = tuple(programs.split())
    pattern = rf"(?x)(?i:{'|'.join(names)}){rest}{VALUE}"
    return Detector("a password", names, pattern, _is_given_password, starts_at_clue=True)


DETECTORS = (
    Detector(
        "a password in a URL",
        ("://",),
        r"://(?P<user>[^\s/:@]{0,100}+):(?P<it>[^\s/\"'`]{3,200})@(?=[\w\[$<{/])",
        _is_real_login,
        starts_at_clue=True,
    ),
    Detector(
        "a password in a URL",
        ("@tcp(",),
        r"(?<![\w.-])(?P<user>[\w.-]{1,60}+):(?P<it>[^\s/\"'`]{3,200})@tcp\(",
        _is_real_login,
    ),
    Detector(
        "a token in a URL",
        ("://", "sig=", "signature=", "code="),
        r"(?i)(?:://(?=[\w%-]{20,200}+(?::[\w-]{0,20})?@)|(?<=[?&-])sig(?:nature)?=|(?<=[?&])code=)"
        r"(?P<it>[\w+%-][\w+/%-]{19,}=*)",
        _is_random_value,
        starts_at_clue=True,
    ),
    Detector(
        "an authorization header",
        ("bearer ", "authorization"),
        r"(?i)(?:bearer +(?=\S{16})|authorization\W{1,6}(?:[a-z-]{3,12} +)?)(?P<it>[\w.~+/-]{12,}=*)",
        _is_header_value,
        starts_at_clue=True,
    ),
    Detector(
        "a session cookie",
        ("cookie",),
        r"(?i)cookie\b[^\n]{0,200}?(?:sess|sid)[\w-]{0,20}=(?P<it>[\w.%:+/-]{16,}=*)",
        _is_random_value,
        starts_at_clue=True,
    ),
    *(_command(programs, rest) for programs, rest in _COMMANDS.items()),
    Detector(
        "a password",
        ("-u ", "-user", "-a ", "--auth"),
        rf"(?x)(?:(?<!\S)-[ua]|(?<=[-y])-user(?:name)?|--auth)[ =]"
        rf"(?:[\"']?[\w.@-]{{1,60}}[:,]|[\w.@-]{{1,60}}[ ]-[pP][ ]){VALUE}",
        lambda match: is_password(value_of(match), surely=False),
        starts_at_clue=True,
    ),
    Detector(
        "a password",
        ("identified ",),
        rf"(?xi)identified[ ](?:with[ ]\w{{1,40}}[ ])?by[ ]{VALUE}",
        _is_given_password,
        starts_at_clue=True,
    ),
    Detector(
        "a password",
        ("--password-stdin", "sudo -s", "chpasswd", "--with-token"),
        rf"(?x)echo[ ](?:-n[ ])?{VALUE}[\"']?[ ]?\|"
        r"[^\n|]{0,120}?(?:--password-stdin|sudo[ ]-S|chpasswd|--with-token)",
        _is_likely_password,
    ),
    Detector(
        "a password",
        ("net user ", "getconnection(", "login(", "authenticate(", "credential(", "credentials("),
        r"(?xi)(?:net[ ]user[ ]\S{1,60}[ ]"
        r"|\w{5,24}\((?:[^\n()]{0,200}?,[ ]?)?[\"'][\w.@-]{1,60}[\"'],[ ]?(?=[\"']\S{1,200}\)))"
        + VALUE,
        _is_likely_password,
        starts_at_clue=True,
    ),
    Detector(
        "a password",
        (" as ",),
        rf"(?x)[ ]as[ ]`?(?:root|admin|sa|postgres)`?[ ](?:with|using)[ ]{VALUE}",
        _is_likely_password,
        starts_at_clue=True,
    ),
    Detector(
        "a password or key",
        (".sign(", ".verify(", ".encode(", ".decode("),
        r"(?<=jwt)\.\w{4,6}\([^\n]{1,200}?,[ ]?[\"'](?P<it>[^\s\"']{10,200})[\"']",
        _is_random_value,
        starts_at_clue=True,
    ),
    Detector(
        "a password",
        (":5432:",),
        rf"(?x):5432:[\w*-]{{1,60}}:[\w*.-]{{1,60}}:{VALUE}",
        _is_given_password,
        starts_at_clue=True,
    ),
    Detector(
        "a password",
        ("login", "log in", "sign in", "credentials", "creds", "auth=(", "basicauth("),
        r"(?xi)(?:(?:log[ ]?in|sign[ ]in|cred(?:ential)?s)\b[^\n.]{0,40}?[ ]`?[\w.@-]{2,60}+`?"
        rf"(?:[ ]/[ ]|[:/])|(?:auth=|basicauth)\([\"'][^\"'\n]{{1,60}}[\"'],[ ]?){VALUE}",
        lambda match: _is_likely_password(match) and not re.search(r"[/:]", value_of(match)),
        starts_at_clue=True,
    ),
    Detector(
        "a password",
        (" password",),
        rf"(?x)(?<!\S)(?=\S{{4,100}}+[ ]){VALUE}[\"'`]?"
        rf"[ ](?:as|is|for)[ ](?:the[ ](?:\w{{1,20}}[ ])?)?password\b"
        r"(?![ ](?:library|hash|manager|field|column|policy|reset|prompt|input|store|check|encod))",
        _is_likely_password,
    ),
)
