"""Draws blocks in a terminal."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.containers import Lines
from rich.table import Table as RichTable
from rich.text import Text as RichText

from llmlabs import pictures
from llmlabs.pictures import Block, Label
from llmlabs.text import Language, Text

_PIECE_STYLES = ("black on light_sky_blue1", "black on light_goldenrod2", "black on pale_green1")
_BAR_STYLES = ("cyan", "yellow", "green", "magenta")
_BAR_WIDTH = 16
_MAX_GRID_SIDE = 16
_MAX_CURVE_ROWS = 12
_HAN = re.compile("[一-鿿]")
# A word or one character, with the punctuation that must not be parted from it.
_UNBREAKABLE = re.compile(r"[（“]*(?:[!-~]+|.)[，。、；：？！）”]*\s*", re.DOTALL)


class _Chinese(RichText):
    """Rich breaks lines only at spaces, which leaves Chinese with ragged, half-empty ones."""

    def wrap(self, console: Console, width: int, **options: Any) -> Lines:
        breaks, used = [], 0
        for unit in _UNBREAKABLE.finditer(self.plain):
            if used and used + cell_len(unit[0].rstrip()) > width:
                breaks.append(unit.start())
                used = 0
            used = 0 if "\n" in unit[0] else used + cell_len(unit[0])
        parts = (RichText.wrap(part, console, width, **options) for part in self.divide(breaks))
        return Lines(line for part in parts for line in part)


def prose(text: str, style: str = "") -> RichText:
    """Never parsed as markup, because it may quote a student's text. `Code` is coloured."""
    line = (_Chinese if _HAN.search(text) else RichText)(text, style=style)
    line.highlight_regex(r"`[^`]+`", "cyan")
    return line


def draw(blocks: Iterable[Block], language: Language) -> Iterator[RenderableType]:
    drawer = _Drawer(language)
    for is_code, run in itertools.groupby(blocks, lambda block: isinstance(block, pictures.Code)):
        # Pieces of code in a row share one table, so that yours lines up with expected.
        group = list(run)
        yield from [drawer.code(group)] if is_code else map(drawer.block, group)


def cell_text(value: float | None, whole: bool) -> str:
    return "NaN" if value is None else f"{value:.0f}" if whole else f"{value + 0:.2f}"


class _Drawer:
    def __init__(self, language: Language) -> None:
        self._language = language

    def label(self, label: Label, style: str = "") -> RichText:
        return RichText(Text.of(label)(self._language), style=style)

    def block(self, block: Block) -> RenderableType:
        match block:
            case pictures.Heading():
                return Group("", self.label(block.text, "bold"))
            case pictures.Paragraph():
                return prose(block.text(self._language))
            case pictures.Question():
                choices = (Text.of(choice)(self._language) for choice in block.choices)
                lines = (prose(f"  {x}) {c}") for x, c in zip(block.letters, choices, strict=True))
                return Group(prose(block.text(self._language), "bold"), *lines)
            case pictures.Code():
                return self.code([block])
            case pictures.SideBySide():
                return Columns([self.block(picture) for picture in block.pictures], padding=(0, 4))
        title = self.label(block.title, "dim")
        return Group(title, self._picture(block)) if title.plain else self._picture(block)

    def code(self, blocks: Iterable[Block]) -> RenderableType:
        table = _rows("dim", "")
        for block in blocks:
            assert isinstance(block, pictures.Code)
            table.add_row(self.label(block.title), RichText(block.text))
        return table

    def _picture(
        self,
        block: pictures.Table | pictures.Grid | pictures.Pieces | pictures.Bars | pictures.Lines,
    ) -> RenderableType:
        match block:
            case pictures.Table():
                return self._table(block.header, block.rows)
            case pictures.Grid():
                return self._grid(block)
            case pictures.Pieces():
                return self._pieces(block)
            case pictures.Bars():
                return self._bars(block)
        stride = -(-len(block.x) // _MAX_CURVE_ROWS) or 1
        columns = [block.x, *(values for _, values in block.series)]
        rows: list[list[Label]] = [[f"{v:.4g}" for v in row] for row in zip(*columns, strict=True)]
        return self._table([block.x_label, *(name for name, _ in block.series)], rows[::stride])

    def _table(self, header: list[Label], rows: list[list[Label]]) -> RenderableType:
        table = RichTable(box=box.SIMPLE_HEAD, show_edge=False)
        for name in header:
            table.add_column(self.label(name), overflow="fold")
        for row in rows:
            table.add_row(*map(self.label, row))
        return table

    def _grid(self, grid: pictures.Grid) -> RenderableType:
        values = [row[:_MAX_GRID_SIDE] for row in grid.values[:_MAX_GRID_SIDE]]
        numbers = [value for row in values for value in row if value is not None]
        whole = all(value == int(value) for value in numbers)
        peak = max([1.0, *map(abs, numbers)])
        table = RichTable(box=None, show_header=bool(grid.columns), padding=0, header_style="dim")
        for name in ["", *(grid.columns or [""] * len(values[0]))[:_MAX_GRID_SIDE]]:
            table.add_column(RichText(f"{name} "), justify="right")
        for name, row in itertools.zip_longest(grid.rows[:_MAX_GRID_SIDE], values):
            cells = (RichText(f" {cell_text(v, whole)}", _heat(abs(v or 0) / peak)) for v in row)
            table.add_row(RichText(name or " ", "dim"), *cells)
        return table

    def _pieces(self, block: pictures.Pieces) -> RenderableType:
        table = _rows("dim", "")
        for name, pieces in block.rows:
            styled = map(RichText, pieces, itertools.cycle(_PIECE_STYLES))
            table.add_row(self.label(name), RichText("│", "dim").join(styled))
        return table

    def _bars(self, block: pictures.Bars) -> RenderableType:
        peak = max([1e-12, *(abs(value) for _, values in block.series for value in values)])
        width = min(_BAR_WIDTH, 60 // len(block.series) - 6)
        table = RichTable(box=None, header_style="dim", pad_edge=False)
        table.add_column()
        for name, _ in block.series:
            table.add_column(self.label(name))
        for index, label in enumerate(block.labels):
            bars = []
            for (_, values), style in zip(block.series, itertools.cycle(_BAR_STYLES)):
                bar = RichText("█" * round(abs(values[index]) / peak * width), style)
                figure = f"{values[index]:.3f}" if peak <= 1 else f"{values[index]:<5.4g}"
                bars.append(RichText.assemble(f"{figure} ", bar))
            table.add_row(RichText(label), *bars)
        return table


def _rows(*styles: str) -> RichTable:
    table = RichTable.grid(padding=(0, 2))
    for style in styles:
        table.add_column(style=style, overflow="fold")
    return table


def _heat(share: float) -> str:
    fade = round(245 - 175 * share)
    return f"black on rgb({fade},{(fade + 245) // 2},255)"
