"""Which encoding a spreadsheet or a zip tool used, when it does not say."""

import charset_normalizer

TABLES = ["utf_8", "utf_16", "gb18030", "cp1252"]
FILE_NAMES = ["utf_8", "gb18030", "cp437"]


def encoding_of(data: bytes, candidates: list[str]) -> str | None:
    # Left to choose, the library takes some short UTF-8 texts, such as `Roë Dülé`, for Chinese.
    if b"\0" not in data and data.decode(errors="ignore").encode() == data:
        return "utf_8"
    match = charset_normalizer.from_bytes(data, cp_isolation=candidates).best()
    return match.encoding if match else None
