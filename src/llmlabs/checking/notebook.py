"""Takes the code out of a notebook, with no Jupyter and without building its outputs in memory."""

import codecs

import msgspec

from llmlabs.errors import InputError
from llmlabs.text import Text, printable

MAX_NOTEBOOK_BYTES = 50_000_000


class _Cell(msgspec.Struct):
    cell_type: str = ""
    source: str | list[str] | None = None


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def code_cells(filename: str, data: bytes) -> dict[int, str]:
    """Each code cell's text by its number, which counts all cells as Jupyter's status bar does."""
    try:
        notebook = msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=_Notebook)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = printable(str(error), 200)
        raise InputError(
            Text(
                f"{filename} is corrupt or is not a notebook (`{cause}`). Open it in Jupyter, save"
                " it again, and hand in that file.",
                f"{filename} 已损坏，或者不是笔记本文件（`{cause}`）。"
                "请在 Jupyter 中打开并重新保存，再提交保存后的文件。",
            )
        ) from None
    return {
        number: "".join(cell.source).replace("\r\n", "\n")
        for number, cell in enumerate(notebook.cells, 1)
        if cell.cell_type == "code" and cell.source
    }
