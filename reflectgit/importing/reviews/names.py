"""Take people's names and logins out of a comment's text."""

import re
from collections.abc import Iterable

from reflectgit.base.text import words
from reflectgit.search import terms

CODE = r"(```.*?(?:```|\Z)|``[^\n]+?``|`[^`\n]+`)"

_STAND_IN = "someone"
_MENTION = r"(?<![\w/@.])@(\w[\w-]*(?:\.\w[\w-]*)*(?:/[\w-]+)?)"
_MENTIONS = rf"(?:{_MENTION}(?:,? and)?[ \t,:]*)+"
# A forge shows these as mentions too, but they are code that was typed without backticks.
_ANNOTATIONS = words("""
    Autowired Bean Before Component Deprecated Inject NonNull NotNull Nullable Override
    SuppressWarnings Test Transactional classmethod dataclass deprecated import media param property
    return returns staticmethod throws ts-expect-error ts-ignore types/node
""")
_CREDITED = (
    r"(?<=\b[Aa]s )[A-Z][a-z]+(?: [A-Z][a-z]+)?(?= (?:said|says|noted|mentioned|pointed|suggested))"
)


def without_address(text: str) -> str:
    """Remove the mentions that only say whom a comment is for, at the start or end of a line."""
    text = re.sub(rf"(?im)^[ \t]*(?:hi|hey|hello)?[ ,]*{_MENTIONS}(?:- )?", _unless_code, text)
    return re.sub(rf"(?i)\(?/?\b(?:cc|fyi|ping):? {_MENTIONS}\)?\.?", "", text)


def _unless_code(mentions: re.Match[str]) -> str:
    is_code = mentions[1] in _ANNOTATIONS or mentions.string.count("```", 0, mentions.start()) % 2
    return mentions[0] if is_code else ""


class Names:
    """The people who wrote or were mentioned in some comments."""

    def __init__(self, authors: Iterable[str], texts: Iterable[str]) -> None:
        prose = (
            part for text in texts if "@" in text for part in re.split(CODE, text, flags=re.S)[::2]
        )
        mentioned = {name for part in prose for name in re.findall(_MENTION, part)} - _ANNOTATIONS
        parts = {part for name in authors for part in name.split() if len(part) > 1}
        self._authors = {part.lower() for part in parts}
        self._known = self._authors | {name.lower() for name in mentioned}

    def removed_from(self, text: str) -> str:
        parts = re.split(CODE, text, flags=re.S)
        parts[::2] = map(self._from_prose, parts[::2])
        parts[1::2] = map(self._from_code, parts[1::2])
        return "".join(parts)

    def _from_prose(self, text: str) -> str:
        text = re.sub(_MENTION, lambda at: at[0] if at[1] in _ANNOTATIONS else _STAND_IN, text)
        text = re.sub(_CREDITED, _STAND_IN, text)
        text = re.sub(r"https?://[^\s<>)\]]*[\w/]|\w+(?:[-.]\w+)*", self._unless_name, text)
        return re.sub(rf"{_STAND_IN}(?: {_STAND_IN})+", _STAND_IN, text)

    def _unless_name(self, word: re.Match[str]) -> str:
        text = word[0]
        if "://" in text:
            return "(link)" if self._known & set(re.split(r"[/~=?&#]", text.lower())) else text
        if text.lower() not in self._known:
            return text
        # A login can be a plain word, such as `test`. That is a name only with a capital mid-sentence.
        is_plain = text.isalpha() and terms.EVERYDAY.issuperset(terms.of_text(text))
        is_named = text.istitle() and re.search(r"[a-z,] $", word.string[: word.start()][-2:])
        return text if is_plain and not is_named else _STAND_IN

    def _from_code(self, code: str) -> str:
        def replaced(word: re.Match[str]) -> str:
            name = word[2].lower()
            is_person = name in self._authors or (word[1] == "TODO(" and name in self._known)
            return word[1].strip("@") + _STAND_IN if is_person else word[0]

        return re.sub(r"(@|TODO\(|FIXME\(|\.com/|/home/|/Users/)([\w-]+)", replaced, code)
