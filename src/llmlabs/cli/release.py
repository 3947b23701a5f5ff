import argparse
import sys
from pathlib import Path

from llmlabs.cli.options import add_language, add_workdir, open_course
from llmlabs.release.publish import Unsafe, publish, refresh, with_used


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labs", nargs="*", metavar="LAB", help="default: the course's labs")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: <workdir>/release")
    parser.add_argument("--format", choices=["file", "notebook"], default="file")
    add_language(parser)
    add_workdir(parser)


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    out = args.out or args.workdir / "release"
    labs, notebooks = course.select(args.labs), args.format == "notebook"
    for path in refresh(course, with_used(course, labs)):
        print(f"Brought {path.relative_to(course.root).as_posix()} up to date.")
    try:
        manifest, changes = publish(course, labs, out, args.lang, args.workdir, notebooks)
    except Unsafe as unsafe:
        print(unsafe, file=sys.stderr)
        return 1
    for notice in changes.notices:
        print(notice.en)
    print(f"Release {manifest.version} is in {out}: {', '.join(manifest.labs)}.")
    print("It runs alone, and holds no solution, hidden test, mistake code or secret.")
    return 0
