"""One submission's way through a lab: each function's tests in turn, then the checkpoint.

A function that fails becomes a stand-in for those after it, so that its mistake is charged once.
Its own verdict is final by then, so nothing learnt from a stand-in can earn its points.
Hidden tests get a worker of their own, so that what they pass down cannot reach any feedback.
"""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from llmlabs.checking import evidence, remarks
from llmlabs.checking.accidents import Accident, Raised
from llmlabs.checking.checkpoint import transcript_diff
from llmlabs.checking.diagnosis import Diagnosis
from llmlabs.checking.display import show_call
from llmlabs.checking.remote import Program, Remote, impatient
from llmlabs.checking.trial import Trial
from llmlabs.errors import LabError
from llmlabs.pictures import Block, Code, Paragraph
from llmlabs.result import FunctionResult, Location, Note
from llmlabs.text import Text
from llmlabs.worker.loader import Definition

if TYPE_CHECKING:
    from llmlabs.checking.grader import Grader
    from llmlabs.checking.suite import Test

#: A function that hangs this many times in a row is not called again.
MAX_HANGS_IN_A_ROW = 4


@dataclass(frozen=True)
class Failure:
    error: BaseException
    trial: Trial


class Examination:
    """`failing_elsewhere` names the functions of used labs that may be replaced by stand-ins."""

    def __init__(
        self, grader: Grader, program: Program, failing_elsewhere: Callable[[], list[str]]
    ) -> None:
        self.passed: set[str] = set()
        self.functions: list[FunctionResult] = []
        self.checkpoint: list[Block] = []
        self.notes: list[Note] = []
        self._grader, self._lab, self._program = grader, grader.lab, program
        self._public = Remote(grader.launcher, program, grader.limits)
        self._hidden = Remote(grader.launcher, program, grader.limits)
        self._failing_elsewhere = functools.cache(failing_elsewhere)
        self._failed: list[str] = []
        self._hangs: Counter[str] = Counter()
        self._hangs_elsewhere = False

    def run(self) -> None:
        try:
            try:
                loaded = self._public.load().get(self._lab.id)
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
                    self._failed.append(f"{self._lab.id}.{name}")
            self._run_checkpoint()
        finally:
            self._public.close()
            self._hidden.close()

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
            if self._hangs[name] >= MAX_HANGS_IN_A_ROW or (test.points == 0 and failures):
                break
            worker = self._hidden if test.hidden else self._public
            run = functools.partial(self._grader.suite.run, test, self._grader.secret)
            if (failure := self._best_attempt(name, worker, run)) is None:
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

    def _best_attempt(
        self, name: str, worker: Remote, run: Callable[[Trial], None]
    ) -> Failure | None:
        """Try with stand-ins for failed helpers, then as the student wrote it: either may pass."""
        failure = self._across_labs(name, worker, run, self._failed)
        if failure and failure.trial.asked.keys() & self._failed:
            # The student's own helper may take arguments that the solution's does not.
            suspects = [
                helper for helper in self._hangs if f"{self._lab.id}.{helper}" in self._failed
            ]
            if not suspects:
                return self._across_labs(name, worker, run, ()) and failure
            if self._hangs[suspects[0]] < MAX_HANGS_IN_A_ROW:
                return self._across_labs(suspects[0], worker, run, ()) and failure
        return failure

    def _across_labs(
        self, suspect: str, worker: Remote, run: Callable[[Trial], None], stand_ins: Sequence[str]
    ) -> Failure | None:
        """Try with the student's other labs, unless they hang, then with stand-ins for them."""
        hung = False
        if not self._hangs_elsewhere:
            hangs_before = self._hangs.copy()
            failure = self._attempt(suspect, worker, run, stand_ins)
            if not (failure and self._lab.uses and self._failing_elsewhere()):
                return failure
            # Only a hang that the stand-ins do not cure is this lab's.
            hung, self._hangs = self._hangs[suspect] > hangs_before[suspect], hangs_before
        failure = self._attempt(suspect, worker, run, [*stand_ins, *self._failing_elsewhere()])
        self._hangs_elsewhere |= hung and not self._hangs[suspect]
        return failure

    def _attempt(
        self, suspect: str, worker: Remote, run: Callable[[Trial], None], stand_ins: Sequence[str]
    ) -> Failure | None:
        """A hang is put down to `suspect`, which is then given less time."""
        failure = None
        with self._trial(suspect, worker, stand_ins) as trial:
            try:
                run(trial)
            except LabError:
                raise
            except (Exception, Accident) as error:
                failure = Failure(trial.accident or error, trial)
        if trial.accident and trial.accident.is_costly:
            self._hangs[suspect] += 1
        elif suspect in self._hangs:
            self._hangs[suspect] = 0
        if trial.is_waiting and failure is None:
            return Failure(AssertionError(), trial)  # It swallowed the refusal.
        return failure

    def _trial(
        self, suspect: str, worker: Remote, stand_ins: Sequence[str], watched: bool = False
    ) -> Trial:
        limits = impatient(self._grader.limits) if suspect in self._hangs else self._grader.limits
        return Trial(worker, self._grader.solution, limits, stand_ins, watched)

    def _diagnose(
        self, name: str, location: Location | None, failures: list[tuple[Test, Failure]]
    ) -> FunctionResult:
        helpers = [*self._failed, *(self._failing_elsewhere() if self._lab.uses else ())]
        new_trial = functools.partial(self._trial, name, self._public, helpers, watched=True)
        diagnostician = self._grader.diagnostician
        diagnosis = Diagnosis()
        try:
            if self._hangs[name] < MAX_HANGS_IN_A_ROW:
                diagnosis = diagnostician.name(name, new_trial)
        except Accident as accident:
            self._hangs[name] += accident.is_costly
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
        diffs: list[Block] = []

        def run(trial: Trial) -> None:
            transcript = self._grader.driver.transcript(trial.student)
            if diff := transcript_diff(transcript, self._grader.expected_transcript):
                diffs[:] = [diff]
                raise AssertionError

        suspect = next(iter(self._hangs), "")
        failure = self._across_labs(suspect, self._public, run, ())
        if failure is None:
            self.passed.add(self._grader.checkpoint_check.id)
        elif self._failed or failure.trial.is_waiting:
            unfinished = isinstance(failure.error, Raised | Accident)
            self.checkpoint = [] if unfinished else diffs
        else:
            advice = remarks.CHECKPOINT_ALONE + self._lab.texts.checkpoint_alone
            self.checkpoint = [Paragraph(advice), *(diffs or evidence.of_failure(failure.error))]
