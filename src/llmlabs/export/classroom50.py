"""`export classroom50`: an assignment's autograder folder. Classroom 50 publishes it to all."""

import argparse
from collections.abc import Iterator

from llmlabs.course.course import Course
from llmlabs.export.bundle import HOSTED, add_labs, self_check_kit
from llmlabs.release.build import manifest_for
from llmlabs.release.publish import refuse_private_folder
from llmlabs.student.folder import Manifest, lay_over

add_arguments = add_labs


def run(args: argparse.Namespace, course: Course) -> Iterator[str]:
    refuse_private_folder(course, args.out.resolve(), args.workdir.resolve())
    labs = course.select(args.lab)
    files = self_check_kit(course, labs, args.lang, args.workdir)
    files["autograder.py"] = (HOSTED / "classroom50.py").read_bytes()
    files["labs.txt"] = "".join(f"{lab.id}\n" for lab in labs).encode("utf-8")
    changes = lay_over(args.out, manifest_for(files, labs, Manifest.of(args.out)), files)
    yield from (notice.en for notice in changes.notices)
    yield f"Wrote {args.out}, with the visible tests of {', '.join(lab.id for lab in labs)}."
    yield "Commit it as CLASSROOM/autograders/ASSIGNMENT/ in your classroom50 repository."
    yield "Its scores are in hundredths of a point, since Classroom 50 takes whole numbers."
