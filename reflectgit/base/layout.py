"""The paths inside `.reflect/`."""

STORE = ".reflect"
CONFIG = f"{STORE}/config.toml"
LESSONS = f"{STORE}/lessons"
EVENTS = f"{STORE}/events"
HYPOTHESES = f"{STORE}/hypotheses"
GOALS = f"{STORE}/goals"
REPORTS = f"{STORE}/reports"
REFLECTIONS = f"{STORE}/reflections"
MARKDOWN = (".md", ".markdown", ".MD", ".Md")  # how a lesson's name may end
EDIT_ENDING = ".edit.md"  # added to its name, for the draft of an edit to it


def in_store(path: str) -> bool:
    return path.startswith(f"{STORE}/")
