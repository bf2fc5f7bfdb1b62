"""Turn code that was named in a ban into a `forbid` pattern."""

import re
from collections.abc import Sequence

from reflectgit.base.text import words
from reflectgit.guardrails.stated.programs import LIBRARIES

_LIBRARIES_IF_QUOTED = words("requests moment mock unittest click logging subprocess")
_CALLS = words("""
    print eval exec alert printf console.log console.debug console.error fmt.Println os.system
    System.out.println var_dump breakpoint
""")
_STANDARD_MODULES = words("""
    os sys time datetime random json yaml pickle subprocess logging asyncio console process document
    window Math Date JSON fmt log ioutil System Thread
""")
_EXAMPLE = r"\b(?:[Ff]oo|[Bb]ar|[Bb]az|xxx)\b|(?<![\w.%-])[A-Z](?![\w.])"
_KNOWN = {
    "any": r"re:(:\s*any\s*([;,)=>|\[{]|$)|\bas any\b\s*([;,).]|$)|<any>)",
    "as any": r"re:\bas any\b\s*([;,).\]}]|$)",
    "var": r"re:^\s*var\s+\w+\s*=",
    "unwrap": ".unwrap()",
    "unwrap()": ".unwrap()",
    "Optional": "word:Optional[",
    "Union": "word:Union[",
    "assert": r"re:^\s*assert\b",
    "debugger": r"re:^\s*debugger\b",
}


def is_well_known(code: str) -> bool:
    """Whether teams often ban it, so that a ban is unlikely to be about one edit."""
    name = code.partition("(")[0]
    if name.partition(".")[0] in _STANDARD_MODULES:
        return True
    return name.lstrip(".") in _CALLS | LIBRARIES | _LIBRARIES_IF_QUOTED | _KNOWN.keys()


def pattern(code: str, replacements: Sequence[str], *, imported: bool = False) -> str:
    """Make a pattern that spares the replacements. It is empty if there is none."""
    name = code.partition("(")[0]
    longer = [
        other for other in replacements if re.search(rf"(?<![\w.]){re.escape(name)}\b", other)
    ]
    if longer:
        is_narrower = code.endswith("()") and all(f"{name}(" in o and code not in o for o in longer)
        return f"ast:{code}" if is_narrower else ""
    if code in _KNOWN:
        return _KNOWN[code]
    if imported or code.lower() in LIBRARIES | _LIBRARIES_IF_QUOTED:
        return _import_of(code if imported else code.lower())
    if code in _CALLS or re.fullmatch(r"\w[\w.]*\((?:\.\.\.|\u2026)?\)", code):
        return f"ast:{name}($$$)"
    if re.search(_EXAMPLE, code):  # no real code has these very words
        generic = re.fullmatch(r"([\w.]+\[).*\]", code)
        is_kept = not generic or any(generic[1] in other for other in replacements)
        return f"word:{generic[1]}" if generic and not is_kept else ""
    is_plain = re.fullmatch(r"[A-Za-z][a-z]*(?:[ -][A-Za-z][a-z]*)*(?: \.)?|\$\w+", code)
    if is_plain or len(code) < 4 or not re.search(r"[A-Za-z]{2}", code):
        return ""
    return "" if any(code in other for other in replacements) else f"word:{code}"


def _import_of(library: str) -> str:
    if not re.fullmatch(r"@?[\w./-]+", library):
        return ""
    name = library.replace(".", r"\.")
    python = rf"^\s*(import {name}\s*($|[.,#]|as )|from {name}(\.\S+)? import )"
    return rf"""re:{python}|\b(from |import |require\()['"]{name}['"/]"""
