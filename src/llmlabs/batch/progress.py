"""Shows how far a run has come: as a bar on a terminal, and as a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

LOG_EVERY_SECONDS = 10


@contextmanager
def progress(
    console: Console, lab: str, total: int, verb: str = "Grading"
) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number of submissions done since the last call."""
    columns = f"{verb} {lab}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    shown = console.is_terminal and total > 0
    with Progress(*columns, console=console, transient=True, disable=not shown) as bar:
        task = bar.add_task(lab, total=total)
        last_logged = time.monotonic()

        def advance(done: int) -> None:
            nonlocal last_logged
            bar.advance(task, done)
            if not shown and time.monotonic() - last_logged >= LOG_EVERY_SECONDS:
                console.print(f"{verb} {lab}: {bar.tasks[0].completed:,.0f} of {total:,}")
                last_logged = time.monotonic()

        yield advance
