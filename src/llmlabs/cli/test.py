import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from llmlabs.cli.options import open_course
from llmlabs.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="default: every test")
    parser.add_argument("-k", metavar="WORDS", help="only the tests that match, as in pytest")


def run(args: argparse.Namespace) -> int:
    root = open_course(args).root
    if not (root / "tests").is_dir():
        raise InputError(f"{root} has no tests folder. A course's labs are tested by `verify`.")
    tools = root / ".llmlabs" / "tools"
    path = os.pathsep.join([os.environ.get("PATH", ""), str(tools / "bin")])
    _install_chromium()
    if not shutil.which("actionlint", path=path):
        _install_actionlint(tools)
    command = [sys.executable, "-m", "pytest", "-q", "-ra", "-n", "auto", "--maxprocesses", "4"]
    command += ["--dist", "loadgroup", *args.paths, *(["-k", args.k] if args.k else [])]
    # Tests run side by side, so a maths library's own threads would only fight them for cores.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    environment |= {"PATH": path, "PYTHONPATH": str(root / "src")}
    return int(subprocess.run(command, cwd=root, env=environment).returncode != 0)


def _install_chromium() -> None:
    if shutil.which("chromium"):
        return
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"])
        subprocess.run(["apt-get", "install", "-y", "-qq", "chromium", "fonts-noto-cjk"])
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"])


def _install_actionlint(prefix: Path) -> None:
    if conda := shutil.which("micromamba") or shutil.which("conda"):
        subprocess.run([conda, "create", "-qy", "-p", prefix, "-c", "conda-forge", "actionlint"])
    else:
        print("Neither actionlint nor conda is installed, so the workflows will not be linted.")
