"""What the tests of `browse` put in a repository, and read back from its page."""

import json
import re
from pathlib import Path

from tests.learning.past import ago, event, plant_lesson

HOSTILE = """\
</script><script>window.attacked = 1</script> <img src=x onerror="window.attacked = 1">
<!--<script> {{ 7 * 7 }}

[run](javascript:window.attacked=1) [spelt](&#106;avascript:window.attacked=1) [disk](file:///etc/hosts)
[app](vscode://open) [share](//example.invalid/share) [bankexample.invalid](https://example.invalid/x)

![pixel](https://example.invalid/pixel.png) user\u202etxt.exe &#x202E;
"""


def data_of(file):
    text = Path(file).read_text()
    return json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])


def commit_all(repo, days, message):
    repo.git("add", "-A")
    repo.git("commit", "-qm", message, env={**ago(days), "REFLECTGIT_DISABLE": "1"})


def plant_shop(repo):
    """Lessons of several types and statuses, with anchors that are fresh, changed, moved and gone."""
    repo.write("hooks.py", "def handle_event():\n    return 1\n")
    repo.write("refunds.py", "def refund():\n    return total\n")
    repo.write("stock.py", "def reserve():\n    return lock(sorted(items))\n")
    repo.write("legacy.py", "OLD = True\n")
    body = "A **retry** has the same id.\n\n- `handle_event` claims it\n\nSee [stock](stock.md)."
    front = "tags: [billing, webhooks]\nanchors: [hooks.py::handle_event]\nsupersedes: [once]"
    plant_lesson(repo, "twice", "Webhooks arrive twice", 1, front, body)
    front = "type: correction\ntags: [billing]\nanchors: [refunds.py::refund]"
    body = "The café's webhooks call `handle_event`."
    plant_lesson(repo, "refund", "Refund what was captured", 2, front, body)
    front = 'type: decision\nanchors: [stock.py]\nrelations: ["Lock order solves DeadlockError"]'
    plant_lesson(repo, "stock", "Lock rows by SKU", 3, front)
    plant_lesson(repo, "legacy", "Keep the flag", 4, "type: guardrail\nanchors: [legacy.py]")
    plant_lesson(repo, "once", "Each event comes one time", 5)
    plant_lesson(repo, "fax", "Send a fax", 6, "status: retired\nreason: nobody has one")
    commit_all(repo, 6, "Write it down")
    repo.write("refunds.py", "def refund():\n    return captured\n")
    repo.sh("git mv stock.py inventory.py; git rm -q legacy.py")
    repo.write(".reflect/events/1.json", event("confirm", "twice", 1))
    repo.write(".reflect/events/2.json", event("dispute", "stock", 1, by="codex"))
    commit_all(repo, 1, "Move on")


def browsed(repo, *flags):
    return data_of(repo.json("browse", "--no-open", *flags)["path"])
