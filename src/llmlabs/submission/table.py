"""Reads a CSV or xlsx file as rows of text, and remembers enough to write it back the same way."""

import codecs
import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from llmlabs.errors import InputError
from llmlabs.submission.encoding import TABLES, encoding_of

MAX_BYTES = 50_000_000
MAX_CELLS = 5_000_000
HEADER_WITHIN_ROWS = 50

Row = list[str]

_BOMS = {
    codecs.BOM_UTF8: "utf_8",
    codecs.BOM_UTF16_LE: "utf_16_le",
    codecs.BOM_UTF16_BE: "utf_16_be",
}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Dialect:
    """How a CSV file was saved. `preamble` is its byte-order mark and its `sep=` line, if any."""

    encoding: str = "utf_8"
    preamble: str = "\ufeff"
    delimiter: str = ","
    newline: str = "\r\n"

    def write(self, rows: Iterable[Sequence[str]]) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, lineterminator=self.newline).writerows(rows)
        return (self.preamble + text.getvalue()).encode(self.encoding, errors="replace")


@dataclass(frozen=True)
class Table:
    """Every row as it stands in the file, titles and blank rows included.

    `header` is an index into `rows`. `sheet` is the worksheet's name, or None for a CSV file.
    """

    path: Path
    rows: list[Row]
    header: int
    dialect: Dialect = Dialect()
    sheet: str | None = None

    @property
    def headings(self) -> Row:
        return self.rows[self.header]

    def body(self) -> Iterator[tuple[int, Row]]:
        """Each row below the header that holds anything: its index, and its cells, trimmed.

        Short rows are padded to the header's width, and a repeat of the header is left out.
        """
        headings = [trim(cell) for cell in self.headings]
        for index in range(self.header + 1, len(self.rows)):
            cells = [trim(cell) for cell in self.rows[index]]
            if any(cells) and cells != headings:
                yield index, cells + [""] * (len(headings) - len(cells))

    def fault(self, index: int, cause: str) -> InputError:
        return InputError(f"{self.path}, row {index + 1}: {cause}")


def read_table(
    path: Path, is_header: Callable[[Row], bool] = any, wanted: str = "a header row"
) -> Table:
    """Read the first sheet in which `is_header` accepts a row. `wanted` describes such a row."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes.")
    if data.startswith(_OLD_EXCEL):
        raise InputError(f"{path}: an old or password-protected workbook. Save it as xlsx or CSV.")
    # The content decides, since Blackboard calls its tab-separated text `.xls`.
    tables = _sheets(path, data) if data.startswith(b"PK\x03\x04") else _readings(path, data)
    first_row: Row = []
    for table in tables:
        for index, row in enumerate(table.rows[:HEADER_WITHIN_ROWS]):
            if is_header(row):
                return Table(path, table.rows, index, table.dialect, table.sheet)
        first_row = first_row or next(filter(any, table.rows), [])
    if not first_row:
        raise InputError(f"{path}: it is empty.")
    raise InputError(f"{path}: could not find {wanted}. It starts: {', '.join(first_row)[:200]!r}.")


def trim(cell: str) -> str:
    """A cell without the blanks, visible or not, that pasting leaves around it."""
    return re.sub("[\u200b\u200e\u200f\ufeff]", "", cell).strip()


def heading_key(heading: str) -> str:
    """A heading without its case, spaces and punctuation: `E-mail Address` is `emailaddress`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold())


def _readings(path: Path, data: bytes) -> Iterator[Table]:
    """The file as CSV with each separator that it holds, the likeliest first."""
    encoding = encoding_of(data, TABLES)
    if encoding is None or "\0" in (text := data.decode(encoding).removeprefix("\ufeff")):
        raise InputError(f"{path}: not readable as text. Save it as xlsx, or as CSV in UTF-8.")
    preamble = ""
    for bom, exact_encoding in _BOMS.items():
        if data.startswith(bom):
            preamble, encoding = "\ufeff", exact_encoding
    delimiters = [delimiter for delimiter in ",;\t|，" if delimiter in text] or [","]
    if hint := re.match(r'(?i)"?sep=(.)"?(?:\r\n|\r|\n)', text):
        preamble, text, delimiters = preamble + hint[0], text[hint.end() :], [hint[1]]
    newline = re.search(r"\r\n|\r|\n|$", text)
    for delimiter in sorted(delimiters, key=lambda delimiter: -_regularity(text, delimiter)):
        dialect = Dialect(encoding, preamble, delimiter, (newline and newline[0]) or "\r\n")
        rows: list[Row] = []
        try:
            rows.extend(_bounded(path, _csv_rows(text, delimiter)))
        except csv.Error:
            raise InputError(
                f"{path}, row {len(rows) + 1}: a quotation mark is not closed, or is misplaced."
            ) from None
        yield Table(path, rows, 0, dialect)


def _csv_rows(text: str, delimiter: str) -> Iterator[Row]:
    # Canvas indents one of its cells, so spaces are dropped only where they would hide a quote.
    spaced = re.search(rf'"\s*{re.escape(delimiter)} +"|{re.escape(delimiter)} +"\w', text)
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=bool(spaced), strict=True)


def _regularity(text: str, delimiter: str) -> int:
    """How many separators the first rows hold, counting only rows of the commonest width."""
    lines = islice(io.StringIO(text, newline=""), 4 * HEADER_WITHIN_ROWS)
    widths = Counter(re.sub(r'"[^"]*"', "", line).count(delimiter) for line in lines)
    return max((width * rows * rows for width, rows in widths.items()), default=0)


def _sheets(path: Path, data: bytes) -> list[Table]:
    import openpyxl  # Slow to import, and most tables are CSV.

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > 4 * MAX_BYTES:
                raise InputError(f"{path}: unpacks to more than {4 * MAX_BYTES:,} bytes.")
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            tables = []
            for sheet in sorted(workbook.worksheets, key=lambda s: s.sheet_state != "visible"):
                sheet.reset_dimensions()  # Some writers misstate them.
                rows = ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())
                tables.append(Table(path, list(_bounded(path, rows)), 0, sheet=sheet.title))
        return tables
    except InputError:
        raise
    except Exception:  # openpyxl lets through whatever zipfile and the XML parser raise.
        raise InputError(f"{path}: not a readable xlsx workbook. Save it as xlsx or CSV.") from None


def _cell_text(cell: Any) -> str:
    """What the spreadsheet shows: 7 in the format `000` is the id 007."""
    value, shown = cell.value, cell.number_format or ""
    if isinstance(value, datetime) and value.time() == time.min and "h" not in shown.lower():
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("0+", shown):
        return f"{value:0{len(shown)}}"
    return "" if value is None else str(value)


def _bounded(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    cells = 0
    for row in rows:
        cells += len(row) or 1
        if cells > MAX_CELLS:
            raise InputError(f"{path}: holds more than {MAX_CELLS:,} cells.")
        yield row
