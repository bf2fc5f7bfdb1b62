"""Page through a forge's review comments, from the least recently changed."""

from collections.abc import Iterator
from itertools import count
from urllib.parse import quote

from reflectgit.base.json_text import Json
from reflectgit.importing.reviews.comments import Comment, comments_in
from reflectgit.importing.reviews.forge import Forge


class Download:
    """The comments changed at or after `since`. That moves on as they are read, so that a
    download which fails half way can be taken up where it stopped."""

    def __init__(self, forge: Forge, since: str) -> None:
        self._forge = forge
        self.since = since

    def __iter__(self) -> Iterator[Comment]:
        items = self._of_github() if self._forge.program == "gh" else self._of_gitlab()
        for item in items:
            yield from filter(None, comments_in(item, self._forge.project.url))

    def _of_github(self) -> Iterator[Json]:
        endpoint = f"repos/{self._forge.project.path}/pulls/comments?sort=updated&direction=asc"
        return self._changed(endpoint, "since")

    def _of_gitlab(self) -> Iterator[Json]:
        base = f"projects/{quote(self._forge.project.path, safe='')}/merge_requests"
        for request in self._changed(f"{base}?order_by=updated_at&sort=asc", "updated_after"):
            if request.get("user_notes_count") != 0:
                yield from self._all(f"{base}/{quote(str(request.get('iid')))}/discussions")

    def _all(self, endpoint: str) -> Iterator[Json]:
        for number in count(1):
            page = self._forge.get(f"{endpoint}?per_page=100&page={number}")
            yield from page.items
            if not (page.has_next and page.items):
                return

    def _changed(self, endpoint: str, parameter: str) -> Iterator[Json]:
        """Page by time, since an edit meanwhile would shift the numbered pages and hide an item."""
        seen: set[str] = set()
        number = 1
        while True:
            start = self.since
            after = f"&{parameter}={quote(start, safe=':')}" if start else ""
            page = self._forge.get(f"{endpoint}{after}&per_page=100&page={number}")
            for item in page.items:
                if (id_ := str(item.get("id"))) not in seen:
                    seen.add(id_)
                    yield item
                self.since = max(self.since, str(item.get("updated_at") or ""))
            if not (page.has_next and page.items):
                return
            number = number + 1 if self.since == start else 1
