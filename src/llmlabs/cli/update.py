import argparse
from pathlib import Path

from llmlabs.cli.options import add_language, open_course
from llmlabs.student.update import update
from llmlabs.text import Text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "release", type=Path, metavar="RELEASE", help="a folder or zip / 文件夹或 zip"
    )
    add_language(parser)


def run(args: argparse.Namespace) -> int:
    manifest, changes = update(open_course(args).root, args.release)
    count = len(changes.written)
    done = Text(
        f"You now have release {manifest.version}. Files written: {count}. Your work is as it was.",
        f"当前版本：{manifest.version}，写入了 {count} 个文件。你的代码保持原样。",
    )
    for text in (*changes.notices, done):
        print(text(args.lang))
    return 0
