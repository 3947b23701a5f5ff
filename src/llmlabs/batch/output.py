"""What a run leaves behind: each student's feedback, and the document that `--json` prints."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from llmlabs.result import JSON_SCHEMA


def write_if_changed(path: Path, text: str) -> None:
    """The file is whole at every moment, and its date says when its content last changed."""
    content = text.encode("utf-8", "replace")
    if path.exists() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}")
    try:
        draft.write_bytes(content)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, path) from None
    draft.replace(path)


def stream_json(entries: Iterable[dict[str, Any]], out: TextIO) -> None:
    """An entry to a line, so that a class of any size takes no more memory than one student."""
    out.write(f'{{"schema": {JSON_SCHEMA}, "results": [')
    for number, entry in enumerate(entries):
        out.write(("," if number else "") + "\n" + json.dumps(entry))
    out.write("\n]}\n")
