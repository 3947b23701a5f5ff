"""Where a student stands, and the one thing to do next."""

from collections.abc import Sequence

from llmlabs.checking.program import work_file
from llmlabs.course.course import Course
from llmlabs.feedback.outline import first_to_fix
from llmlabs.result import Result
from llmlabs.text import Text


def current(results: Sequence[Result]) -> Result | None:
    """The lab to work on: the first that is begun and unfinished, or else the first not begun."""
    unfinished = [result for result in results if not result.passed]
    return min(unfinished, key=lambda r: not (r.started or r.status == "error"), default=None)


def is_failure(result: Result, named: bool) -> bool:
    """A lab that has not been begun fails a check only when it was asked for by name."""
    return not result.passed and (named or result.started or result.status != "graded")


def awaited_lab(result: Result) -> str | None:
    """The first other lab that one of this lab's functions is waiting for."""
    helpers = (helper for function in result.functions for helper in function.waiting_for)
    return next((helper.partition(".")[0] for helper in helpers if "." in helper), None)


def next_step(course: Course, results: Sequence[Result]) -> Text:
    result = current(results)
    if result is None:
        if len(results) == 1:
            command = f"python tasks.py experiment {results[0].lab}"
            return Text(
                f"Next: see your code at work with `{command}`", f"下一步：用 `{command}` 做实验"
            )
        command = "python tasks.py submit"
        return Text(f"All passed. Next: `{command}`", f"全部通过。下一步：`{command}`")
    lab = course.lab(result.lab)
    name = next(iter(work_file(lab)), lab.filename)
    file = (lab.assignment / name).relative_to(course.root).as_posix()
    function = first_to_fix(result)
    if result.status == "missing":
        return Text(
            f"Next: put {file} back. `python tasks.py update .` restores the stub.",
            f"下一步：放回 {file}。`python tasks.py update .` 可以恢复模板。",
        )
    if function is None and (other := awaited_lab(result)):
        command = f"python tasks.py check {other}"
        return Text(
            f"Next: finish {other}, which {lab.id} builds on: `{command}`",
            f"下一步：先完成 {lab.id} 所依赖的 {other}：`{command}`",
        )
    if function is None or (function.state == "failed" and function.location is None):
        return Text("Next: see the message above.", "下一步：请看上面的说明。")
    if not result.started:
        en, zh = (lab.handout(x).relative_to(course.root).as_posix() for x in ("en", "zh"))
        start = Text(
            f"Next: read {en}, then write `{function.name}` in {file}",
            f"下一步：阅读 {zh}，然后在 {file} 中编写 `{function.name}`",
        )
        return start + advice if (advice := lab.missing_packages()) else start
    command = f"python tasks.py hint {lab.id}"
    verb = Text("fix", "修改") if function.state == "failed" else Text("write", "编写")
    return Text(
        f"Next: {verb.en} `{function.name}`. For a hint: `{command}`",
        f"下一步：{verb.zh} `{function.name}`。查看提示：`{command}`",
    )
