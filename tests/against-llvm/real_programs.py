"""Real programs, each as one module with debug information, before LLVM's passes but for `sroa`."""

from collections.abc import Callable
from pathlib import Path

from checks import lua_sources, run, vendored

SOURCES = Path(__file__).resolve().parent / "programs"
GOOGLETEST = Path("/usr/src/googletest/googletest")


def unoptimised(sources: list[Path], *flags: str) -> list[Path]:
    for source in sources:
        run("clang-22", "-O2", "-g", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", *flags, source)
    return [Path(source.with_suffix(".bc").name) for source in sources]


def lua() -> list[Path]:
    return unoptimised([*lua_sources(), SOURCES / "run-lua.c"], f"-I{vendored('lua-src/lua-5.4*')}")


def sqlite() -> list[Path]:
    folder = vendored("libsqlite3-sys/sqlite3")
    return unoptimised([folder / "sqlite3.c", SOURCES / "run-sql.c"], f"-I{folder}")


def googletest() -> list[Path]:
    sources = [GOOGLETEST / "src/gtest-all.cc", GOOGLETEST / "test/gtest_assert_by_exception_test.cc"]
    return unoptimised(sources, f"-I{GOOGLETEST}", f"-I{GOOGLETEST}/include")


def regex_lite() -> list[Path]:
    flags = ["--crate-type=lib", "--edition=2021", "--cfg", 'feature="std"', "--cfg", 'feature="string"', "-O", "-g"]
    flags += ["-Ccodegen-units=1", "-Cno-prepopulate-passes", "--emit=llvm-bc=crate.bc"]
    run("rustc", *flags, vendored("regex-lite/src/lib.rs"))
    return [Path("crate.bc")]


PROGRAMS: dict[str, Callable[[], list[Path]]] = {
    "lua": lua,
    "sqlite": sqlite,
    "googletest": googletest,
    "regex-lite": regex_lite,
}


def module(name: str, folder: Path = Path()) -> Path:
    """The text of a program, which is made unless the folder has it."""
    text = folder / f"{name}.ll"
    if not text.exists():
        run("llvm-link-22", *PROGRAMS[name](), "-o", "linked.bc")
        run("opt-22", "-S", "-passes=sroa", "linked.bc", "-o", text)
    return text
