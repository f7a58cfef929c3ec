"""Real programs, each as one module with debug information, before LLVM's passes but for `sroa`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from checks import fetch_crates, lua_sources, run, vendored

SOURCES = Path(__file__).resolve().parent / "programs"
GOOGLETEST = Path("/usr/src/googletest/googletest")


@dataclass
class Program:
    name: str
    sources: list[Path]
    flags: list[str]


def c_programs() -> list[Program]:
    """Four libraries in C and C++, at fixed versions."""
    vendor = fetch_crates("lua-src@551", "libsqlite3-sys@0.41", "tree-sitter@0.25", "leveldb-sys@2")
    parser, database = vendor / "tree-sitter", next(vendor.glob("leveldb-sys/deps/leveldb-*"))
    parts = [path for folder in ["db", "table", "util"] for path in sorted(database.glob(f"{folder}/*.cc"))]
    return [
        Program("Lua", sorted(vendor.glob("lua-src/lua-5.4*/*.c")), []),
        Program("tree-sitter", [parser / "src/lib.c"], [f"-I{parser}/include", f"-I{parser}/src"]),
        Program(
            "LevelDB",
            [path for path in parts if not re.search("test|bench|windows|leveldbutil", path.name)],
            [f"-I{database}", f"-I{database}/include", "-DLEVELDB_PLATFORM_POSIX", "-DLEVELDB_IS_BIG_ENDIAN=0"],
        ),
        Program("SQLite", [vendor / "libsqlite3-sys/sqlite3/sqlite3.c"], ["-D_GNU_SOURCE"]),
    ]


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


def link(parts: list[Path], text: Path) -> None:
    run("llvm-link-22", *parts, "-o", "linked.bc")
    run("opt-22", "-S", "-passes=sroa", "linked.bc", "-o", text)


def module(name: str, folder: Path = Path()) -> Path:
    """The text of a program, which is made unless the folder has it."""
    text = folder / f"{name}.ll"
    if not text.exists():
        link(PROGRAMS[name](), text)
    return text
