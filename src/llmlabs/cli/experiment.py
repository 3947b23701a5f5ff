import argparse
import sys

from llmlabs.cli.options import add_language, open_course
from llmlabs.course.declare import Options
from llmlabs.errors import LabError
from llmlabs.feedback import html, terminal
from llmlabs.feedback.drawing import prose
from llmlabs.result import Result
from llmlabs.student.experiment import Unfinished, blocks, present
from llmlabs.student.progress import awaited_lab
from llmlabs.student.work import SelfCheck
from llmlabs.text import Text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lab", metavar="LAB")
    parser.add_argument("--text", help="your own text to try / 换成你自己的文本")
    parser.add_argument("--model", help="a model's id or folder / 模型的名称或文件夹")
    add_language(parser)


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    lab = course.lab(args.lab)
    if advice := lab.missing_packages():
        raise LabError(advice)
    console = terminal.make_console()
    with SelfCheck(course) as self_check:
        result = self_check.check(lab)
    if warning := _warning(result):
        console.print(prose(warning(args.lang), "yellow"))
    if not any(function.state == "passed" for function in result.functions):
        return 1
    options = Options(course.root, args.model or course.settings.model, args.lang, args.text)
    try:
        ask = sys.stdin.isatty() and sys.stdout.isatty()
        shown = present(blocks(lab, options), console, args.lang, ask)
    except Unfinished as unfinished:
        console.print(prose(unfinished.text(args.lang), "yellow"))
        return 1
    page = course.root / "experiments" / f"{lab.id}.html"
    page.parent.mkdir(exist_ok=True)
    page.write_text(html.blocks_page(lab.texts.title, shown, args.lang), encoding="utf-8")
    console.print(Text(f"The pictures: {page}", f"图示已保存到：{page}")(args.lang), soft_wrap=True)
    return 0


def _warning(result: Result) -> Text | None:
    check = f"`python tasks.py check {result.lab}`"
    unwritten = Text.listing(f"`{f.name}`" for f in result.functions if f.state == "not_started")
    failing = Text.listing(f"`{f.name}`" for f in result.functions if f.state == "failed")
    if failing.en:
        return Text(
            f"Not passing yet: {failing.en}. The experiment may mislead until then. See {check}.",
            f"{failing.zh} 尚未通过，实验结果可能有误导性。请运行 {check} 查看。",
        )
    if unwritten.en:
        return Text(
            f"The experiment runs on your code. Not written yet: {unwritten.en}.",
            f"实验要用你的代码来运行，但这些函数还没有写：{unwritten.zh}。",
        )
    if other := awaited_lab(result):
        check = f"`python tasks.py check {other}`"
        return Text(
            f"This lab builds on {other}, which does not pass yet. See {check}.",
            f"本实验依赖的 {other} 尚未通过。请运行 {check} 查看。",
        )
    return None if result.status == "graded" else Text(f"See {check}.", f"请运行 {check} 查看。")
