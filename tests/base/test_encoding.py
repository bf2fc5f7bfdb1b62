import pytest

from reflectgit.base.encoding import decoded, saved_like
from reflectgit.base.errors import MalformedFileError
from reflectgit.store import files

WESTERN = ("Café", "é", "Ça va", "Größe", "naïve “quotes” – €5", "Opacità", "£10", "plain\n")
WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", *WIDE])
def test_short_texts_with_no_byte_order_mark(encoding):
    for text in (f"title: {text}" for text in WESTERN):
        assert decoded(text.encode(encoding)).text == text


@pytest.mark.parametrize("encoding", ["utf-8", *WIDE])
def test_new_text_is_saved_with_the_same_mark_and_line_ends(encoding):
    old, new = (f"\ufeff# {word}\r\n".encode(encoding) for word in ("Café", "Thé"))
    assert saved_like(old, "# Thé\n") == new


@pytest.mark.parametrize("encoding", ["utf-8", *WIDE])
def test_a_byte_order_mark_is_obeyed_and_dropped(encoding):
    for text in (*WESTERN, "日本語", "👍 ok", ""):
        assert decoded(f"\ufeff{text}".encode(encoding)).text == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", *WIDE])
def test_the_encoding_is_named(encoding):
    assert decoded("# Café au lait".encode(encoding)).encoding == encoding


def test_an_empty_file_is_empty_text():
    assert decoded(b"").text == ""


@pytest.mark.parametrize(
    "data",
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\x7fELF\2\1\0\0", bytes(range(256))],
    ids=["PNG", "ELF", "every byte"],
)
def test_binary_data_is_refused(data):
    with pytest.raises(MalformedFileError, match=r"is not text.*Save it as UTF-8"):
        files.decode(data)


def test_a_stray_byte_does_not_garble_the_rest_of_a_utf_8_file():
    assert decoded("Очередь пуста, caf".encode() + b"\xe9").text == "Очередь пуста, caf\ufffd"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# Очередь пуста ночью", "cp1251"),
        ("キューは毎晩空になります。", "cp932"),
        ("队列每晚都会清空。", "gb18030"),
    ],
)
def test_legacy_text_is_not_taken_for_utf_8_with_stray_bytes(text, encoding):
    assert decoded(text.encode(encoding)).text == text
