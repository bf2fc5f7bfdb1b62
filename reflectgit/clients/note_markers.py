"""The marks around text that we inject, by which it is known when it comes back as a prompt."""

import re

# Square brackets, because Gemini escapes angle brackets.
OPEN = "[reflectgit notes]"
CLOSE = "[end of reflectgit notes]"

_WRAPPERS = (
    "hook_context",
    "hook_prompt",
    "system-reminder",
    "session_context",
    "ide_selection",
    "ide_opened_file",
)


def without_injected(text: str) -> str:
    """Keep what the person typed. A client may have cut the closing mark off."""
    for start, end in ((OPEN, CLOSE), *((f"<{name}", f"</{name}>") for name in _WRAPPERS)):
        while start in text:
            before, _, rest = text.partition(start)
            text = before + rest.partition(end)[2]
    return text.strip()


def disarmed(text: str) -> str:
    """Make a lesson's text unable to pose as the end of the notes."""
    return re.sub(r"(?i)\[(?=(?:end of )?reflectgit)|<(?=/?(?:hook_|system))", "(", text)
