import argparse
from pathlib import Path

from llmlabs.release.init import init


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> int:
    init(args.folder)
    print(f"Made a course in {args.folder}.")
    print("Edit its course.yaml, then run `python tasks.py release` there.")
    return 0
