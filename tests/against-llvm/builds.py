#!/usr/bin/env python3
"""Builds real programs through `dynpass cc` and `dynpass cargo`: builds.py DYNPASS [CHECK]...

The checks are identical, time, small, lua, sqlite, googletest and cargo. Each build must behave as the plain one does. It
needs clang-22, libclang-rt-22-dev, llvm-22, make, cmake, ninja-build and googletest; cargo fetches the rest.
"""

import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from checks import children_time, judge, lua_sources, run, run_checks, vendored
from real_programs import SOURCES, module

VARIANTS = ["-O2", "-O2 -g", "-O1 -g -fsanitize=address"]
TIME_TARGETS = {"-O2 -g": 1.3, "-O2": 1.15}
TIMED_ROUNDS = 3
RIVALS = {"cse": "early-cse<memssa>", "reachability": "function(adce,dse),globaldce"}

dynpass = str(Path(sys.argv[1]).resolve())
launcher = [dynpass, "cc", "--"]


def gathering(name: str) -> list[str]:
    """A launcher that notes how many modules it changed, for `changes`."""
    shutil.rmtree(name, ignore_errors=True)
    return [dynpass, "cc", "--gather", str(Path(name).resolve()), "--"]


def changes(name: str) -> str:
    return run(dynpass, "report", name).splitlines()[0]


def described_functions(program: Path) -> set[str]:
    """The functions that have both code and debug information."""
    addresses = re.findall(r"^(\w+) [Tt] ", run("llvm-nm-22", program), re.MULTILINE)
    lines = run("llvm-symbolizer-22", "--no-inlines", "-e", program, *(f"0x{at}" for at in addresses)).split("\n")
    return {name for name, place in zip(lines[::3], lines[1::3], strict=False) if not place.endswith(":0:0")}


def compare(name: str, build: Callable[[Path, list[str], str], Path], *arguments: Path) -> None:
    """Builds a program plainly, and in each variant through the default pipeline, and runs them all."""
    plain = build(Path(f"{name}-plain"), [], "-O2 -g")
    expected = run(plain, *arguments, seconds=120)
    for number, flags in enumerate(VARIANTS):
        program = build(Path(f"{name}-{number}"), gathering("seen"), flags)
        judge(run(program, *arguments, seconds=120) == expected, f"{name} {flags}: {changes('seen')}")
        if flags == "-O2 -g":
            # Not the program, in which the linker merges strings in a way that the verifier objects to.
            run("llvm-dwarfdump-22", "--verify", *Path(f"{name}-{number}").rglob("*.o"))
            wanted, found = described_functions(plain), described_functions(program)
            judge(len(wanted) > 0 and wanted <= found, f"{name}: {len(wanted & found)} of {len(wanted)} functions located")
        if "address" in flags:
            judge("__asan_report_load" in run("llvm-nm-22", program), f"{name}: is instrumented")


def make(folder: Path, prefix: list[str], flags: str, sources: Path, main: str) -> Path:
    folder.mkdir()
    objects = " ".join(path.with_suffix(".o").name for path in sorted(sources.glob("*.c")) if "wasm" not in path.name)
    rules = f"VPATH = {sources} {SOURCES}\nLDLIBS = -lm\n{main}: {main}.o {objects}\n"
    (folder / "Makefile").write_text(rules)
    compiler = " ".join([*prefix, "clang-22"])
    run("make", "-C", folder, f"CC={compiler}", f"CFLAGS={flags} -I{sources}", f"LDFLAGS={flags}")
    return folder / main


def check_lua() -> None:
    sources = vendored("lua-src/lua-5.4*")
    compare("lua", lambda *how: make(*how, sources, "run-lua"), SOURCES / "workload.lua")


def check_sqlite() -> None:
    sources = vendored("libsqlite3-sys/sqlite3")
    compare("sqlite", lambda *how: make(*how, sources, "run-sql"), SOURCES / "workload.sql")


def check_googletest() -> None:
    def build(folder: Path, prefix: list[str], flags: str) -> Path:
        compilers = ["-DCMAKE_C_COMPILER=clang-22", "-DCMAKE_CXX_COMPILER=clang++-22"]
        settings = [f"-DCMAKE_CXX_FLAGS={flags}", f"-DCMAKE_CXX_COMPILER_LAUNCHER={';'.join(prefix)}"]
        settings += ["-Dgtest_build_tests=ON", "-DBUILD_GMOCK=OFF"]
        run("cmake", "-S", "/usr/src/googletest", "-B", folder, "-GNinja", *compilers, *settings)
        run("ninja", "-j1", "-C", folder, "gtest_throw_on_failure_ex_test")
        return folder / "googletest/gtest_throw_on_failure_ex_test"

    os.environ["GTEST_PRINT_TIME"] = "0"
    compare("googletest", build)


def check_cargo() -> None:
    run("cargo", "new", "--vcs=none", "words")
    shutil.copy(SOURCES / "words.rs", "words/src/main.rs")
    manifest = "--manifest-path=words/Cargo.toml"
    run("cargo", "add", manifest, "regex-lite", "serde_json")
    expected = run("cargo", "run", manifest)
    for flags in [[], ["--release"], ["--release", "--config=profile.release.debug=true"]]:
        shutil.rmtree("seen", ignore_errors=True)
        found = run(dynpass, "cargo", "--gather", "seen", "--", "run", manifest, *flags)
        judge(found == expected, f"cargo run {' '.join(flags)}: {changes('seen')}")
    judge("words::main" in " ".join(described_functions(Path("words/target/release/words"))), "cargo: main is located")


def instructions(text: str) -> int:
    return len(re.findall(r"^  [^ \];]", Path(text).read_text(), re.MULTILINE))


def compare_sizes(name: str, *arguments: Path, is_program: bool = True) -> None:
    """Each pass must shrink a real program as far as LLVM's does, and it must still work."""
    module(name).rename("whole.ll")
    before = instructions("whole.ll")
    for ours, theirs in RIVALS.items():
        run(dynpass, "run", "whole.ll", "--passes", ours, "-o", "ours.ll")
        run("opt-22", "-disable-output", "ours.ll")
        run("opt-22", "-S", f"-passes={theirs}", "whole.ll", "-o", "theirs.ll")
        removed, wanted = before - instructions("ours.ll"), before - instructions("theirs.ll")
        judge(removed >= wanted, f"{name}: of {before} instructions {ours} removes {removed}, and {theirs} {wanted}")
    if is_program:
        run(dynpass, "run", "whole.ll", "-p", "cleanup", "-o", "ours.ll")
        outputs = []
        for text in ["whole.ll", "ours.ll"]:
            run("clang++-22", text, "-o", "program")
            outputs.append(run("./program", *arguments, seconds=120))
        judge(outputs[0] == outputs[1], f"{name}: prints the same after both")


def check_small() -> None:
    os.environ["GTEST_PRINT_TIME"] = "0"
    compare_sizes("lua", SOURCES / "workload.lua")
    compare_sizes("sqlite", SOURCES / "workload.sql")
    compare_sizes("googletest")
    compare_sizes("regex-lite", is_program=False)


def check_identical() -> None:
    for point in ["start", "last"]:
        same = 0
        for source in lua_sources():
            plain = Path(source.with_suffix(".o").name)
            if not plain.exists():
                run("clang-22", "-O2", "-g", "-c", source)
            run(dynpass, "cc", "--passes=", "--at", point, "--", "clang-22", "-O2", "-g", "-c", source, "-o", "a.o")
            same += plain.read_bytes() == Path("a.o").read_bytes()
        judge(same == len(lua_sources()), f"an empty pipeline at {point}: {same} of {len(lua_sources())} objects identical")


def processor_time(*command: str | Path) -> float:
    before = children_time()
    run(*command)
    return children_time() - before


def check_time() -> None:
    """Adds up each file's best time. The two compilers take turns, so a busy spell hits both."""
    for flags, target in TIME_TARGETS.items():
        plain, launched = 0.0, 0.0
        for source in lua_sources():
            command = ["clang-22", *flags.split(), "-c", str(source), "-o", "a.o"]
            rounds = [(processor_time(*command), processor_time(*launcher, *command)) for _ in range(TIMED_ROUNDS)]
            plain += min(times[0] for times in rounds)
            launched += min(times[1] for times in rounds)
        figure = f"{launched:.2f} s against {plain:.2f} s, {launched / plain:.2f} times (at most {target})"
        judge(launched <= target * plain, f"Lua at {flags}: {figure}")


CHECKS = {
    "identical": check_identical,
    "time": check_time,
    "small": check_small,
    "lua": check_lua,
    "sqlite": check_sqlite,
    "googletest": check_googletest,
    "cargo": check_cargo,
}

run_checks(CHECKS, sys.argv[2:])
