import argparse
import json

from llmlabs.cli.options import add_language, open_course
from llmlabs.course.course import Course
from llmlabs.course.lab import Lab
from llmlabs.feedback import terminal
from llmlabs.feedback.drawing import prose
from llmlabs.result import Result, public_json
from llmlabs.student import watch
from llmlabs.student.progress import is_failure, next_step
from llmlabs.student.work import SelfCheck, labs_in_play


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labs", nargs="*", metavar="LAB", help="default: every lab / 默认检查全部")
    parser.add_argument("--json", action="store_true", help="print JSON only / 只输出 JSON")
    parser.add_argument("--watch", action="store_true", help="check at every save / 保存后自动检查")
    parser.add_argument(
        "--poll",
        type=float,
        nargs="?",
        const=watch.POLL_SECONDS,
        default=watch.POLL_SECONDS,
        metavar="SECONDS",
        help="how often --watch looks at your files / --watch 查看文件的间隔",
    )
    add_language(parser)


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    labs = course.select(args.labs) if args.labs else labs_in_play(course)
    if args.watch:
        return _watch(course, labs, args)
    results = _check_once(course, labs, args)
    return int(any(is_failure(result, named=bool(args.labs)) for result in results))


def _check_once(course: Course, labs: list[Lab], args: argparse.Namespace) -> list[Result]:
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
    return results


def _watch(course: Course, labs: list[Lab], args: argparse.Namespace) -> int:
    with SelfCheck(course) as self_check:
        try:
            for results, focus in watch.watch(self_check, labs, max(args.poll, 0.01)):
                if args.json:
                    print(json.dumps(public_json(results)), flush=True)
                    continue
                console = terminal.make_console()  # The window may have been resized.
                console.clear()
                console.print(watch.screen(course, results, focus, args.lang))
        except KeyboardInterrupt:
            pass
    return 0
