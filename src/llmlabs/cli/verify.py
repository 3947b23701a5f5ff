import argparse
import secrets

from llmlabs.authoring.catalogue import Catalogue
from llmlabs.authoring.samples import correct_styles
from llmlabs.authoring.verify import verify
from llmlabs.cli.options import add_workdir, open_course
from llmlabs.errors import InputError
from llmlabs.text import LANGUAGES, Language, counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labs", nargs="*", metavar="LAB", help="default: the course's labs")
    parser.add_argument("--secrets", type=int, default=3, metavar="N", help="how many to try (3)")
    parser.add_argument("--seed", help="makes the secrets, to repeat a run (default: a new one)")
    parser.add_argument("--lang", choices=LANGUAGES, help="also require this language's texts")
    add_workdir(parser)


def run(args: argparse.Namespace) -> int:
    course = open_course(args)
    if args.secrets < 1:
        raise InputError("--secrets must be at least 1.")
    seed = args.seed or secrets.token_hex(4)
    tried = [f"{seed}-{number}" for number in range(args.secrets)]
    failed = False
    for lab in course.select(args.labs):
        if advice := lab.missing_packages():
            print(f"{lab.id}: not verified. {advice.en}")
            failed |= bool(args.labs)
            continue
        # A translation that has been begun is held to be complete, since --lang can choose it.
        wanted = ("en", course.settings.language, args.lang)
        languages: list[Language] = [
            x for x in LANGUAGES if x in wanted or lab.texts.translations[x].title
        ]
        faults = list(dict.fromkeys(verify(lab, course.settings.limits, tried, languages)))
        if faults:
            print(f"{lab.id}: FAILED with --seed {seed}", *faults, sep="\n  - ", flush=True)
            failed = True
            continue
        catalogue = Catalogue(lab)
        print(
            f"{lab.id}: ok. {len(correct_styles(lab))} correct styles earn full marks, and"
            f" {len(catalogue.slugs)} mistakes in {len(catalogue.variants)} variants are caught and"
            f" named, on {counted(len(tried), 'secret')}.",
            flush=True,
        )
    return int(failed)
