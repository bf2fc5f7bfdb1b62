"""Review comments in each forge's shape."""

import json

from tests.sandbox import PrivateFolder

ADVICE = "Never call `time.sleep` in a handler, because it blocks the event loop."
TITLE = ADVICE.removesuffix(".")


def github(id_, body, pull=1, login="ada-l", **fields):
    time = f"2024-01-01T00:{id_ // 60:02}:{id_ % 60:02}Z"
    return {
        "id": id_,
        "body": body,
        "path": "app.py",
        "user": {"login": login, "type": "User"},
        "html_url": f"https://github.com/shop/api/pull/{pull}#discussion_r{id_}",
        "created_at": time,
        "updated_at": time,
        **fields,
    }


def gitlab(id_, body, **fields):
    author = {"username": "gh0pper", "name": "Grace Hopper"}
    position = {"new_path": "app.py", "new_line": 2}
    note = {"id": id_, "body": body, "author": author, "noteable_iid": 7, "position": position}
    return {**note, "system": False, **fields}


def imported(repo, saved, *flags):
    file = repo.write("../comments.json", saved if isinstance(saved, str) else json.dumps(saved))
    return repo.json("import", "--from", "reviews", str(file), *flags)


def titles(report):
    return [draft["title"] for draft in report["drafts"]]


def stored(repo):
    files = PrivateFolder(repo).files()
    return "".join(path.name + path.read_text(errors="replace") for path in files)
