"""The forges, played by stand-ins for `gh` and `glab` that answer from files."""

import json

import pytest

from tests.exchange.review_samples import ADVICE, TITLE, github, gitlab, stored, titles

NEXT = 'Link: <https://example.invalid/next>; rel="next"'


class StandIn:
    def __init__(self, repo, program, remote):
        self.repo, self.folder = repo, repo.root.parent / "forge"
        self.folder.mkdir()
        repo.git("remote", "add", "origin", remote)
        repo.script(
            f"../forge/{program}",
            f"""[ "$1" = auth ] && exit 0
            cd {self.folder}; echo "$*" >> calls; n=$(wc -l < calls | tr -d ' ')
            cat "answer$n"; grep -q '^HTTP/2.0 200' "answer$n" """,
        )

    def answers(self, *answers):
        (self.folder / "calls").write_text("")
        for number, (status, header, body) in enumerate(answers, 1):
            text = f"HTTP/2.0 {status}\r\n{header or 'Server: x'}\r\n\r\n{json.dumps(body)}"
            (self.folder / f"answer{number}").write_text(text)

    def run(self, *flags, status=0):
        env = {"PATH": f"{self.folder}:{self.repo.env['PATH']}"}
        return self.repo.reflect(
            "import", "--from", "reviews", "--json", *flags, env=env, status=status
        )

    def titles(self, *flags):
        return titles(json.loads(self.run(*flags).stdout))

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines()


@pytest.fixture
def gh(fresh):
    return StandIn(fresh, "gh", "git@github.com-work:shop/api.git")


def test_pages_and_the_bookmark(gh):
    pages = (
        (200, NEXT, [github(1, "Use `logger` instead of `print`")]),
        (200, "", [github(2, ADVICE)]),
    )
    for flags in (["--dry-run"], []):
        gh.answers(*pages)
        assert gh.titles(*flags) == [TITLE]
        assert gh.calls[0].startswith("api --hostname github.com --include repos/shop/api/pulls/")
        assert "since" not in gh.calls[0]
        assert "since=2024-01-01T00:00:01Z" in gh.calls[1]
    assert "logger" not in stored(gh.repo)
    gh.answers((200, "", [github(3, "Prefer `logger` over `print`", pull=2)]))
    assert gh.titles() == ["Prefer `logger` over `print`"]  # it recurs from before the bookmark
    assert "since=2024-01-01T00:00:02Z" in gh.calls[0]
    gh.answers(*pages)
    assert gh.titles("--again") == []
    assert "since" not in gh.calls[0]


def test_a_page_of_one_instant_is_followed_by_its_number(gh):
    same = [(200, NEXT, [github(n, "Ok", updated_at="2024-01-01T00:00:00Z")]) for n in (1, 2)]
    gh.answers(*same, (200, "", [github(3, ADVICE)]))
    assert gh.titles() == [TITLE]
    assert [call[-1] for call in gh.calls] == ["1", "1", "2"]


def test_a_rate_limit_keeps_what_was_read_and_says_when_to_go_on(gh):
    spent = "X-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 1893456000"
    gh.answers((200, NEXT, [github(1, ADVICE)]), (403, spent, {}))
    done = gh.run()
    assert titles(json.loads(done.stdout)) == [TITLE]
    assert "again after 2030-01-01 00:00:00 UTC" in done.stderr
    gh.answers((200, "", []))
    assert gh.titles() == []
    assert "since=2024-01-01T00:00:01Z" in gh.calls[0]


def test_a_refusal_is_an_error_with_its_cause(gh):
    gh.answers((401, "", {"message": "Bad credentials"}))
    assert "Bad credentials" in gh.run(status=1).stderr


def test_with_no_remote_it_points_to_a_saved_file(fresh):
    assert "no remote on GitHub" in fresh.reflect("import", "--from", "reviews", status=1).stderr


def test_gitlab_goes_on_from_the_last_merge_request_that_was_read_whole(fresh):
    glab = StandIn(fresh, "glab", "https://user:secret@gitlab.example.invalid/a/b/c.git")
    requests = [{"id": n, "iid": n, "updated_at": f"2024-01-0{n}T00:00:00Z"} for n in (7, 8)]
    glab.answers(
        (200, "", requests),
        (200, "X-Next-Page: 2", [{"id": "a", "notes": [gitlab(1, "Fine")]}]),
        (200, "", [{"id": "b", "notes": [gitlab(2, f"{ADVICE} Grace agrees.")]}]),
        (429, "Retry-After: 60", {}),
    )
    assert glab.titles() == [TITLE]
    assert glab.calls[2].endswith("a%2Fb%2Fc/merge_requests/7/discussions?per_page=100&page=2")
    assert "Grace" not in stored(fresh)
    assert "secret" not in stored(fresh)
    glab.answers((200, "", []))
    glab.run()
    assert "updated_after=2024-01-07" in glab.calls[0]
