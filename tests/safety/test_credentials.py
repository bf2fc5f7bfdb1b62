from pathlib import Path

import pytest

from reflectgit.base.errors import UnsafeError
from reflectgit.base.json_text import json_text
from reflectgit.safety import credentials, policy
from reflectgit.safety.credentials import (
    credential_digests,
    find_credentials,
    scrubbed,
    without_credentials,
)
from reflectgit.store import credential_scan
from tests.safety.credential_cases import CREDENTIALS, HARMLESS, cases
from tests.sandbox import TOKEN

OTHER_TOKEN = TOKEN[:-1] + "x"


def test_each_credential_is_blanked_out():
    left = [
        text
        for text, values in cases(CREDENTIALS)
        if any(value in without_credentials(text) for value in values if len(value) > 5)
    ]
    assert left == []


def test_each_harmless_text_passes():
    assert [text for text, _ in cases(HARMLESS) if find_credentials(text)] == []


def test_none_of_our_templates_and_manual_pages_is_flagged():
    root = Path(__file__).parents[2]
    pages = [root / "README.md", *root.glob("docs/**/*.*"), *root.glob("templates/**/*.*")]
    texts = {page: page.read_text(errors="replace") for page in pages if page.is_file()}
    assert len(texts) > 10
    assert [page for page, text in texts.items() if find_credentials(text)] == []


def test_what_was_blanked_out_can_be_written_as_text_and_as_json():
    blanked = [without_credentials(text) for text, _ in cases(CREDENTIALS + HARMLESS)]
    assert [t for t in blanked if find_credentials(t) or find_credentials(json_text([t]))] == []


def test_a_harmless_value_does_not_hide_the_next():
    text = "token_type=bearer:password=" + "Xk9mQ2vLp8w"
    assert without_credentials(text) == "token_type=bearer:password=[redacted]"


def test_offsets_hold_after_a_letter_whose_lower_case_is_longer():
    assert without_credentials("İİİİ password: " + "Xk9mQ2vLp8w") == "İİİİ password: [redacted]"


@pytest.mark.parametrize("style", [" [{}]", "\n- {}", "\r\n  - '{}'\r"])
def test_an_overruling_covers_one_value_and_brings_a_warning(style):
    (digest,) = credential_digests(TOKEN)
    lesson = f"---\ntitle: T\n{credentials.HARMLESS_KEY}:{style.format(digest)}\n---\n{TOKEN}\n"
    assert find_credentials(lesson) == []
    assert policy.warnings_for(TOKEN, lesson) == (policy.OVERRULED,)
    assert [span.start for span in find_credentials(lesson + OTHER_TOKEN)] == [len(lesson)]


def test_only_a_lessons_own_front_matter_overrules():
    lesson = f"---\n{credentials.HARMLESS_KEY}: {credential_digests(TOKEN)}\n---\n{TOKEN}\n"
    assert credential_scan.in_data(".reflect/lessons/a.md", lesson.encode()) == []
    (problem,) = credential_scan.in_data(".reflect/hypotheses/a.md", lesson.encode())
    assert "holds a credential: a GitHub token" in problem.message
    assert len(find_credentials(f"---\ntitle: T\n---\n{lesson}")) == 1
    assert TOKEN not in policy.redact(lesson)
    assert scrubbed({credentials.HARMLESS_KEY: credential_digests(TOKEN), "a": TOKEN}) == {
        "a": "[redacted]"
    }


def test_a_lessons_refusal_says_how_to_overrule_it():
    with pytest.raises(UnsafeError, match="a GitHub token") as raised:
        policy.refuse_credentials(TOKEN, "the lesson", harmless=())
    assert "--allow-credential" in raised.value.hint
