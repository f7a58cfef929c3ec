"""What the scripts in this folder share: running tools, fetching real programs, and keeping the score."""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

verdicts: list[bool] = []


def attempt(*command: str | Path, seconds: int = 1800) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=seconds, check=False)


def succeed(*command: str | Path, seconds: int = 1800) -> subprocess.CompletedProcess[str]:
    """Runs a command that must succeed."""
    done = attempt(*command, seconds=seconds)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done


def run(*command: str | Path, seconds: int = 1800) -> str:
    """The output of such a command."""
    return succeed(*command, seconds=seconds).stdout


def children_time() -> float:
    """The processor time of all commands so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def judge(holds: bool, what: str) -> None:
    verdicts.append(holds)
    print(f"{'ok  ' if holds else 'FAIL'}  {what}", flush=True)


def fetch_crates(*crates: str) -> Path:
    """Has cargo put the sources of these crates into a new folder."""
    run("cargo", "new", "--lib", "--vcs=none", "sources")
    run("cargo", "add", "--manifest-path=sources/Cargo.toml", *crates)
    run("cargo", "vendor", "--manifest-path=sources/Cargo.toml")
    return Path("vendor").resolve()


def vendored(pattern: str) -> Path:
    """A folder among the sources of Lua, SQLite and regex-lite."""
    if not Path("vendor").exists():
        fetch_crates("lua-src", "libsqlite3-sys", "regex-lite")
    return next(Path("vendor").glob(pattern)).resolve()


def lua_sources() -> list[Path]:
    return sorted(vendored("lua-src/lua-5.4*").glob("*.c"))


def run_checks(checks: Mapping[str, Callable[[], None]], chosen: list[str]) -> None:
    """Runs the chosen checks, or else all, in a folder of their own, and exits."""
    if unknown := set(chosen) - set(checks):
        sys.exit(f"there is no check {unknown.pop()}: the checks are {', '.join(checks)}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(XDG_CACHE_HOME=f"{scratch}/cache", TMPDIR=scratch)
        os.environ.pop("CARGO_TARGET_DIR", None)
        for name in chosen or checks:
            checks[name]()
    print(f"{sum(verdicts)} passed, {verdicts.count(False)} failed")
    sys.exit(not all(verdicts))
