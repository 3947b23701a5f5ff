import argparse
import json
import os
from pathlib import Path

from llmlabs.cli.options import add_language, open_course
from llmlabs.course.course import Course
from llmlabs.course.lab import Lab
from llmlabs.feedback import actions, junit, terminal
from llmlabs.feedback.drawing import prose
from llmlabs.result import Result, public_json
from llmlabs.student import watch
from llmlabs.student.progress import is_failure, next_step
from llmlabs.student.work import SelfCheck, is_started, labs_in_play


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
    parser.add_argument(
        "--junit", type=Path, metavar="FILE", help="also write JUnit XML / 另存为 JUnit XML"
    )
    parser.add_argument(
        "--needs",
        action="store_true",
        help="only name the extras that begun labs need / 只列出所需的扩展",
    )
    add_language(parser)


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    labs = course.select(args.labs) if args.labs else labs_in_play(course)
    if args.needs:
        print(
            *{lab.manifest.extra: None for lab in labs if lab.manifest.requires and is_started(lab)}
        )
        return 0
    if args.watch:
        return _watch(course, labs, args)
    in_actions = os.environ.get("GITHUB_ACTIONS") == "true"
    results = _check_once(course, labs, args, in_actions)
    if args.junit:
        args.junit.parent.mkdir(parents=True, exist_ok=True)
        args.junit.write_bytes(junit.render(results, args.lang))
    if in_actions:
        _tell_actions(course, results, args)
    return int(any(is_failure(result, named=bool(args.labs)) for result in results))


def _check_once(
    course: Course, labs: list[Lab], args: argparse.Namespace, in_actions: bool
) -> list[Result]:
    console = terminal.make_console()
    results = []
    for lab in labs:
        with SelfCheck(course) as self_check:
            results.append(self_check.check(lab))
        if not args.json:
            shown = terminal.render(results[-1], args.lang)
            if in_actions:
                print(actions.defused(terminal.plain_text([shown])))
            else:
                console.print(shown)
            if results[-1].started or lab is labs[-1]:
                console.print()
    if args.json:
        # The same JSON, in which a CI runner finds no `##[command]`.
        print(json.dumps(public_json(results)).replace("##[", r"#\u0023["))
    else:
        console.print(prose(next_step(course, results)(args.lang)))
    return results


def _tell_actions(course: Course, results: list[Result], args: argparse.Namespace) -> None:
    repository = os.environ.get("GITHUB_WORKSPACE") or course.root
    for result in [] if args.json else results:
        folder = Path(os.path.relpath(course.lab(result.lab).assignment, repository))
        for line in actions.annotations(result, folder.as_posix(), args.lang):
            print(line)
    if page := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(page).open("a", encoding="utf-8") as file:
            file.write(actions.summary(results, args.lang))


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
