"""Make docs/browse.png from a sample store: `python -m docs.screenshot`. Needs Chromium."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tests.learning.past import ago, event, plant_lesson
from tests.reports.chromium import launched
from tests.sandbox import Sandbox, make_env, make_path

CODE = {
    "src/billing/webhooks.py": "def handle_event(event):\n    return apply_once(event.id, event)\n",
    "src/billing/refunds.py": "def issue_refund(order):\n    return gateway.refund(order.total)\n",
    "src/billing/money.py": "class Money:\n    minor_units: int\n    currency: str\n",
    "src/auth/session.py": "def rotate_session(user):\n    return store.replace(user.session)\n",
    "src/orders/stock.py": "def reserve_stock(items):\n    return lock(sorted(items))\n",
    "src/search/indexer.py": "def reindex(catalog):\n    return swap_alias(build(catalog))\n",
    "migrations/0042_events.sql": "CREATE TABLE processed_events (id text PRIMARY KEY);\n",
    "deploy/worker.yaml": "terminationGracePeriodSeconds: 120\n",
}
CODE["AGENTS.md"] = (
    "# Working here\n\nNever push to main or a release branch. Open a pull request, and wait for CI.\n"
)
FEATURED = "d8q4n7ks"
RETRIES = "7k3m9q2x"
# The rest of some lessons' front matter.
RULES = {
    FEATURED: """\
forbid_command: [git push]
branch: [main, release/*]
unless: [git push --tags]
stops: [git push origin HEAD:main]
allows: [git push origin refund-fix]
passages: [AGENTS.md:3]""",
    "c4t8w2nd": "forbid: ['re:CREATE INDEX [a-z]']",
    "m5x1b7ge": "forbid: [word:float]\nenforce: warn",
    "t1g5a8kw": "always: true",
}
WEBHOOKS = """\
A retry carries the same event id, and can arrive while the first is still running. \
So `handle_event` claims the id in `processed_events` **before** it does anything:

```python
with db.transaction():
    if not processed_events.claim(event.id):
        return Response(200)  # seen already
    apply(event)
```

Checking first and inserting afterwards is how one order was refunded twice."""
# id, age in days, type, tags, anchors, title, body
LESSONS = (
    (FEATURED, 8, "guardrail", "git, deploy", "",
     "Changes reach main through a pull request",
     "Every commit on `main` is deployed within minutes, so a direct push skips both review and CI."),
    (RETRIES, 96, "fact", "billing, webhooks",
     "src/billing/webhooks.py::handle_event, migrations/0042_events.sql",
     "Stripe delivers a webhook more than once", WEBHOOKS),
    ("c4t8w2nd", 12, "guardrail", "database", "migrations/",
     "Build indexes concurrently", "A plain index on `orders` blocks checkout until it is done."),
    ("p9d2h6vr", 31, "correction", "billing", "src/billing/refunds.py::issue_refund",
     "Refund what was captured, not the total",
     "After a partial capture, `issue_refund` must use the captured `Money`."),
    ("m5x1b7ge", 58, "decision", "billing", "src/billing/money.py::Money",
     "Money is an integer of minor units", "ADR-12: floats lost a cent in `issue_refund` on split payments."),
    ("r2f6j8sa", 104, "fact", "orders, database", "src/orders/stock.py::reserve_stock",
     "Lock stock rows in SKU order", "Two carts in opposite order end in `DeadlockError` on `orders`."),
    ("w8n4k1zt", 117, "workflow", "search, deploy", "src/search/indexer.py::reindex",
     "Reindex behind an alias, then swap",
     "Build the new index, compare counts, and only then call `swap_alias`."),
    ("h3v7q5yc", 131, "guardrail", "auth", "src/auth/session.py::rotate_session",
     "Rotate the session id at sign-in", "Call `rotate_session` whenever a user's privileges change."),
    ("b6s9e3mf", 150, "strategy", "deploy", "deploy/worker.yaml",
     "Drain workers before a deploy",
     "A job that is killed midway is run again, and not all are idempotent."),
    ("t1g5a8kw", 171, "preference", "testing", "",
     "Test against a real Postgres", "SQLite never raises `DeadlockError`, so it hides lock order."),
    ("z7c2y4hp", 188, "fact", "billing, webhooks", "src/billing/webhooks.py",
     "Webhooks arrive out of order", "Fetch the object again in `handle_event`; the payload may be stale."),
    ("e4j8r6bn", 203, "decision", "orders", "src/orders/stock.py",
     "A reservation lasts fifteen minutes",
     "ADR-9: `reserve_stock` holds items for as long as a bank's check takes."),
)  # fmt: skip
# lesson, age in days, kind, by
FEEDBACK = (
    (FEATURED, 5, "confirm", "person"),
    (RETRIES, 40, "confirm", "person"),
    ("m5x1b7ge", 20, "confirm", "person"),
    ("h3v7q5yc", 75, "confirm", "person"),
    ("r2f6j8sa", 18, "confirm", "codex"),
    ("b6s9e3mf", 9, "dispute", "claude"),
)


def commit(shop: Sandbox, days: int, message: str) -> None:
    shop.git("add", "-A")
    shop.git("commit", "-qm", message, env=ago(days))


def sample_store(folder: Path) -> Sandbox:
    (folder / "shop").mkdir()
    shop = Sandbox(folder / "shop", make_env(folder / "home", make_path(folder / "bin")))
    shop.sh("git init -q; git reflect init --hooks none")
    for path, text in CODE.items():
        shop.write(path, text)
    commit(shop, 240, "Open the shop")
    for id_, days, kind, tags, anchors, title, body in sorted(LESSONS, key=lambda row: -row[1]):
        front = f"type: {kind}\ntags: [{tags}]\nanchors: [{anchors}]\n{RULES.get(id_, '')}"
        plant_lesson(shop, id_, title, days, front, body)
        commit(shop, days, "Stop direct pushes" if id_ == FEATURED else title)
    for id_, days, kind, by in FEEDBACK:
        shop.write(f".reflect/events/{id_}.json", event(kind, id_, days, by, independent=True))
    shop.write("src/billing/refunds.py", "def issue_refund(order):\n    return pay(order.paid)\n")
    shop.git("mv", "src/search/indexer.py", "src/search/index.py")
    commit(shop, 3, "Support partial refunds")
    return shop


def main() -> None:
    with TemporaryDirectory() as folder, launched() as browser:
        written = sample_store(Path(folder)).json("browse", "--no-open")
        page = browser.new_page(viewport={"width": 1320, "height": 850}, color_scheme="light")
        page.goto(f"{Path(written['path']).as_uri()}#lessons/{FEATURED}")
        page.screenshot(path=Path(__file__).with_name("browse.png"))


if __name__ == "__main__":
    main()
