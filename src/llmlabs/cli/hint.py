import argparse

from rich.text import Text as RichText

from llmlabs.cli.options import add_language, open_course
from llmlabs.course.texts import HINT_COUNT
from llmlabs.feedback import outline, terminal
from llmlabs.feedback.drawing import prose
from llmlabs.student.hints import next_hints
from llmlabs.student.progress import awaited_lab, current, next_step
from llmlabs.student.work import SelfCheck, labs_in_play
from llmlabs.text import Text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lab", nargs="?", metavar="LAB", help="default: the one you are on / 默认为当前实验"
    )
    add_language(parser)


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    labs = [course.lab(args.lab)] if args.lab else labs_in_play(course)
    with SelfCheck(course) as self_check:
        results = [self_check.check(lab) for lab in labs]
        # A lab that only waits for another has no hint of its own.
        while (result := current(results)) and not outline.first_to_fix(result):
            if (other := awaited_lab(result)) is None:
                break
            results = [self_check.check(course.lab(other))]
    console = terminal.make_console()
    function = outline.first_to_fix(result) if result else None
    if result is None or function is None or (function.state == "failed" and not function.location):
        if result:
            console.print(terminal.render(result, args.lang))
        console.print(prose(next_step(course, results)(args.lang)))
        return 0
    name = terminal.mark(function.state, f"{result.lab}.{function.name}")
    console.print(
        RichText.assemble(name, "   ", prose(outline.summary(result, function)(args.lang)))
    )
    console.print()
    hints = next_hints(course.lab(result.lab), function)
    for hint in hints:
        console.print(prose(hint(args.lang), "" if hint is hints[-1] else "dim"))
    if 0 < len(hints) < HINT_COUNT:
        more = Text("Ask again for a more direct hint.", "再运行一次，可以得到更直接的提示。")
        console.print("\n" + more(args.lang), style="dim")
    return 0
