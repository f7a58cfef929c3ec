#!/usr/bin/env python3
"""Times dynpass against LLVM on real programs, end to end, and checks what does not depend on time.

It needs clang-22, llvm-22, mlir-22-tools and googletest; cargo fetches the rest. `jax` needs `pip install jax`.
"""

import argparse
import filecmp
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from checks import judge, run, run_checks
from real_programs import PROGRAMS, module

Command = Sequence[str | Path]

PASSES = ["--passes", "cse,reachability"]
LLVM_PASSES = "-passes=early-cse<memssa>,adce"
JAX_MODEL = Path(__file__).resolve().parents[1] / "frameworks/large_model.py"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("dynpass", type=lambda path: Path(path).resolve())
parser.add_argument("checks", nargs="*")
parser.add_argument("--runs", type=int, default=5, help="how often each command is timed; with 0, none is")
parser.add_argument("--keep", type=lambda path: Path(path).resolve(), default=Path(), help="a folder for the inputs")
options = parser.parse_intermixed_args()


def seconds(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def shortest(*measures: Callable[[], float]) -> list[float]:
    """The best time of each. They take turns, so that they share a machine's slow spells."""
    rounds = [[measure() for measure in measures] for _ in range(options.runs)]
    return [min(times) for times in zip(*rounds, strict=True)]


def peaks(process: int) -> dict[int, int]:
    """The peak resident sizes so far of a process and of its children, in KiB."""
    try:
        size = int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0])
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    except (OSError, IndexError):
        return {}
    return {process: size} | {inner: size for child in children for inner, size in peaks(int(child)).items()}


def mebibytes(command: Command) -> float:
    """The sum of the peaks of a command's processes, which are sampled."""
    seen: dict[int, int] = {}
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            seen |= peaks(process.pid)
            time.sleep(0.001)
    return sum(seen.values()) / 1024


def ours(text: Path, *flags: str, output: str = "ours.ll") -> Command:
    return [options.dynpass, "run", text, *flags, "-o", output]


def compare(what: str, own: float, other: float, target: float, unit: str = "s") -> None:
    judge(other >= target * own, f"{what}: {own:.3g} {unit} against {other:.3g}, {other / own:.2f} times (at least {target})")


def check_program(name: str) -> None:
    text = module(name, options.keep)
    for threads in ["1", "8"]:
        run(*ours(text, "--threads", threads, output=f"{threads}.ll"))
    judge(filecmp.cmp("1.ll", "8.ll", shallow=False), f"{name}: the same output on 1 and 8 threads")
    run("opt-22", "-disable-output", "1.ll")
    run(*ours(Path("1.ll"), output="again.ll"))
    judge(filecmp.cmp("1.ll", "again.ll", shallow=False), f"{name}: a second run, which sees every function, finds nothing")
    if options.runs == 0:
        return

    run("opt-22", text, "-o", "input.bc")
    on_text: Command = ["opt-22", "-S", LLVM_PASSES, text, "-o", "theirs.ll"]
    commands = [ours(text, *PASSES), ours(text), on_text, ["opt-22", LLVM_PASSES, "input.bc", "-o", "theirs.bc"]]
    two_passes, default, llvm_text, llvm_bitcode = shortest(*(partial(seconds, command) for command in commands))
    name += f", {text.stat().st_size / 1e6:.0f} MB"
    compare(f"{name}, opt -S", two_passes, llvm_text, 5)
    compare(f"{name}, opt on bitcode", two_passes, llvm_bitcode, 2.5)
    compare(f"{name}, memory", mebibytes(ours(text, *PASSES)), mebibytes(on_text), 2.5, "MiB")
    figure = f"{default:.3g} s, {default / two_passes:.2f} times as long (at most 1.3)"
    judge(default <= 1.3 * two_passes, f"{name}, the default pipeline: {figure}")


def compare_cse(name: str, text: Path, rival: Callable[[], float]) -> None:
    command = ours(text, "--passes", "cse", output="ours.mlir")
    run(*command)
    if options.runs > 0:
        own, other = shortest(partial(seconds, command), rival)
        compare(f"{name}, {text.stat().st_size / 1e6:.0f} MB", own, other, 8)


def check_dialect() -> None:
    run("mlir-translate-22", "--import-llvm", module("lua", options.keep), "-o", "lua.mlir")
    rival = partial(seconds, ["mlir-opt-22", "--cse", "lua.mlir", "-o", "theirs.mlir"])
    compare_cse("Lua in the llvm dialect", Path("lua.mlir"), rival)
    judge(run("mlir-opt-22", "ours.mlir") != "", "Lua in the llvm dialect: mlir-opt accepts the output")


def check_jax() -> None:
    model = options.keep / "model.mlir"
    if not model.exists():
        run(sys.executable, JAX_MODEL, "write", model)
    compare_cse("A JAX model", model, lambda: float(run(sys.executable, JAX_MODEL, "time", model)))


os.makedirs(options.keep, exist_ok=True)
CHECKS = {name: partial(check_program, name) for name in PROGRAMS} | {"dialect": check_dialect, "jax": check_jax}
run_checks(CHECKS, options.checks)
