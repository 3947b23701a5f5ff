"""The command line. Each command is a module here with `add_arguments(parser)` and `run(args)`.

Only the chosen command is imported, so a self-check never pays for the instructor's tools.
A release leaves their modules out, and they then vanish from the help.
"""

import argparse
import importlib
import importlib.util
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from llmlabs import __version__
from llmlabs.errors import Problem
from llmlabs.text import Language, Text

STUDENT_COMMANDS = {
    "check": Text("check your work and name its mistakes", "检查你的代码，并指出错在哪里"),
    "hint": Text("get the next hint", "查看下一条提示"),
    "experiment": Text("run a lab's experiment on your code", "用你的代码运行实验"),
    "submit": Text("pack your work into one zip to hand in", "把作业打包成一个待提交的 zip"),
    "update": Text("take in a newer release, keeping your work", "更新到新版本，保留你的代码"),
}
INSTRUCTOR_COMMANDS = {
    "init": "make a new course folder",
    "verify": "test the labs themselves",
    "release": "build the students' folder",
    "collect": "store submissions in the gradebook",
    "grade": "grade what is new or changed",
    "adjust": "change a grade by hand, with a reason",
    "explain": "show how one student's grade comes about",
    "report": "write pages for the class and for each student",
    "export": "write grades or graders for another system",
    "new": "scaffold a lab",
    "generate": "refresh stubs, checkpoints and recorded behaviour",
    "demo": "run the whole cycle on a generated class",
    "test": "run the project's own tests",
    "benchmark": "measure the project's speed, fairness or strictness",
}
COMMANDS = {**STUDENT_COMMANDS, **{k: Text.of(v) for k, v in INSTRUCTOR_COMMANDS.items()}}


def main(argv: Sequence[str] | None = None, *, course: Path | None = None) -> int:
    """Run one command and return its exit code: 0 done, 1 a check failed, 2 bad usage or input."""
    argv = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    args = _parser(argv, course).parse_args(argv)
    try:
        code: int = args.run(args)
        sys.stdout.flush()
        return code
    except Problem as problem:
        language: Language = getattr(args, "lang", None) or "en"
        print(problem.text(language), file=sys.stderr)
        return 2
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(f"{error.filename}: {error.strerror}." if error.filename else error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser(argv: list[str], course: Path | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python tasks.py" if course else "llmlabs",
        epilog="`python tasks.py install EXTRA` adds optional packages, such as `llm`.",
        description="Labs on language-model fundamentals, with feedback that names the mistake.",
    )
    parser.add_argument("--version", action="version", version=f"llmlabs {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        if not importlib.util.find_spec(f"{__name__}.{name}"):
            continue
        both = summary.en if summary.en == summary.zh else f"{summary.en} / {summary.zh}"
        command = commands.add_parser(name, help=both, description=both)
        if argv[:1] == [name]:
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.add_argument(
                "--course",
                type=Path,
                default=course or Path(),
                metavar="DIR",
                help="the course folder (default: the one you are in)",
            )
            command.set_defaults(run=module.run)
    return parser
