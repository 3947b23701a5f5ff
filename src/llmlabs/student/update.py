"""Takes in a newer release, from its folder or a zip of it."""

import zipfile
import zlib
from pathlib import Path, PurePosixPath

from llmlabs.errors import InputError
from llmlabs.student.folder import MANIFEST, Changes, Manifest, digest, lay_over
from llmlabs.text import Text

MAX_RELEASE_BYTES = 200_000_000


def update(folder: Path, source: Path) -> tuple[Manifest, Changes]:
    current = Manifest.of(folder)
    if current is None:
        raise InputError(_not_a_release(folder))
    try:
        manifest, files = _read(source)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        text = Text(f"{source} cannot be unpacked: {error}.", f"无法解压 {source}：{error}。")
        raise InputError(text) from None
    if manifest.built < current.built:
        raise InputError(
            Text(
                f"{source} ({manifest.built}) is older than your release ({current.built}).",
                f"{source}（{manifest.built}）比你现有的版本（{current.built}）更旧。",
            )
        )
    return manifest, lay_over(folder, manifest, files)


def _read(source: Path) -> tuple[Manifest, dict[str, bytes]]:
    if not source.is_file():
        return _read_tree(source, source)
    with zipfile.ZipFile(source) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_RELEASE_BYTES:
            limit = f"{MAX_RELEASE_BYTES:,}"
            text = Text(
                f"{source} unpacks to over {limit} bytes.", f"{source} 解压后超过 {limit} 字节。"
            )
            raise InputError(text)
        return _read_tree(zipfile.Path(archive), source)


def _read_tree(top: Path | zipfile.Path, source: Path) -> tuple[Manifest, dict[str, bytes]]:
    # A download usually has one more folder around it.
    folders = [top, *top.iterdir()] if top.is_dir() else []
    root = next((f for f in folders if f.is_dir() and (f / MANIFEST).exists()), None)
    if root is None:
        raise InputError(_not_a_release(source))
    manifest = Manifest.parse((root / MANIFEST).read_bytes(), source / MANIFEST)
    files = {}
    for name, expected in manifest.files.items():
        # The work in a used release is not the stub, but the release has a spare one.
        candidates = (root / name, root / f"graders/{PurePosixPath(name).stem}/stub.txt")
        contents = (path.read_bytes() for path in candidates if path.exists())
        content = next((content for content in contents if digest(content) == expected), None)
        if content is not None:
            files[name] = content
        elif not name.startswith((".", "assignments/")):
            text = Text(
                f"In {source}, {name} is missing or changed. Download the release again.",
                f"{source} 中的 {name} 缺失或被改动。请重新下载。",
            )
            raise InputError(text)
    return manifest, files


def _not_a_release(path: Path) -> Text:
    return Text(
        f"{path} is not a release: it has no {MANIFEST}.",
        f"{path} 不是发布版本：其中没有 {MANIFEST}。",
    )
