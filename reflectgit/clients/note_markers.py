"""The marks around text that we or a client inject, by which it is told from what a person typed."""

import re

# Square brackets, because Gemini escapes angle brackets.
OPEN = "[reflectgit notes]"
CLOSE = "[end of reflectgit notes]"

# These count wherever they stand, and even if a client cut the end off.
_WRAPPERS = (
    *("hook_context", "hook_prompt", "system-reminder", "system_reminder", "session_context"),
    *("ide_selection", "ide_opened_file", "task-notification", "system_notification"),
    *("subagent_notification", "teammate-message", "bash-stdout", "bash-stderr", "pasted_content"),
)
_SPANS = (
    (OPEN, CLOSE),
    ("--- Content from referenced files ---", "--- End of content ---"),
    ("# Context from my IDE setup:", "## My request for Codex:"),
    *((f"<{name}", f"</{name}>") for name in _WRAPPERS),
)
# Clients keep adding wrappers. Nearly all start a line, and have a name that HTML has not.
_OTHER_WRAPPER = r"(?m)(?:^[ \t]*|(?<=>))<(\w+[-_][\w-]+|skill|reminder|channel|INSTRUCTIONS)[\s>]"
_MOST_WRAPPERS = 50
# A client writes the whole of a message that starts so.
_NOT_TYPED = (
    *("Stop hook feedback:", "SubagentStop hook feedback:", "[SYSTEM NOTIFICATION"),
    *("This session is being continued from", "Base directory for this skill:"),
    *("# AGENTS.md instructions", "I ran the following shell command:"),
    *("Tool execution blocked:", "The following tool was executed by the user"),
)
_OUR_LINES = ("reflectgit: ", "reflectgit made a draft rule: ")


def without_injected(text: str) -> str:
    """Keep what the person typed."""
    for start, end in _SPANS:
        text = _without_spans(text, start, end)
    if "</" in text:
        for name in list(dict.fromkeys(re.findall(_OTHER_WRAPPER, text)))[:_MOST_WRAPPERS]:
            if f"</{name}>" in text:
                text = _without_spans(text, f"<{name}", f"</{name}>")
    text = "\n".join(line for line in text.split("\n") if not line.startswith(_OUR_LINES)).strip()
    return "" if text.startswith(_NOT_TYPED) else text


def disarmed(text: str) -> str:
    """Make a lesson's text unable to pose as the end of the notes."""
    return re.sub(r"(?i)\[(?=(?:end of )?reflectgit)|<(?=/?(?:hook_|system))", "(", text)


def marked(*lines: str) -> str:
    """Mark lines as ours, since some clients hand them back to us as a prompt."""
    return "\n".join((OPEN, *lines, CLOSE))


def with_notice(context: str, notice: str) -> str:
    """Add a notice to the model's context, for a client that can show the person none."""
    passed_on = notice and marked(f"Tell the person, in one line: {notice}")
    return "\n".join(filter(None, (context, passed_on)))


def _without_spans(text: str, start: str, end: str) -> str:
    """Cut out what lies between the marks, which may nest."""
    if start not in text and end not in text:
        return text
    kept: list[str] = []
    depth = before_span = 0
    for piece in re.split(f"({re.escape(start)}|{re.escape(end)})", text):
        if piece == start:
            depth, before_span = depth + 1, len(kept)
        elif piece == end and depth:
            depth -= 1
        elif piece == end:  # so the end before this one was only quoted
            del kept[before_span:]
        elif not depth:
            kept.append(piece)
    return "".join(kept)
