"""Cut a text into the sentences that are the writer's own, and reduce each to a skeleton.

A skeleton has plain lower-case words, with `@0`, `@1`… for the things that the sentence names.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reflectgit.base.text import split_sentences, without_fences, words
from reflectgit.rules.stated import programs

_READ_CHARS = 20_000
_LONGEST = 400
_QUOTES = str.maketrans("\u2018\u2019\u00b4\u201c\u201d\u00a0", "'''\"\" ")
_BULLET = r"(?:[-*\u2022]|\d+[.)])\s+(?:\[[ x]\] )?"
# What follows such a line is someone else's, or is to be written somewhere.
_PASTE_FOLLOWS = (
    r"(?i)\b(?:says?|said|wrote|printed|reads?|got|comments?|review|output|errors?|logs?|message"
    r"|text|readme|docs?|example|e\.g\.|translate|summari[sz]e|rewrite|proofread|feedback)\b[^:.]*:$"
)
_OPEN_LEAD_IN = r"(?i)\b(?:never|not|don't|avoid|always|use|run|edit|touch|modify)$"
_BAN_HEADING = (
    r"(?i)(?:\w+ )?(?:don'?ts|forbidden|banned|prohibited|not allowed|off.limits)(?: \w+)?"
)
_NEUTRAL_LEAD_IN = (
    r"(?i)\b(?:rules?|things|notes?|remember|conventions?|guidelines?|important|reminders?|\w+\.md"
    r"|from now on|going forward|future|instructions)\b"
)
_TOKEN = (
    r"`[^`]+`|# ?(?:noqa|type: ?ignore|nosec)\b|\"[^\"]+\"|(?<!\w)'[^']+'(?!\w)|(?<= )\.(?= |,|$)"
    r"|(?<= )--?(?= )"
    r"|[\w@.-]+!?\([^() ]*\)|[^\s,;:()!?`\"\u2013\u2014]+(?::\w+)*|\S"
)
_KEYWORDS = words("""
    never always instead before commit committing rather remember touch modify directly pushing
    running anything forbidden manually
""")
_SHORT_FORMS = {
    "dont": "do not", "don't": "do not", "do'nt": "do not", "dnt": "do not", "donot": "do not",
    "shouldn't": "should not", "shouldnt": "should not", "mustn't": "must not", "can't": "can not",
    "cant": "can not", "cannot": "can not", "isn't": "is not", "aren't": "are not",
    "doesn't": "does not", "you're": "you are", "youre": "you are", "we're": "we are",
    "it's": "it is", "that's": "that is", "we've": "we have", "you've": "you have", "i'm": "i am",
    "i'd": "i would", "you'd": "you would", "i've": "i have", "didn't": "did not",
    "you'll": "you will", "haven't": "have not", "there's": "there is", "they're": "they are",
    "u": "you", "pls": "please", "plz": "please", "b4": "before", "&": "and",
    "comitting": "committing", "off-limits": "off limits", "w/o": "without",
}  # fmt: skip
_FUNCTION_WORDS = words("""
    a an the and or but not no nor never always instead rather over than before after prior when
    whenever if unless until while except without with in on at for to from of by as is are was has
    must should can will it that this these those here there again ever anymore directly first
    please only so because since too also sure any anything then yet now you we i me your my needs
    passes pass succeeds yourself manually every each going use using do
""")
_BEFORE_A_PROGRAM = words("run running use using not of than never over prefer")
_GIT_ACTS = {
    r"force[- ]?push(?:ing|es|ed)?|push(?:ing)? (?:with )?force": "git push --force",
    r"hard[- ]reset(?:s|ting)?": "git reset --hard",
    r"(?:skip|bypass)(?:p?ing)? (?:the |our |any )?(?:git |pre-?commit |commit )?hooks?": "--no-verify",
    r"amend(?:ing)?(?: (?:a |my |your )?commits?)?": "git commit --amend",
    r"rebas(?:e|ing)(?: (?:my |our |any )?branch(?:es)?)?": "git rebase",
    r"stash(?:ing)?(?: my (?:changes|work))?": "git stash",
}


def sentences(text: str) -> Iterator[str]:
    """Yield each sentence. An item of a list is joined to the line that leads into it."""
    lead_in = ""
    for line in _own_lines(text):
        bullet = re.match(_BULLET, line)
        if bullet:
            line = _under(lead_in, line[bullet.end() :])
        elif line:
            lead_in = _split(line)[-1][:-1] if line.endswith(":") else ""
        yield from (each for each in _split(line) if 0 < len(each) <= _LONGEST)


def _own_lines(text: str) -> Iterator[str]:
    unfenced = without_fences(text[:_READ_CHARS].translate(_QUOTES), mid_line=True)
    held = ""
    for raw in unfenced.splitlines():
        line = " ".join(raw.split())
        is_indented = raw.startswith(("    ", "\t")) and not re.match(_BULLET, line)
        if is_indented or line.startswith((">", "+", "//", "$ ", "|")):
            continue
        line = re.sub(r"(?<![\w/*])\*\*([^*/]+)\*\*(?![/*])", r"\1", line)
        line = re.sub(r"^(?:#+ |[^\x00-\x7f\w\u2022]+ ?)", "", line)
        if re.search(_PASTE_FOLLOWS, line):
            yield from (held, line)
            return
        # A line that starts in lower case after a long, unfinished one is its wrapped rest.
        if len(held) > 60 and held[-1] not in ".!?:" and re.match(r"[a-z`]", line):
            held = f"{held} {line}"
        else:
            yield held
            held = line
    yield held


def _under(lead_in: str, item: str) -> str:
    if re.fullmatch(_BAN_HEADING, lead_in):
        lead_in = "Never"
    if re.search(_OPEN_LEAD_IN, lead_in):
        is_repeated = re.match(r"(?i)never|do not|don't|always|avoid", item)
        return item if is_repeated else f"{lead_in} {item[:1].lower()}{item[1:]}"
    if not lead_in or re.search(_NEUTRAL_LEAD_IN, lead_in):
        return item
    return f"{lead_in}, {item[:1].lower()}{item[1:]}"


def _split(line: str) -> list[str]:
    """Split a line into sentences, but keep "Use pnpm. Not npm." as one."""
    parts = split_sentences(line, any_case=True)
    if parts[1:] and re.fullmatch(r"(?i)not \S+(?: \S+)?", parts[-1]):
        parts[-2:] = [" ".join(parts[-2:])]
    return parts


class Mention(NamedTuple):
    """A command, a path or some code. Which of them it is depends on what is said about it."""

    text: str
    quoted: bool = False


class Skeleton(NamedTuple):
    text: str
    groups: list[list[Mention]]  # `@1` stands for the second, such as "npm or yarn"

    def named_in(self, part: str) -> list[Mention]:
        return [each for number in re.findall(r"@(\d+)", part) for each in self.groups[int(number)]]


def skeleton(sentence: str) -> Skeleton:
    unended = re.sub(r"(?<=\S)[.!]+$", "", sentence)
    tokens = re.findall(_TOKEN, re.sub(r"(?<=\w)\. (?=[Nn]ot )", ", ", unended))
    parts: list[str] = []
    mentions: list[Mention] = []
    at = 0
    while at < len(tokens):
        mention, length = _mention(tokens[at:], parts[-1] if parts else "")
        if mention:
            parts.append(f"@{len(mentions)}")
            mentions.append(mention)
        else:
            parts.append(_plain(tokens[at]))
        at += length
    groups = [[mention] for mention in mentions]
    found = Skeleton(" ".join(parts), groups)

    def joined(match: re.Match[str]) -> str:
        groups.append(found.named_in(match[0]))
        return f"@{len(groups) - 1}"

    def act(command: str) -> str:
        groups.append([Mention(command, quoted=True)])
        return f"@{len(groups) - 1}"

    text = found.text
    for wording, command in _GIT_ACTS.items():
        if match := re.search(rf"\b(stop |quit )?(?:{wording})\b", text):
            # "Stop rebasing" forbids, where "stop `npm start`" only ends a process.
            text = text.replace(match[0], ("stop doing " if match[1] else "") + act(command))
    listed = r"@\d+(?: , @\d+)*(?: ,)?(?: (?:and|or|nor|/) @\d+)+\b(?! (?:is|instead)\b)"
    listed += r"|(?<=\d instead of )@\d+(?: , @\d+)+(?=(?: , etc)?$)"
    return Skeleton(re.sub(listed, joined, text), groups)


def _mention(tokens: list[str], previous: str) -> tuple[Mention | None, int]:
    """Read the thing that the tokens start with, and count its tokens."""
    first = tokens[0]
    if len(first) > 2 and first[0] in "`\"'" and first[-1] == first[0]:
        return Mention(first[1:-1].strip("` "), quoted=True), 1
    name = first.lower()
    if tokens[1:2] in (["hook"], ["hooks"]):
        return None, 1
    if name in programs.PROGRAMS or name.startswith("./"):
        arguments = _arguments(name, tokens[1:])
        if name not in programs.ALSO_ENGLISH or _is_run(name, arguments, previous):
            program = name if name in programs.PROGRAMS else first
            return Mention(" ".join((program, *arguments))), 1 + len(arguments)
    if previous in ("import", "importing") and name.isidentifier() and name not in _FUNCTION_WORDS:
        return Mention(first), 1
    if name in ("requests", "moment") and previous in _BEFORE_A_PROGRAM:
        return Mention(name), 1
    is_technical = re.search(
        r"\w[./_=]\w|/$|^[.*]+[\w/*]|^--?[a-zA-Z]|.\)$|^@[a-z]|^# ?[a-z]", first
    )
    if (
        is_technical and name not in ("e.g.", "i.e.", "w/o", "and/or")
    ) or name in programs.LIBRARIES:
        return Mention(first), 1
    return None, 1


def _is_run(name: str, arguments: list[str], previous: str) -> bool:
    """Whether a word such as `make` is the program here."""
    if previous in ("run", "running"):
        return True
    if name in ("just", "task", "next"):
        return False
    if arguments:
        return arguments[0] in programs.SUBCOMMANDS or arguments[0].startswith("-")
    return previous in _BEFORE_A_PROGRAM and name not in ("make", "go")


def _arguments(program: str, tokens: list[str]) -> list[str]:
    taken: list[str] = []
    for token in tokens:
        last = taken[-1] if taken else program
        is_option = re.match(r"--?[A-Za-z]", token)
        is_value = re.fullmatch(r"[.~/]|\d{3}|origin|HEAD\S*|[\w.*-]*[/.:][\w./*:-]+", token)
        is_subcommand = program in programs.WITH_SUBCOMMANDS and token in programs.SUBCOMMANDS
        takes_a_name = last in programs.TASK_RUNNERS or last in ("run", "exec", "-m", "origin")
        is_name = takes_a_name and re.fullmatch(r"[a-z][\w:-]*", token)
        is_word = (is_subcommand or is_name) and token not in _FUNCTION_WORDS
        if re.fullmatch(r"\d+\.[\d.]+", token) or not (is_option or is_value or is_word):
            break
        taken.append(token)
    return taken


def _plain(token: str) -> str:
    word = token.lower().replace("@", "")
    if word in _SHORT_FORMS:
        return _SHORT_FORMS[word]
    if len(word) < 4 or word in _KEYWORDS:
        return word
    return next((known for known in _KEYWORDS if _is_slip(word, known)), word)


def _is_slip(typed: str, word: str) -> bool:
    """Whether a word was typed with a letter dropped or doubled, or with two swapped."""
    return typed[0] == word[0] and any(
        typed
        in (
            word[:at] + word[at + 1 :],
            word[:at] + word[at] + word[at:],
            word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :],
        )
        for at in range(1, len(word))
    )
