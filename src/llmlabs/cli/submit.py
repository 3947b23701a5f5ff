import argparse
import re
from pathlib import Path

from llmlabs.cli.options import add_language, open_course
from llmlabs.errors import InputError
from llmlabs.feedback import terminal
from llmlabs.student.submit import pack
from llmlabs.student.work import SelfCheck, is_started
from llmlabs.text import Text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "labs", nargs="*", metavar="LAB", help="default: all begun / 默认为已开始的实验"
    )
    parser.add_argument("--student", metavar="ID", help="your student id / 你的学号")
    parser.add_argument("--out", type=Path, metavar="ZIP", help="where to write / 输出文件")
    add_language(parser)


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    chosen = course.select(args.labs or list(course.all_labs))
    labs = [lab for lab in chosen if is_started(lab)]
    if not labs or (args.labs and labs != chosen):
        names = Text.listing(lab.id for lab in chosen if lab not in labs)
        raise InputError(
            Text(
                f"Nothing to hand in for {names.en}: not started, or the file is missing.",
                f"{names.zh} 没有可提交的内容：尚未开始，或文件缺失。",
            )
        )
    suffix = "-" + re.sub(r"[^\w.-]", "_", args.student) if args.student else ""
    name = f"submission{suffix}.zip"
    target = args.out / name if args.out and args.out.is_dir() else args.out or course.root / name
    if target.suffix.lower() != ".zip":
        raise InputError(Text(f"{target} must end in .zip.", f"{target} 必须以 .zip 结尾。"))
    pack(course, labs, args.student, target)
    console = terminal.make_console()
    for lab in labs:
        with SelfCheck(course) as self_check:
            console.print(terminal.title(self_check.check(lab), args.lang))
    done = Text(f"Hand in this file: {target}", f"请提交这个文件：{target}")
    console.print("\n" + done(args.lang), soft_wrap=True)
    return 0
