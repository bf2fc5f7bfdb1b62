"""Have Whoosh write one immutable index in a folder of its own. `whoosh_reader` reads it."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # its string escapes predate Python 3.12
    import whoosh.writing  # noqa: F401
    from whoosh.codec.whoosh3 import W3Codec
    from whoosh.fields import FieldType, Schema
    from whoosh.filedb.filestore import FileStorage
    from whoosh.formats import Existence

FIELD = "terms"
_BLOCK_POSTINGS = 8192


class _CountedTerms(FieldType):  # type: ignore[misc]
    """A field that is handed terms with their counts, in place of text to analyse."""

    def __init__(self) -> None:
        super().__init__(Existence(), analyzer=None)

    def index(self, value: Counter[str], **_: object) -> Iterator[tuple[bytes, int, float, bytes]]:
        for term, count in value.items():
            yield term.encode("utf-8", "replace"), count, float(count), b""


def build(folder: str, documents: Iterable[Counter[str]]) -> None:
    os.makedirs(folder)
    index = FileStorage(folder).create_index(Schema(**{FIELD: _CountedTerms()}))
    codec = W3Codec(blocklimit=_BLOCK_POSTINGS, compression=0)
    writer = index.writer(codec=codec, limitmb=512)
    for counts in documents:
        writer.add_document(**{FIELD: counts})
    writer.commit()
