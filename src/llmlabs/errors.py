"""The two ways in which a command can go wrong, told apart by whose fault it is."""

from llmlabs.text import Text


class Problem(Exception):
    """An error whose message is written for the user, so it is shown without a traceback."""

    def __init__(self, message: Text | str) -> None:
        super().__init__(message)
        self.text = Text.of(message)

    def __str__(self) -> str:
        return self.text.en


class InputError(Problem):
    """Bad usage or a bad file. The message names the file and the cause."""


class LabError(Problem):
    """A lab cannot be graded here. The fault is ours, so it never becomes a student's zero."""
