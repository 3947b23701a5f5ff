import argparse
import json

from llmlabs.cli.options import add_language, open_course
from llmlabs.feedback import terminal
from llmlabs.feedback.drawing import prose
from llmlabs.result import public_json
from llmlabs.student.progress import is_failure, next_step
from llmlabs.student.work import SelfCheck, is_started


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labs", nargs="*", metavar="LAB", help="default: every lab / 默认检查全部")
    parser.add_argument("--json", action="store_true", help="print JSON only / 只输出 JSON")
    add_language(parser)


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    labs = course.select(args.labs)
    if not args.labs:
        labs += [lab for lab in course.all_labs.values() if lab not in labs and is_started(lab)]
    console = terminal.make_console()
    results = []
    for lab in labs:
        with SelfCheck(course) as self_check:
            results.append(self_check.check(lab))
        if not args.json:
            console.print(terminal.render(results[-1], args.lang))
            if results[-1].started or lab is labs[-1]:
                console.print()
    if args.json:
        print(json.dumps(public_json(results)))
    else:
        console.print(prose(next_step(course, results)(args.lang)))
    return int(any(is_failure(result, named=bool(args.labs)) for result in results))
