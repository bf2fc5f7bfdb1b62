"""Put the data, the styles and the scripts into one file that can load and run nothing else."""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from string import Template

from reflectgit.base.json_text import Json, escaped_json
from reflectgit.browse import changes_json, lessons_json
from reflectgit.browse.attention import Concern
from reflectgit.browse.lesson_details import LessonDetails
from reflectgit.git import revisions
from reflectgit.learning.evidence import Evidence
from reflectgit.learning.predictions import calibration_view
from reflectgit.learning.predictions.calibration import SETTLED_RESULTS
from reflectgit.lesson.model import CONFIDENCES, TYPES
from reflectgit.safety.credentials import without_credentials
from reflectgit.safety.nested import scrubbed
from reflectgit.store import places

_STYLES = ("base", "lessons", "reports")
# In the order in which they run.
_SCRIPTS = (
    *("dom", "data", "route", "widgets", "search", "prose", "facets", "list", "lesson", "lessons"),
    *("layout", "graph", "risk", "calibration", "attention", "main"),
)


def render(
    evidence: Evidence,
    lessons: Sequence[LessonDetails],
    concerns: Sequence[Concern],
    verdicts: changes_json.Verdicts,
) -> str:
    repo = evidence.repo
    calibration = {**calibration_view.to_json(evidence.episodes), "settles_at": SETTLED_RESULTS}
    data = {
        "repo": without_credentials(repo.name),
        "branch": without_credentials(repo.branch),
        "head": repo.head[:10],
        "shallow": revisions.is_shallow(repo),
        "now": int(evidence.now),
        "types": TYPES,
        "confidences": CONFIDENCES,
        **lessons_json.to_json(lessons, concerns),
        "changes": scrubbed(changes_json.to_json(evidence, verdicts)),
        "calibration": scrubbed(calibration),
    }
    styles = [_asset(f"{name}.css") for name in _STYLES]
    scripts = [f'"use strict";\n{_asset(f"{name}.js")}' for name in _SCRIPTS]
    return Template(_asset("page.html")).substitute(
        policy=_policy(styles, scripts),
        styles="\n".join(f"<style>{style}</style>" for style in styles),
        scripts="\n".join(f"<script>{script}</script>" for script in scripts),
        data=_embedded(data),
    )


def _asset(name: str) -> str:
    return places.shipped_text("templates", "browse", name)


def _policy(styles: Iterable[str], scripts: Iterable[str]) -> str:
    return (
        f"default-src 'none'; style-src {_hashes(styles)}; script-src {_hashes(scripts)}; "
        "img-src data:; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    )


def _hashes(texts: Iterable[str]) -> str:
    digests = (hashlib.sha256(text.encode()).digest() for text in texts)
    return " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)


def _embedded(data: Json) -> str:
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return escaped_json(text).replace("<", "\\u003c")
