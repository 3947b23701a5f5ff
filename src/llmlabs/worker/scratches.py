"""The folders in which workers may write."""

import contextlib
import itertools
import os
import secrets
from pathlib import Path


def make(root: Path) -> Path:
    """Nobody can foretell the name, since a worker can ask whether any path exists."""
    folder = root / secrets.token_hex(8)
    folder.mkdir(mode=0o700)
    return folder


def remove(folder: Path) -> None:
    """Delete all that can be deleted, and never raise.

    `shutil.rmtree` fails on what student code can leave: folders with no permissions, or nested
    thousands deep. So each folder is unlocked and moved to the top before it is emptied.
    """
    prefix = secrets.token_hex(4)
    names = (folder / f"{prefix}-{number}" for number in itertools.count())
    folders = [folder]
    for current in folders:
        with contextlib.suppress(OSError), os.scandir(current) as entries:
            for entry in list(entries):
                path = Path(entry)
                with contextlib.suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        path.chmod(0o700)
                        folders.append(path.rename(next(names)))
                    else:
                        path.unlink()
    for current in reversed(folders):
        with contextlib.suppress(OSError):
            current.rmdir()
