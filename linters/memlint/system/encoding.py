"""A file is in the encoding that its byte-order mark names, or else in UTF-8."""

import codecs
import os

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def read_start(path: str, size: int) -> str:
    """The text in the first bytes of a regular file, without what does not decode. Empty if it cannot be read."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            data = file.read(size)
    except OSError:
        return ""
    mark, encoding = encoding_of(data)
    return data[len(mark) :].decode(encoding, "ignore").replace("\r", "\n")


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """The byte-order mark and the encoding that it names."""
    return next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
