"""What to do at each event of an agent's conversation."""

import os
import time
from typing import TYPE_CHECKING, Any, NamedTuple

from reflectgit.base import ids
from reflectgit.base.errors import NotIndexedError
from reflectgit.clients.model import HookEvent, ToolCall
from reflectgit.git.repo import Repo
from reflectgit.sessions import queue
from reflectgit.sessions import state as sessions

if TYPE_CHECKING:
    from reflectgit.sessions.notes import Note

_SHORTEST_PROMPT = 12
_WATCH_SECONDS = 600
_STUCK_REPEATS = 3
_ECHO_SECONDS = 10
_REMEMBERED = 500


class Response(NamedTuple):
    notes: "list[Note]" = []  # noqa: RUF012
    introduce: bool = False  # tell the agent how to save a correction
    ask_for_report: str = ""  # why the change needs a self-report


def respond(repo: Repo, event: HookEvent) -> Response:
    # A subagent has a context of its own, so it is told things afresh.
    with sessions.opened(repo, f"{event.session}\0{event.subagent}") as state:
        session = _Session(repo, event, state)
        if event.kind in ("stop", "compact", "end"):  # these do the same however often they come
            return session.pause()
        if session.is_echo():
            return Response()
        return {"start": session.start, "prompt": session.prompt}.get(event.kind, session.tool)()


class _Session:
    def __init__(self, repo: Repo, event: HookEvent, state: dict[str, Any]) -> None:
        self.repo, self.event, self.state = repo, event, state
        self.now = time.time()

    def is_echo(self) -> bool:
        """A plugin beside project hooks, or Copilot reading Claude's, delivers an event twice."""
        event, call = self.event, self.event.call
        what = ids.digest(repr((event.kind, event.text, call and call[1:])))
        recent = [
            each for each in self.state.get("recent", []) if self.now - each[0] < _ECHO_SECONDS
        ]
        for _, earlier, identity, relayed in recent:
            if earlier == what and (identity == event.identity or relayed != event.relayed):
                return True
        # Copilot interleaves them: the start and the prompt, then both again.
        kept = recent[-20:] if call or event.client == "copilot" else []
        self.state["recent"] = [*kept, (self.now, what, event.identity, event.relayed)]
        return False

    def start(self) -> Response:
        from reflectgit.sessions import notes as injection
        from reflectgit.store import background

        if self.event.text in ("compact", "clear"):
            self._forget_context()
        elif queue.is_due(self.repo) and queue.waiting(self.repo):
            background.start(self.repo, "hook", "drain")
        sessions.forget_old(self.repo)
        return self._inject(*injection.opening_context(self.repo, self.event.cwd), introduce=True)

    def prompt(self) -> Response:
        from reflectgit.clients.note_markers import without_injected

        text = without_injected(self.event.text)
        self.state["calls"] = []
        response = self._inject([text] if len(text) >= _SHORTEST_PROMPT else [], [])
        if len(text) >= _SHORTEST_PROMPT:
            self._draft_from(text)
        return response

    def tool(self) -> Response:
        call = self.event.call or ToolCall("")
        texts = self._watch(call) if self.event.kind == "tool" else []
        paths = (self.repo.relative(os.path.join(self.event.cwd, path)) for path in call.paths)
        known = self.state.get("files", [])
        new = [p for p in paths if not p.startswith("..") and ids.digest(p, 8) not in known]
        if self.event.deaf:
            self.state["unheard"] = texts or self.state.get("unheard", [])
            return Response()
        return self._inject(texts, new)

    def pause(self) -> Response:
        event = self.event
        transcript = event.transcript or self.state.get("transcript", "")
        if not transcript and event.client == "copilot":
            from reflectgit.clients.homes import copilot_transcript

            transcript = copilot_transcript(event.session)
        if transcript:
            self.state["transcript"] = transcript
            queue.enqueue(self.repo, event.client, event.session, os.path.abspath(transcript))
        # Gemini announces an automatic compression before every request, whether or not one comes.
        if event.kind == "compact" and (event.client, event.text) != ("gemini", "auto"):
            self._forget_context()
            self.state["owed_introduction"] = True
        return self._stop() if event.kind == "stop" else Response()

    def _stop(self) -> Response:
        from reflectgit.records.capture import capture
        from reflectgit.store import config

        record = capture(self.repo, os.environ, self.event.session, self.event.client)
        if not record or record.report or not record.risk.needs_review:
            return Response()
        asked = self.event.continued or self.state.get("asked")
        if asked or not config.load(self.repo).settings.capture.ask_self_report:
            return Response()
        self.state["asked"] = True
        return Response(ask_for_report=record.risk.reason)

    def _forget_context(self) -> None:
        self.state |= {"seen": [], "files": [], "recent": self.state.get("recent", [])[-1:]}
        if self.event.kind == "compact":
            self.state["recent"] = []

    def _inject(self, texts: list[str], paths: list[str], introduce: bool = False) -> Response:
        texts = [*self.state.pop("unheard", []), *texts]
        introduce |= self.state.pop("owed_introduction", False)
        if not texts and not paths:
            return Response(introduce=introduce)
        from reflectgit.sessions import notes as injection

        seen = self.state.setdefault("seen", [])
        try:
            notes = injection.choose(self.repo, texts, paths, seen)
        except NotIndexedError:
            return Response(introduce=introduce)
        seen += [entry.id for entry, _ in notes]
        if self.event.call:
            touched = [*self.state.get("files", []), *(ids.digest(path, 8) for path in paths)]
            self.state["files"] = touched[-_REMEMBERED:]
        return Response(notes, introduce)

    def _watch(self, call: ToolCall) -> list[str]:
        """Arm the watcher if the agent is struggling. Returns what to look the failure up by."""
        key = ids.digest(repr(call[:4]), 8)
        self.state["calls"] = calls = [*self.state.get("calls", [])[-20:], key]
        if not call.failed and calls.count(key) < _STUCK_REPEATS:
            return []
        from reflectgit.base.text import clip, one_line
        from reflectgit.safety.policy import redact
        from reflectgit.sessions.findings import error_of

        # Redacted before it is cut, since half of a credential would not be recognised.
        error = clip(redact(error_of(redact(call.output[-40_000:]))), 600)
        what = clip(one_line(redact(str(call).replace(f"{self.repo.root}{os.sep}", ""))), 200)
        said = f"failed: {one_line(error)}" if call.failed else "was tried three times"
        self.state["watch"] = [self.now + _WATCH_SECONDS, f"Said after `{what}` {said}"]
        return [error.rpartition("\n")[2], f"{what}\n{error}"] if call.failed else []

    def _draft_from(self, text: str) -> None:
        from reflectgit.clients.model import Finding, Turn
        from reflectgit.sessions import corrections
        from reflectgit.sessions.findings import FindingDetector

        until, trouble = self.state.get("watch", (0, ""))
        armed = self.now < until
        found = [each for each in FindingDetector({}).feed(Turn("prompt", text)) if each.statement]
        if armed and not found and corrections.is_correction(text):
            found = [Finding("correction", text, corrections.gist(text))]
        if any(finding.statement for finding in found):
            from reflectgit.authoring.drafter import Drafter
            from reflectgit.sessions.drafting import offer_finding

            drafter = Drafter(self.repo)
            for finding in found:
                body = trouble if armed and finding.kind == "correction" else ""
                offer_finding(drafter, finding, self.event.client, self.event.session, body)
            self.state.pop("watch", None)
            # This conversation has just heard it. The others have not.
            self.state.setdefault("seen", []).extend(lesson.id for lesson in drafter.saved)
