import argparse
import os
import subprocess
import sys

from llmlabs.cli.options import open_course
from llmlabs.course.yamlfile import suggestion
from llmlabs.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a script in benchmarks/, such as compare")
    options = parser.add_argument("options", nargs=argparse.REMAINDER, help="passed on to it")
    options.required = False


def run(args: argparse.Namespace) -> int:
    root = open_course(args).root
    scripts = (path for path in root.glob("benchmarks/*.py") if b'"__main__":' in path.read_bytes())
    names = sorted(path.stem for path in scripts)
    if args.name not in names:
        raise InputError(f"{root} has no benchmark '{args.name}'. {suggestion(args.name, names)}")
    command = [sys.executable, "-m", f"benchmarks.{args.name}", *args.options]
    environment = {**os.environ, "PYTHONPATH": str(root / "src")}
    return subprocess.run(command, cwd=root, env=environment).returncode
