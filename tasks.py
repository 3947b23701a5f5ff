"""The one entry point: `python tasks.py --help` lists the commands.

It needs only Python. If a package is missing, it makes `.venv`, installs there and goes on.
`python tasks.py install EXTRA` adds an extra from pyproject.toml, such as `llm`.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

if sys.version_info < (3, 11):  # noqa: UP036 (this file must run far enough to say so)
    sys.exit("llmlabs needs Python 3.11 or newer. / 需要 Python 3.11 或更新的版本。")

import importlib.metadata
import tomllib

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
VENV_PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS_OF_COMMANDS = {"test": ["dev"], "benchmark": ["benchmarks"]}


def say(english: str, chinese: str) -> None:
    print(english, chinese, sep="\n", file=sys.stderr, flush=True)


def project() -> dict[str, Any]:
    return dict(tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"])


def extras_for(command: str, arguments: list[str]) -> list[str]:
    """A release or a course folder lacks the project's own extras, and its command says why."""
    if command == "install":
        return arguments
    offered = project().get("optional-dependencies", {})
    return [extra for extra in EXTRAS_OF_COMMANDS.get(command, []) if extra in offered]


def requirements(extras: list[str]) -> list[str]:
    offered = project().get("optional-dependencies", {})
    wanted: list[str] = list(project()["dependencies"])
    for extra in extras:
        if extra not in offered:
            names = ", ".join(offered)
            say(f"There is no extra '{extra}'. Choose from: {names}.", f"可选的扩展：{names}。")
            sys.exit(2)
        for requirement in offered[extra]:
            own = re.fullmatch(r"llmlabs\[(.*)\]", requirement)
            wanted += requirements(own[1].split(",")) if own else [requirement]
    return list(dict.fromkeys(wanted))


def is_met(requirement: str) -> bool:
    """Understands the forms in our pyproject.toml; `packaging` may not be installed yet."""

    def numbers(version: str) -> list[int]:
        return [int(part) for part in re.findall(r"\d+", version.split("+")[0])[:3]]

    try:
        found = numbers(importlib.metadata.version(re.split(r"[\[<>=]", requirement)[0]))
    except importlib.metadata.PackageNotFoundError:
        return False
    bounds = re.findall(r"(>=|==|<)([\d.]+)", requirement)
    return all((found < numbers(bound)) == (sign == "<") for sign, bound in bounds)


def run(*command: str | Path) -> int:
    """Run a step of the set-up. Standard output is kept for the command that the user asked for."""
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode


def continue_in_venv() -> int:
    command = [str(VENV_PYTHON), str(ROOT / "tasks.py"), *sys.argv[1:]]
    if os.name != "nt":
        os.execv(VENV_PYTHON, command)
    try:
        return subprocess.run(command).returncode
    except KeyboardInterrupt:
        return 130


def make_venv() -> bool:
    say("Some packages are missing, so .venv is being made.", "缺少一些软件包，正在创建 .venv。")
    if run(sys.executable, "-m", "venv", "--clear", VENV) == 0:
        return True
    shutil.rmtree(VENV, ignore_errors=True)
    say(
        "Python could not make .venv. On Debian or Ubuntu, install python3-venv first.",
        "Python 无法创建 .venv。在 Debian 或 Ubuntu 上，请先安装 python3-venv。",
    )
    return False


def install(wanted: list[str]) -> bool:
    say("Installing packages into .venv, just this once.", "正在向 .venv 安装软件包，只需这一次。")
    if not is_met("pip"):
        run(sys.executable, "-m", "ensurepip")
    pip = [sys.executable, "-m", "pip", "install", "-qq", "--disable-pip-version-check"]
    if run(*pip, *wanted) == 0:
        return True
    say(
        "The packages could not be installed. Check the network, or set PIP_INDEX_URL to a mirror.",
        "软件包安装失败。请检查网络，或把 PIP_INDEX_URL 设为可用的镜像地址。",
    )
    return False


def main() -> int:
    inside = Path(sys.prefix).resolve() == VENV.resolve()
    if not inside and VENV_PYTHON.exists() and (VENV / "pyvenv.cfg").exists():
        return continue_in_venv()
    command, *rest = sys.argv[1:] or [""]
    asks_for_help = rest in (["-h"], ["--help"])
    if command == "install" and asks_for_help:
        print(f"{__doc__}\nThe extras: {', '.join(project().get('optional-dependencies', {}))}.")
        return 0
    wanted = requirements([] if asks_for_help else extras_for(command, rest))
    if not all(map(is_met, wanted)):
        if not inside:
            return continue_in_venv() if make_venv() else 2
        if not install(wanted):
            return 2
        importlib.invalidate_caches()
    if command == "install":
        say("Everything is installed.", "所需的软件包均已安装。")
        return 0
    sys.path[0] = str(ROOT / "src")
    sys.dont_write_bytecode = False  # No installer has compiled src/, as pip does for a package.
    from llmlabs.cli import main as run_command

    return run_command(course=ROOT)


if __name__ == "__main__":
    sys.exit(main())
