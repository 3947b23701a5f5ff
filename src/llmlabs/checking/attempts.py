"""Gives one test of one submission every fair chance, and keeps hangs short and secrets secret."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from llmlabs.checking.accidents import Accident
from llmlabs.checking.loading import Program, impatient
from llmlabs.checking.remote import Remote
from llmlabs.checking.trial import Trial
from llmlabs.errors import LabError

if TYPE_CHECKING:
    from llmlabs.checking.grader import Grader

#: A function that hangs this many times in a row is not called again.
MAX_HANGS_IN_A_ROW = 4


@dataclass(frozen=True)
class Case:
    """Something to try. A hang is put down to `suspect`, which is then given less time.

    Of a silent case, as of a hidden one, feedback says only whether it passed.
    """

    run: Callable[[Trial], None]
    suspect: str
    hidden: bool = False
    is_silent: bool = False


@dataclass(frozen=True)
class Failure:
    error: BaseException
    trial: Trial


class Attempts:
    """`failing_elsewhere` names the functions of used labs that may be replaced by stand-ins.

    A worker that has been passed a hidden input is never quoted: a clean one is asked again.
    """

    def __init__(
        self, grader: Grader, program: Program, failing_elsewhere: Callable[[], list[str]]
    ) -> None:
        #: This lab's functions that have failed, and so get stand-ins, as `lab.function`.
        self.failed: list[str] = []
        self.hangs: Counter[str] = Counter()
        # Until something fails there is nothing to quote, so one worker serves for both.
        self.public = self._hidden = Remote(grader.launcher, program, grader.limits)
        self._hidden_inputs_sent = False
        self._grader = grader
        self._failing_elsewhere = functools.cache(failing_elsewhere if grader.lab.uses else list)
        self._hangs_elsewhere = False

    def close(self) -> None:
        self.public.close()
        self._hidden.close()

    def is_hopeless(self, function: str) -> bool:
        return self.hangs[function] >= MAX_HANGS_IN_A_ROW

    def best(self, case: Case) -> Failure | None:
        """Try with stand-ins for failed helpers, then as the student wrote it: either may pass."""
        failure = self.across_labs(case, self.failed)
        if not (failure and failure.trial.asked.keys() & self.failed):
            return failure
        # The student's own helper may take arguments that the solution's does not.
        lab = self._grader.lab.id
        suspect = next((f for f in self.hangs if f"{lab}.{f}" in self.failed), case.suspect)
        if suspect != case.suspect and self.is_hopeless(suspect):
            return failure
        return self.across_labs(replace(case, suspect=suspect), ()) and failure

    def across_labs(self, case: Case, stand_ins: Sequence[str]) -> Failure | None:
        """Try with the student's other labs, unless they hang, then with stand-ins for them."""
        hangs_before, hung = self.hangs.copy(), False
        if not self._hangs_elsewhere:
            failure = self._once(case, stand_ins)
            if not (failure and self._failing_elsewhere()):
                return failure
            hung = self.hangs[case.suspect] > hangs_before[case.suspect]
        failure = self._once(case, [*stand_ins, *self._failing_elsewhere()])
        if hung and not self.hangs[case.suspect]:
            # The stand-ins cured the hang, so it is not this lab's.
            self.hangs, self._hangs_elsewhere = hangs_before, True
        return failure

    def watched_trial(self, function: str) -> Trial:
        """A trial for diagnosis, in which all that could be a helper's fault has a stand-in."""
        self._get_clean_worker()
        stand_ins = [*self.failed, *self._failing_elsewhere()]
        return self._trial(function, self.public, stand_ins, watched=True)

    def _once(self, case: Case, stand_ins: Sequence[str]) -> Failure | None:
        failure = None
        self._hidden_inputs_sent |= case.hidden
        worker = self._hidden if case.hidden else self.public
        with self._trial(case.suspect, worker, stand_ins) as trial:
            try:
                case.run(trial)
            except LabError:
                raise
            except (Exception, Accident) as error:
                failure = Failure(trial.accident or error, trial)
        hung = trial.accident is not None and trial.accident.is_costly
        if failure and not (case.hidden or case.is_silent) and self._get_clean_worker():
            if not hung:
                return self._once(case, stand_ins)
            trial.last_call = None  # Its arguments may be that worker's own results.
        if hung:
            self.hangs[case.suspect] += 1
        elif case.suspect in self.hangs:
            self.hangs[case.suspect] = 0
        if trial.is_waiting and failure is None:
            return Failure(AssertionError(), trial)  # It swallowed the stand-in's refusal.
        return failure

    def _get_clean_worker(self) -> bool:
        """Make sure that the public worker has seen no hidden input. Says whether it is new."""
        if self.public is not self._hidden or not self._hidden_inputs_sent:
            return False
        self.public = Remote(self._grader.launcher, self._hidden.program, self._grader.limits)
        return True

    def _trial(
        self, suspect: str, worker: Remote, stand_ins: Sequence[str], watched: bool = False
    ) -> Trial:
        limits = impatient(self._grader.limits) if suspect in self.hangs else self._grader.limits
        return Trial(worker, self._grader.solution, limits, stand_ins, watched)
