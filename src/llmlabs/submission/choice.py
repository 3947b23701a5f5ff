"""Picks each lab's work from a hand-in's candidates, and accounts for what it leaves."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from llmlabs.checking.program import is_untouched
from llmlabs.course.lab import Lab
from llmlabs.submission.platforms import Bundle
from llmlabs.submission.records import Notice, Work
from llmlabs.submission.search import Candidate, Evidence, Findings

_MAX_NOTICES = 10


@dataclass
class Choice:
    works: list[Work] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    stubs: int = 0


def choose(bundle: Bundle, student: str, found: Findings, labs: Mapping[str, Lab]) -> Choice:
    choice = Choice(notices=_first_few(found.notices, bundle))
    uploads: dict[tuple[str, int], list[Candidate]] = defaultdict(list)
    for candidate in found.candidates:
        if is_untouched(labs[candidate.lab], _canonical(candidate), candidate.content):
            choice.stubs += 1
        else:
            uploads[candidate.lab, candidate.place.upload].append(candidate)
    versions: dict[str, list[Candidate]] = defaultdict(list)
    for (lab, _), candidates in sorted(uploads.items()):
        versions[lab] += _versions(candidates, bundle, choice.notices)
    for lab, chosen in versions.items():
        used = [versions[other.id][-1] for other in labs[lab].uses if versions.get(other.id)]
        choice.works += [_work(bundle, student, [candidate, *used]) for candidate in chosen]
    recognised = {candidate.lab for candidate in found.candidates}
    for lab, nodes in found.near_misses.items():
        if lab not in versions and (lab not in recognised or nodes[0].name.endswith(".py")):
            reason = f"it may be meant for {lab}, but is not clearly {lab}.py or {lab}.ipynb"
            choice.notices.append(Notice(nodes[0].where, reason))
    if not choice.works and not choice.notices:
        choice.notices.append(Notice(bundle.where, _why_nothing(found, choice.stubs)))
    return choice


def _versions(
    candidates: list[Candidate], bundle: Bundle, notices: list[Notice]
) -> list[Candidate]:
    """The attempts among one lab's files, oldest first. Usually there is just the one file."""
    best = candidates
    for preference in _PREFERENCES:
        top = max(map(preference, best))
        best = [candidate for candidate in best if preference(candidate) == top]
    # `bpe.py` outranks `backup/bpe.py`, but neither of `a/bpe.py` and `b/bpe.py` does the other.
    folders = {candidate.place.parts[:-1] for candidate in best}
    best = [
        candidate
        for candidate in best
        if folders.isdisjoint(
            candidate.place.parts[:n] for n in range(len(candidate.place.parts) - 1)
        )
    ]
    # Copies with the same content are one attempt.
    by_content: dict[bytes, Candidate] = {}
    for candidate in sorted(best, key=lambda candidate: candidate.place.copies):
        by_content.pop(candidate.content, None)
        by_content[candidate.content] = candidate
    best = list(by_content.values())
    lab, last = best[0].lab, best[-1]
    places = {candidate.place.parts for candidate in best}
    if len(places) > 1 or len({candidate.place.copies for candidate in best}) < len(best):
        reason = f"{_paths(best, bundle)} differ, and nothing shows which is the work for {lab}"
        notices.append(Notice(bundle.where, f"{reason}. Remove all but one"))
        return []
    remarks = []
    if len(best) > 1:
        remarks.append(
            f"{_paths(best, bundle)} are attempts at {lab}, in the order of their numbers"
        )
    if last.evidence == Evidence.CONTENT:
        remarks.append(f"{_paths([last], bundle)} is taken for {lab}, whose functions it defines")
    if others := [candidate for candidate in candidates if candidate.content not in by_content]:
        remarks.append(f"{_paths([last], bundle)} is used for {lab}, not {_paths(others, bundle)}")
    notices += [Notice(bundle.where, remark, stored=True) for remark in remarks]
    return best


_PREFERENCES: list[Callable[[Candidate], int]] = [
    lambda candidate: candidate.defines_any,
    lambda candidate: -candidate.evidence,
    # Where a release has it. Any other copy in a release, such as an old zip, is a leftover.
    lambda candidate: candidate.place.parts[-3:-1] == ("assignments", candidate.lab),
    lambda candidate: candidate.suffix == ".py",
]


def _work(bundle: Bundle, student: str, files: list[Candidate]) -> Work:
    own = files[0]
    return Work(
        student=student,
        lab=own.lab,
        files={_canonical(file): file.content for file in files},
        names={_canonical(file): _paths([file], bundle) for file in files},
        source=bundle.source,
        origin=f"{bundle.where}#{own.place.upload}#{sum(own.place.copies)}",
        submitted=bundle.submitted,
        late=bundle.late,
        sequence=own.place.upload or None,
        commit=bundle.commit,
        release=own.place.release,
    )


def _canonical(candidate: Candidate) -> str:
    return candidate.lab + candidate.suffix


def _paths(candidates: Iterable[Candidate], bundle: Bundle) -> str:
    return _listing([_relative(candidate.node.where, bundle) for candidate in candidates])


def _relative(where: str, bundle: Bundle) -> str:
    if where.startswith(f"{bundle.where}/"):
        return where.removeprefix(f"{bundle.where}/")
    return where.removeprefix(bundle.where.rpartition("/")[0] + "/")


def _listing(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _why_nothing(found: Findings, stubs: int) -> str:
    if stubs:
        return "its lab files are untouched stubs"
    if found.others:
        return f"it has no lab's file, only {_listing([node.name for node in found.others])}"
    return "it has no files"


def _first_few(notices: list[Notice], bundle: Bundle) -> list[Notice]:
    if len(notices) <= _MAX_NOTICES:
        return list(notices)
    rest = f"{len(notices) - _MAX_NOTICES:,} more of its files were not read. The last"
    return [*notices[:_MAX_NOTICES], Notice(bundle.where, f"{rest}: {notices[-1].reason}")]
