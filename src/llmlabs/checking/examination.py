"""One submission's way through a lab: each function's tests in turn, then the checkpoint.

A function that fails becomes a stand-in for those after it, so that its mistake is charged once.
Its own verdict is final by then, so nothing learnt from a stand-in can earn its points.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from llmlabs.checking import evidence, remarks
from llmlabs.checking.accidents import Accident
from llmlabs.checking.attempts import Attempts, Case, Failure
from llmlabs.checking.checkpoint import transcript_diff
from llmlabs.checking.diagnosis import Diagnosis
from llmlabs.checking.display import show_call
from llmlabs.checking.loading import Program
from llmlabs.checking.trial import Trial
from llmlabs.pictures import Block, Code, Paragraph
from llmlabs.result import FunctionResult, Location, Note
from llmlabs.text import Text
from llmlabs.worker.loader import Definition

if TYPE_CHECKING:
    from llmlabs.checking.grader import Grader
    from llmlabs.checking.suite import Test


class Examination:
    def __init__(
        self, grader: Grader, program: Program, failing_elsewhere: Callable[[], list[str]]
    ) -> None:
        self.passed: set[str] = set()
        self.functions: list[FunctionResult] = []
        self.checkpoint: list[Block] = []
        self.notes: list[Note] = []
        self._grader, self._lab, self._program = grader, grader.lab, program
        self._attempts = Attempts(grader, program, failing_elsewhere)

    def run(self) -> None:
        try:
            try:
                loaded = self._attempts.public.load().get(self._lab.id)
            except Accident as accident:
                self.give_up(remarks.unloadable(accident))
                return
            self.notes += remarks.on_loading(self._program, self._lab.id, loaded)
            if loaded is None or any(remark.kind == "undecodable" for remark in loaded.remarks):
                self.give_up()
                return
            for name in self._lab.functions:
                result = self._examine(name, loaded.definitions.get(name, Definition("absent")))
                self.functions.append(result)
                if result.state != "passed":
                    self._attempts.failed.append(f"{self._lab.id}.{name}")
            self._run_checkpoint()
        finally:
            self._attempts.close()

    def give_up(self, *reasons: Text) -> None:
        self.notes += map(Note, reasons)
        self.functions = [FunctionResult(name, "failed") for name in self._lab.functions]

    def _examine(self, name: str, definition: Definition) -> FunctionResult:
        location = self._program.locate(self._lab.id, definition.place)
        if definition.state != "written":
            return remarks.on_definition(name, definition, location)
        tests = sorted(
            (test for test in self._grader.suite.tests if test.function == name),
            key=lambda test: (test.points == 0, test.hidden),
        )
        failures: list[tuple[Test, Failure]] = []
        for test in tests:
            # Advice on a function that is wrong would only distract.
            if self._attempts.is_hopeless(name) or (test.points == 0 and failures):
                break
            run = functools.partial(self._grader.suite.run, test, self._grader.secret)
            case = Case(run, name, test.hidden, is_silent=test.points == 0)
            if (failure := self._attempts.best(case)) is None:
                self.passed.add(test.id)
            elif test.points > 0:
                failures.append((test, failure))
        if not failures:
            return FunctionResult(name, "passed", location)
        if all(failure.trial.is_waiting for _, failure in failures):
            helpers = {helper: None for _, failure in failures for helper in failure.trial.asked}
            waiting_for = [helper.removeprefix(f"{self._lab.id}.") for helper in helpers]
            return FunctionResult(name, "waiting", location, waiting_for=waiting_for)
        return self._diagnose(name, location, failures)

    def _diagnose(
        self, name: str, location: Location | None, failures: list[tuple[Test, Failure]]
    ) -> FunctionResult:
        new_trial = functools.partial(self._attempts.watched_trial, name)
        diagnostician = self._grader.diagnostician
        diagnosis = Diagnosis()
        try:
            if not self._attempts.is_hopeless(name):
                diagnosis = diagnostician.name(name, new_trial)
        except Accident as accident:
            if accident.is_costly:
                self._attempts.hangs[name] += 1
        shown = diagnostician.smallest_failure(name, new_trial) or self._describe(failures)
        mistakes = [self._lab.texts.mistake(slug) for slug in diagnosis.slugs]
        return FunctionResult(name, "failed", location, mistakes, shown, [], diagnosis.signature)

    def _describe(self, failures: list[tuple[Test, Failure]]) -> list[Block]:
        """For a function that passes every example: the first visible test that it fails."""
        for test, failure in failures:
            if not test.hidden and not failure.trial.is_waiting:
                return [*self._last_call(failure.trial), *evidence.of_failure(failure.error)]
        accidents = [f.error for _, f in failures if isinstance(f.error, Accident)]
        return evidence.of_failure(accidents[0]) if accidents else []

    def _last_call(self, trial: Trial) -> list[Block]:
        if trial.last_call is None:
            return []
        name = trial.last_call.function.partition(".")[2]
        call = show_call(name, self._lab.parameters.get(name, []), trial.last_call.args)
        return [Code(call, Text("the last call", "最后一次调用"))]

    def _run_checkpoint(self) -> None:
        """It stands for the whole program, so only other labs' functions get stand-ins."""
        if all(function.state == "not_started" for function in self.functions):
            return
        driver, expected = self._grader.driver, self._grader.expected_transcript
        # Once a function has failed, a diff would only repeat that, so one wrong line is enough.
        is_silent = bool(self._attempts.failed)
        diffs: list[Block] = []

        def run(trial: Trial) -> None:
            diffs.clear()
            transcript = driver.transcript(trial.student, expected if is_silent else None)
            if diff := transcript_diff(transcript, expected):
                diffs.extend([Paragraph(remarks.DIFF_LEGEND), diff])
                raise AssertionError

        suspect = next(iter(self._attempts.hangs), "")
        failure = self._attempts.across_labs(Case(run, suspect, is_silent=is_silent), ())
        if failure is None:
            self.passed.add(self._grader.checkpoint_check.id)
        elif not is_silent:
            advice = Paragraph(remarks.CHECKPOINT_ALONE + self._lab.texts.checkpoint_alone)
            explained = [advice, *(diffs or evidence.of_failure(failure.error))]
            self.checkpoint = diffs if failure.trial.is_waiting else explained
