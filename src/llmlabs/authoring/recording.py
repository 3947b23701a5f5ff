"""Runs the solution and every known mistake on the public inputs, and records what they do."""

import contextlib
from collections.abc import Iterator

from llmlabs.authoring.catalogue import Catalogue, Variant
from llmlabs.authoring.samples import with_mistakes
from llmlabs.checking.accidents import Accident
from llmlabs.checking.behaviour import (
    Behaviour,
    FunctionRecord,
    Record,
    Version,
    observe,
    public_inputs,
    record_sources,
)
from llmlabs.checking.grader import Grader
from llmlabs.checking.program import solution_program
from llmlabs.checking.remote import Program, Remote
from llmlabs.checking.trial import Trial
from llmlabs.course.declare import Inputs
from llmlabs.course.lab import author_fault
from llmlabs.errors import LabError
from llmlabs.worker.loader import Source


@contextlib.contextmanager
def running(grader: Grader, source: str) -> Iterator[Remote]:
    """A worker that holds `source` as the lab's module, above the solutions that it uses."""
    lab = grader.lab
    own = Source(lab.id, lab.filename, lab.functions, source.encode("utf-8"))
    program = Program([*solution_program(lab)[:-1], own])
    with contextlib.closing(Remote(grader.launcher, program, grader.limits)) as remote:
        yield remote


def make_record(grader: Grader) -> Record:
    lab = grader.lab
    catalogue = Catalogue(lab)
    probes, examples = public_inputs(lab, "probes"), public_inputs(lab, "examples")
    functions = {
        name: FunctionRecord(
            _behaviours(grader, lab.solution(), probes.get(name), "the solution"),
            _behaviours(grader, lab.solution(), examples.get(name), "the solution"),
            [],
        )
        for name in lab.functions
    }
    combinations: list[tuple[Variant, ...]] = [(variant,) for variant in catalogue.variants]
    for variants in combinations + list(catalogue.pairs()):
        name, label = variants[0].function, " with ".join(variant.name for variant in variants)
        try:
            seen = _behaviours(grader, with_mistakes(catalogue, variants), probes.get(name), label)
        except LabError:
            if len(variants) == 1:
                raise
            continue  # Two mistakes together may well hang.
        # Code that fails in the same way on every probe could be wrong in any way.
        if not all(behaviour.raised for behaviour in seen):
            functions[name].versions.append(Version(tuple(v.slug for v in variants), seen))
    return Record(record_sources(lab), functions)


def _behaviours(grader: Grader, source: str, inputs: Inputs | None, label: str) -> list[Behaviour]:
    if inputs is None:
        return []
    seen = []
    with running(grader, source) as remote:
        try:
            for args in inputs.cases():
                with Trial(remote, None, grader.limits, watched=True) as trial:
                    seen.append(observe(trial, grader.lab, inputs, args))
        except Accident as accident:
            raise LabError(
                f"{grader.lab.id}: {label} on a public input: {accident.text.en}"
            ) from None
        except LabError:
            raise
        except Exception as error:
            raise author_fault(error, grader.lab.graders / "probes.py") from error
    return seen
