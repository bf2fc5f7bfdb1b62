"""Histories that began some time ago."""

import json
import random
import time
from fractions import Fraction

DAY = 86_400
NO_HOOKS = {"REFLECTGIT_DISABLE": "1"}


def ago(days):
    """The environment for a commit made that many days ago."""
    moment = f"{int(time.time() - days * DAY)} +0000"
    return {"GIT_AUTHOR_DATE": moment, "GIT_COMMITTER_DATE": moment}


def stamp(days):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - days * DAY))


def commit(repo, days, path, text, message, hooks=False):
    repo.write(path, text)
    repo.git("add", "--", path)
    repo.git("commit", "-qm", message, env=ago(days) | ({} if hooks else NO_HOOKS))
    return repo.git("rev-parse", "HEAD")


def event(kind, subject, days, by="person", **details):
    fields = {"kind": kind, "subject": subject, "timestamp": stamp(days), "by": by}
    return json.dumps({"schema": "event.v1", **fields, "details": details})


def plant_result(repo, confidence, right, category="general", days=1, front=""):
    id_ = f"h{len(list(repo.root.glob('.reflect/hypotheses/*'))):04}"
    repo.write(
        f".reflect/hypotheses/{id_}.md",
        f"---\nclaim: Claim {id_}\nconfidence: {confidence}\ncategory: {category}\n"
        f"created: {stamp(days)}\n{front}\n---\n",
    )
    outcome = "confirmed" if right else "corrected"
    repo.write(f".reflect/events/{id_}.json", event("resolution", id_, days, outcome=outcome))
    return id_


def plant_lesson(repo, id_, title, days=0, front="", body=""):
    text = f"---\nid: {id_}\ntitle: {title}\ncreated: {stamp(days)[:10]}\n{front}\n---\n{body}\n"
    repo.write(f".reflect/lessons/{id_}.md", text)


class Year:
    """A commit a day with its record, each followed by a fix or a revert if it was wrong."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.commits = []
        self.truths = []

    def change(self, days, agent, surface, confidence, right, revert=False):
        n = len(self.truths)
        path = f"{surface}/{n % 3}/part{n}.py" if surface == "auth" else f"{surface}/part{n}.py"
        record = {
            "schema": "reflection.v1",
            **dict.fromkeys(("task_ref", "repo"), "shop"),
            "agent": agent,
            "session_id": f"s{n}",
            "timestamp": stamp(days),
            "risk": {
                "needs_review": surface == "auth",
                "score": 0,
                "surface": surface,
                "reason": "",
            },
            "files_changed": [path],
            "confidence": confidence,
            "provenance": {"source": "pre-commit", "degraded": False, "change": f"{n:016x}"},
        }
        files = {path: f"value = {n}\n", f".reflect/reflections/y/{n}.json": json.dumps(record)}
        self.commits.append((days, f"Add part {n}", files))
        later = days - self.random.uniform(0.1, 20)
        if shown := not right and later > 0:
            undo = f'Revert "Add part {n}"', dict.fromkeys(files)
            self.commits.append(
                (later, *(undo if revert else (f"Fix part {n}", {path: "mended\n"})))
            )
        settled = False if shown else True if days >= 30 else None
        self.truths.append((agent, Fraction(str(confidence)), settled))

    def write(self, repo):
        stream = []
        for index, (days, message, files) in enumerate(sorted(self.commits, key=lambda c: -c[0])):
            who = f"Tester <tester@example.com> {int(time.time() - days * DAY)} +0000"
            stream += [
                "commit refs/heads/year",
                f"committer {who}",
                f"data {len(message)}",
                message,
            ]
            stream += [] if index else ["from refs/heads/main"]
            for path, text in files.items():
                stream += (
                    [f"M 644 inline {path}", f"data {len(text)}", text] if text else [f"D {path}"]
                )
        repo.git("fast-import", "--quiet", stdin="\n".join(stream) + "\n")
        repo.git("switch", "-q", "year")

    def brier(self, agent=None):
        known = [(c, r) for who, c, r in self.truths if r is not None and agent in (None, who)]
        return len(known), float(sum((c - r) ** 2 for c, r in known) / len(known))
