import argparse
import shutil
from pathlib import Path

from llmlabs.authoring.catalogue import Catalogue
from llmlabs.authoring.samples import with_mistakes
from llmlabs.cli import main
from llmlabs.cli.options import add_language, open_course
from llmlabs.course.course import Course
from llmlabs.course.lab import Lab
from llmlabs.demo.generated_class import write_class
from llmlabs.errors import InputError
from llmlabs.feedback import terminal
from llmlabs.result import Result
from llmlabs.student.work import SelfCheck

_MARKER = "made-by-demo"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--students", type=int, default=30, metavar="N", help="default: 30")
    parser.add_argument("--workdir", type=Path, metavar="DIR", help="default: work/demo")
    add_language(parser)


def run(args: argparse.Namespace) -> int:
    given = args.workdir
    course = open_course(args)
    workdir = given or args.workdir / "demo"
    _start_afresh(workdir)
    console = terminal.make_console()

    def step(title: str, *command: object) -> bool:
        console.print(f"\n{title}", style="bold")
        shared = ["--workdir", str(workdir), "--course", str(course.root)]
        return main([*map(str, command), *shared]) == 0

    labs = [lab for lab in course.labs if not lab.missing_packages()]
    for advice in filter(None, (lab.missing_packages() for lab in course.labs)):
        console.print(f"Left out of the demo: {advice.en}")
    students = write_class(workdir / "submissions", labs, args.students)
    roster = workdir / "roster.csv"
    roster.write_text("\n".join(["id", *students, ""]), encoding="utf-8")
    only = [part for lab in labs for part in ("--lab", lab.id)]
    done = (
        step("1. Release the course", "release", "--lang", args.lang)
        and step(
            f"2. Collect and grade a generated class of {len(students)}",
            *["grade", workdir / "submissions", "--roster", roster, "--lang", args.lang, *only],
        )
        and step("3. Write the report", "report")
        and step("4. Export the grades", "export", "csv")
    )
    if done and (result := _a_self_check(course, labs)):
        console.print("\n5. What a student sees", style="bold")
        console.print(terminal.render(result, args.lang))
    return int(not done)


def _start_afresh(workdir: Path) -> None:
    if (workdir / _MARKER).exists():
        shutil.rmtree(workdir)
    elif workdir.exists() and any(workdir.iterdir()):
        raise InputError(f"{workdir} is in use. The demo needs a new or empty folder.")
    workdir.mkdir(parents=True, exist_ok=True)
    (workdir / _MARKER).write_text("The next demo replaces this folder.\n", encoding="utf-8")


def _a_self_check(course: Course, labs: list[Lab]) -> Result | None:
    """The first mistake that is explained, in the lab with the most of them."""
    catalogue = max(map(Catalogue, labs), key=lambda each: len(each.slugs), default=None)
    if catalogue is None or not catalogue.variants:
        return None
    lab = catalogue.lab
    slug = next(iter(lab.texts.translations["en"].mistakes))
    source = with_mistakes(catalogue, [v for v in catalogue.variants if v.slug == slug][:1])
    with SelfCheck(course) as self_check:
        return self_check.check(lab, {lab.filename: source.encode("utf-8")})
