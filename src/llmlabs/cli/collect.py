"""`collect SOURCE`: stores submissions, unchanged, in the gradebook."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text as Styled

from llmlabs.cli.options import add_workdir, open_course
from llmlabs.course.course import Course
from llmlabs.errors import InputError
from llmlabs.gradebook.intake import Account, collect
from llmlabs.gradebook.store import Gradebook
from llmlabs.submission.records import Notice
from llmlabs.text import counted, printable

_TABLES = (".csv", ".tsv", ".xlsx")
_SOURCES = {
    "folder": "folders and zips",
    "canvas": "Canvas",
    "moodle": "Moodle",
    "blackboard": "Blackboard",
    "nbgrader": "nbgrader",
    "git": "git",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    add_workdir(parser)


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        type=Path,
        metavar="SOURCE",
        help="a platform's download, a folder or zip with one entry per student, or one hand-in",
    )
    parser.add_argument(
        "--roster",
        type=Path,
        metavar="FILE",
        help="the class list (CSV or xlsx) or a platform's gradebook export; it is remembered."
        " With no SOURCE, its git repositories are fetched",
    )
    parser.add_argument(
        "--times",
        type=Path,
        metavar="FILE",
        help="when work was handed in: Moodle's grading worksheet, or columns `id` and `submitted`",
    )
    parser.add_argument(
        "--student", metavar="ID", help="take all of SOURCE as this one student's hand-in"
    )


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    with Gradebook.open(args.workdir) as book:
        has_repositories = any(s.on_roster and s.repository for s in book.students())
        if not (args.source or args.roster or has_repositories):
            raise InputError("Give a SOURCE, or a --roster that lists git repositories.")
        _collect(args, course, book, Console())
    return 0


def collect_source(
    args: argparse.Namespace, course: Course, book: Gradebook, console: Console
) -> None:
    """For `grade`: collect what the arguments name, if anything, and print the account."""
    if args.source or args.roster or args.times or args.student:
        _collect(args, course, book, console)


def _collect(args: argparse.Namespace, course: Course, book: Gradebook, console: Console) -> None:
    source, roster = args.source, args.roster
    if source and not roster and source.suffix.lower() in _TABLES and source.is_file():
        source, roster = None, source
    if not source and (args.times or args.student):
        raise InputError("--times and --student describe a SOURCE. Give that too.")
    if args.student is not None and not args.student.strip():
        raise InputError("--student needs an id.")
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Collecting", total=None)
        account = collect(
            course,
            book,
            source,
            roster=roster,
            times=args.times,
            student=args.student and args.student.strip(),
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    print_account(account, course, console)
    if source and not account.hand_ins:
        nothing = (
            f"{source}: no submissions found. Expected a platform's download, or one folder or zip"
            " per student, named by id."
        )
        if not roster:
            raise InputError(nothing)
        console.print(Styled(nothing, "yellow"), soft_wrap=True)


def print_account(account: Account, course: Course, console: Console) -> None:
    def say(line: str, style: str = "") -> None:
        # Names come from students, so they are never read as markup or as control codes.
        console.print(Styled(printable(line.replace("\n", "\\n")), style), soft_wrap=True)

    if enrolment := account.enrolment:
        say(f"Roster: {counted(enrolment.listed, 'student')}.")
        if enrolment.renamed:
            pairs = (f"{old} → {new}" for old, new in enrolment.renamed.items())
            say(f"  Earlier work now goes by the roster's id: {_some(pairs)}")
        if enrolment.dropped:
            say(f"  No longer on it (any work is kept): {_some(enrolment.dropped)}", "yellow")
    if account.sources:
        sources = ", ".join(_SOURCES[kind] for kind in account.sources)
        say(
            f"Collected the work of {counted(len(account.students), 'student')} from {sources}.",
            "bold",
        )
        labs = [lab for lab in course.all_labs if account.new[lab] + account.unchanged[lab]]
        for lab in labs:
            counts = f"{account.new[lab]:,} new, {account.unchanged[lab]:,} unchanged"
            unlisted = "" if lab in course.settings.labs else " (not listed in course.yaml)"
            say(f"  {lab:{max(map(len, labs))}}  {counts}{unlisted}")
        if account.wrappers:
            say(f"  Looked for students inside {_some(account.wrappers)}")
        if account.stubs:
            say(f"  Passed over {counted(account.stubs, 'untouched stub')}.")
        if account.untimed:
            say(f"  No time is known for {counted(account.untimed, 'attempt')}; see --times.")
        if account.by_name:
            say(f"  Matched by full name alone: {_some(sorted(account.by_name))}")
        if account.absent:
            say(f"  On the roster, with no work here: {_some(account.absent)}")
    off_roster = [
        Notice(f"{student} ({name})" if name and name != student else student, _OFF_ROSTER, True)
        for student, name in account.off_roster.items()
    ]
    notices = list(dict.fromkeys([*off_roster, *account.notices]))
    for stored, title in ((True, "Collected, but worth a look"), (False, "Not collected")):
        if listed := [notice for notice in notices if notice.stored == stored]:
            console.print()
            say(f"{title} ({len(listed):,}):", "bold yellow" if stored else "bold red")
            for notice in listed:
                end = "" if notice.reason.endswith("?") else "."
                say(f"  {printable(notice.where, 300)}: {notice.reason}{end}")


_OFF_ROSTER = "not on the roster, so the work is kept under this id"


def _some(names: Iterable[str], most: int = 20) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
