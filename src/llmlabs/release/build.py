"""Decides what a release holds."""

import contextlib
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath

from msgspec.structs import replace

from llmlabs.checking.suite import Suite
from llmlabs.course.course import SETTINGS_FILE, Course
from llmlabs.course.lab import Lab
from llmlabs.course.settings import student_settings
from llmlabs.course.yamlfile import write_yaml
from llmlabs.release.kit import TEMPLATES, Files, kit_files, tree
from llmlabs.release.notebook import CHECK_SCRIPT, lab_notebook
from llmlabs.student.folder import FORMAT, Manifest, digest
from llmlabs.text import LANGUAGES, Language


def is_private(name: str) -> bool:
    """Whether a path under `graders/<lab>/` stays with the instructor."""
    parts = PurePosixPath(name.lower()).parts
    return parts[0] == "correct" or any("hidden" in p or p.startswith("mistakes.") for p in parts)


def release_files(
    course: Course, labs: Sequence[Lab], language: Language, notebooks: bool = False
) -> Files:
    settings = student_settings(course.settings, [lab.id for lab in labs])
    files = kit_files(course.root, for_students=True)
    files[SETTINGS_FILE] = write_yaml(replace(settings, language=language)).encode("utf-8")
    files["README.md"] = _readme(course, labs, "en", notebooks)
    files["README.zh.md"] = _readme(course, labs, "zh", notebooks)
    files[".github/workflows/check.yml"] = (TEMPLATES / "github-check.yml").read_bytes()
    files[".gitlab-ci.yml"] = (TEMPLATES / "gitlab-ci.yml").read_bytes()
    for lab in labs:
        files |= _lab_files(lab, language)
        if notebooks:
            del files[f"assignments/{lab.id}/{lab.filename}"]
            files[f"assignments/{lab.id}/{lab.notebook_file.name}"] = lab_notebook(lab, language)
            files[CHECK_SCRIPT] = (TEMPLATES / f"{CHECK_SCRIPT}.txt").read_bytes()
    return files


def manifest_for(files: Files, labs: Sequence[Lab], previous: Manifest | None) -> Manifest:
    """The version is a digest of the content, so releasing twice changes nothing."""
    digests = {name: digest(files[name]) for name in sorted(files)}
    version = digest(repr(digests).encode("utf-8"))[:10]
    if previous and previous.version == version:
        return previous
    built = datetime.now(UTC).isoformat(timespec="seconds")
    return Manifest(FORMAT, version, built, [lab.id for lab in labs], digests)


def _lab_files(lab: Lab, language: Language) -> Files:
    graders = {
        name: data for name, data in tree(lab.graders, lab.graders).items() if not is_private(name)
    }
    with contextlib.closing(Suite(lab, with_hidden=False)) as suite:
        visible = {test.id for test in suite.tests}
    for each in LANGUAGES:
        texts = lab.texts.translations[each]
        checks = {check: title for check, title in texts.checks.items() if check in visible}
        graders[f"texts.{each}.yaml"] = write_yaml(replace(texts, checks=checks)).encode("utf-8")
    graders[lab.pristine_stub_file.name] = stub = lab.stub(language).encode("utf-8")
    # Someone may have solved the lab in place, and left a backup or a notebook of it.
    handouts = {
        name: data
        for name, data in tree(lab.root, lab.assignment).items()
        if not PurePosixPath(name).name.startswith((lab.filename, lab.notebook_file.name))
    }
    return {
        **handouts,
        **{f"graders/{lab.id}/{name}": data for name, data in graders.items()},
        f"assignments/{lab.id}/{lab.filename}": stub,
        f"checkpoints/{lab.id}.txt": lab.checkpoint_file.read_bytes(),
    }


def _readme(course: Course, labs: Sequence[Lab], language: Language, notebooks: bool) -> bytes:
    def row(lab: Lab) -> str:
        handout = lab.handout(language if lab.handout(language).exists() else "en")
        work = lab.notebook_file if notebooks else lab.student_file
        link, file = (path.relative_to(lab.root).as_posix() for path in (handout, work))
        return f"| `{lab.id}` | [{lab.texts.title(language)}]({link}) | `{file}` |"

    template = (TEMPLATES / f"README.{language}.md").read_text(encoding="utf-8")
    rows = "\n".join(map(row, labs))
    return template.format(title=course.settings.title, labs=rows).encode("utf-8")
