"""What feedback and experiments are made of. Plain records: `llmlabs.feedback` draws them."""

import string

from msgspec import Struct

from llmlabs.text import Text

Label = Text | str


class _Block(Struct, frozen=True, tag=True, omit_defaults=True):
    pass


class Heading(_Block, frozen=True):
    text: Text


class Paragraph(_Block, frozen=True):
    """Prose, in which `backticks` mark code."""

    text: Text


class Code(_Block, frozen=True):
    """Text shown exactly as it is."""

    text: str
    title: Label = ""


class Question(_Block, frozen=True):
    """A prediction to make before the result is shown. `answer` is an index into `choices`."""

    text: Text
    choices: list[Label]
    answer: int

    @property
    def letters(self) -> str:
        """Choices are lettered, since many of them are numbers."""
        return string.ascii_lowercase[: len(self.choices)]


class Table(_Block, frozen=True):
    title: Label
    header: list[Label]
    rows: list[list[Label]]


class Grid(_Block, frozen=True):
    """A heat map. A mask is a grid of 0 and 1; None stands for NaN and infinity."""

    title: Label
    values: list[list[float | None]]
    rows: list[str] = []
    columns: list[str] = []


class Pieces(_Block, frozen=True):
    """Texts cut into coloured tokens, one labelled row each."""

    title: Label
    rows: list[tuple[Label, list[str]]]


class Bars(_Block, frozen=True):
    """One bar for each label in each named series."""

    title: Label
    labels: list[str]
    series: list[tuple[Label, list[float]]]


class Lines(_Block, frozen=True):
    """Named curves over a shared x axis."""

    title: Label
    x_label: Label
    x: list[float]
    series: list[tuple[Label, list[float]]]
    log_x: bool = False
    log_y: bool = False


class SideBySide(_Block, frozen=True):
    pictures: list[Grid | Bars]


Block = Heading | Paragraph | Code | Question | Table | Grid | Pieces | Bars | Lines | SideBySide
