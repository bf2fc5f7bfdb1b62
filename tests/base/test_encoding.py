import pytest

from reflectgit.base.encoding import decoded
from reflectgit.base.errors import MalformedFileError
from reflectgit.store import files

WESTERN = ("Café", "é", "ÀÉ", "Ça va", "Größe", "naïve “quotes” – €5", "# plain\n")
WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-16-be"])
def test_short_texts_with_no_byte_order_mark(encoding):
    assert tuple(decoded(text.encode(encoding)).text for text in WESTERN) == WESTERN


@pytest.mark.parametrize("encoding", ["utf-8", *WIDE])
def test_a_byte_order_mark_is_obeyed_and_dropped(encoding):
    for text in (*WESTERN, "日本語", "👍 ok", ""):
        assert decoded(f"\ufeff{text}".encode(encoding)).text == text


@pytest.mark.parametrize("encoding", ["utf_8", "cp1252", "utf_16_le", "utf_16_be"])
def test_the_encoding_is_named(encoding):
    assert decoded("Café".encode(encoding)).encoding == encoding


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
