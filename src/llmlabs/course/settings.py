"""`course.yaml`: all that an instructor sets."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from llmlabs.course.yamlfile import YamlFile, suggestion
from llmlabs.text import Language

FORMAT_VERSION = 1


class Limits(Struct, frozen=True):
    """What student code may use in one test."""

    cpu_seconds: Annotated[float, Meta(gt=0)] = 2
    wall_seconds: Annotated[float, Meta(gt=0)] = 20
    memory_mb: Annotated[int, Meta(ge=64)] = 1024


class LabSettings(Struct, frozen=True):
    weight: Annotated[float, Meta(ge=0)] = 1
    bonus: bool = False


class Settings(Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    title: str = "Language-model fundamentals"
    language: Language = "en"
    timezone: str = "UTC"
    model: str = "Qwen/Qwen1.5-0.5B-Chat"
    labs: dict[str, LabSettings]
    limits: Limits = Limits()


def read_settings(path: Path, known_labs: Collection[str]) -> Settings:
    file = YamlFile(path)
    settings = file.read(Settings)
    if settings.version > FORMAT_VERSION:
        raise file.fault(("version",), "written for a newer llmlabs. Upgrade llmlabs to read it.")
    for lab in settings.labs:
        if lab not in known_labs:
            raise file.fault(("labs", lab), f"no such lab. {suggestion(lab, known_labs)}")
    return settings


def student_settings(settings: Settings, labs: Collection[str]) -> Settings:
    """What a release may carry. Listed key by key, so that a new private setting stays private."""
    return Settings(
        title=settings.title,
        language=settings.language,
        timezone=settings.timezone,
        model=settings.model,
        labs={lab: settings.labs.get(lab, LabSettings()) for lab in labs},
        limits=settings.limits,
    )
