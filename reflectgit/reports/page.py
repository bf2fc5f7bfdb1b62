"""Build the page of `browse`, and open it. Its markup, styles and scripts are in templates/browse."""

import base64
import hashlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from string import Template

from reflectgit.base import Json, programs
from reflectgit.base.json_text import escaped_json
from reflectgit.git import revisions
from reflectgit.learning.calibration import SETTLED_RESULTS, calibration_json
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.outcomes import JudgedChange
from reflectgit.lesson.model import CONFIDENCES, TYPES
from reflectgit.records.model import UNKNOWN
from reflectgit.reports import attention, page_lessons
from reflectgit.risks import gate
from reflectgit.risks.floor import floor
from reflectgit.risks.model import Risk
from reflectgit.safety.credentials import scrubbed, without_credentials
from reflectgit.store import config, places

_STYLES = ("base", "lessons", "reports")
# In the order in which they run.
_SCRIPTS = (
    *("dom", "data", "route", "widgets", "search", "prose", "facets", "list", "lesson", "lessons"),
    *("layout", "graph", "risk", "calibration", "attention", "main"),
)
_POLICY = (
    "default-src 'none'; style-src {styles}; script-src {scripts}; img-src data:; base-uri 'none'; "
    "form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)

UNREAD = "its lines were not read"
_SHOWN_SIGNALS = 5
_READING_SECONDS = 5.0

_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
_DESKTOP_VARIABLES = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
_WAIT_SECONDS = 1.0


def judge_commits(evidence: Evidence) -> dict[str, Risk]:
    """Judge each commit as `risk --each` does, newest first, reading lines while there is time.

    A record's own verdict may be from other settings, or from before an amend or a squash.
    What was read is cached, so the next run gets further.
    """
    repo = evidence.repo
    settings = config.risk_settings(repo, config.load(repo).settings)  # its faults are listed
    diffs = {commit.id: changes for commit, changes in evidence.commits}
    ids, risks, seconds = dict.fromkeys(change.commit.id for change in evidence.results), {}, 0.0
    with gate.commit_judge(repo, settings) as judging:
        for id_ in evidence.progress("Judging commits", list(ids)):
            if seconds < _READING_SECONDS:
                start = time.process_time()
                risks[id_] = judging(diffs[id_])
                seconds += time.process_time() - start
            else:
                risk = floor(diffs[id_], settings)
                risks[id_] = risk._replace(reason=f"{risk.reason}; {UNREAD}")
    return risks


def render(evidence: Evidence, lessons: page_lessons.Lessons, risks: dict[str, Risk]) -> str:
    """Put the data, styles and scripts into one file that can load and run nothing else."""
    repo = evidence.repo
    calibration = {**calibration_json(evidence.episodes), "settles_at": SETTLED_RESULTS}
    changes = [_change_json(c, risks[c.commit.id], evidence.now) for c in evidence.results]
    data = {
        "repo": without_credentials(repo.project),
        "branch": without_credentials(repo.branch),
        "head": repo.head[:10],
        "shallow": revisions.is_shallow(repo),
        "now": int(evidence.now),
        "types": TYPES,
        "confidences": CONFIDENCES,
        **lessons.to_json(),
        "attention": list(attention.attention_json(evidence, lessons.details)),
        "changes": scrubbed(changes),
        "calibration": scrubbed(calibration),
    }
    styles = [_asset(f"{name}.css") for name in _STYLES]
    scripts = [f'"use strict";\n{_asset(f"{name}.js")}' for name in _SCRIPTS]
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Template(_asset("page.html")).substitute(
        policy=_POLICY.format(styles=_hashes(styles), scripts=_hashes(scripts)),
        styles="\n".join(f"<style>{style}</style>" for style in styles),
        scripts="\n".join(f"<script>{script}</script>" for script in scripts),
        data=escaped_json(text).replace("<", "\\u003c"),
    )


def _change_json(change: JudgedChange, risk: Risk, now: float) -> Json:
    """Describe a change. Anyone may have set its time, so that is brought into range."""
    report = change.report
    undone = change.outcomes if change.resolution.outcome == "corrected" else ()
    first = min(undone, key=lambda outcome: outcome.by.time, default=None)
    return {
        **page_lessons.commit_json(change.commit),
        "time": max(0, min(change.commit.landed, int(now))),
        "score": risk.score,
        "surface": risk.surface,
        "review": risk.needs_review,
        "reason": risk.reason,
        "signals": list(map(str, risk.signals[:_SHOWN_SIGNALS])),
        "agent": "" if change.agent == UNKNOWN else change.agent,
        "confidence": report.confidence if report else None,
        "doubt": report.most_likely_wrong if report else None,
        "outcome": first and {"kind": first.kind, **page_lessons.commit_json(first.by)},
    }


def _asset(name: str) -> str:
    return places.shipped_text("templates", "browse", name)


def _hashes(texts: Iterable[str]) -> str:
    digests = (hashlib.sha256(text.encode()).digest() for text in texts)
    return " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)


def open_page(file: str) -> bool:
    """Open a file, and tell whether a browser seems to have taken it."""
    if sys.platform not in ("darwin", "win32") and not any(map(os.environ.get, _DESKTOP_VARIABLES)):
        return False
    # `webbrowser` waits for some browsers to quit, so it gets a process of its own. Without TERM it
    # leaves text browsers alone, and with -I and another folder it runs nothing from the clone.
    try:
        opener = programs.start_detached(
            (sys.executable, "-I", "-S", "-c", _OPEN, Path(file).as_uri()),
            cwd=os.path.dirname(sys.executable),
            env={name: value for name, value in os.environ.items() if name != "TERM"},
        )
        return opener.wait(_WAIT_SECONDS) == 0
    except subprocess.TimeoutExpired:
        return True
    except OSError:
        return False
