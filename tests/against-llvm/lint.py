#!/usr/bin/env python3
"""Checks memfree on real programs: lint.py DYNPASS [CHECK | PROGRAM]...

`clean` links each program and wants no warning. `dynpass`, `clang` and `gcc` count the planted bugs that each finds,
file by file. It needs clang-22, llvm-22 and g++; cargo fetches the programs.

A bug has three parts: it makes a block, frees it, and uses it. They go before three statements of one function's
outermost block, with the program's own code between them. That function has no `goto`, so whatever reaches the use has
run the other two.
"""

import os
import random
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from checks import children_time, run, succeed
from real_programs import Program, c_programs

SEED = 1
HEADER = Path(__file__).resolve().parent / "programs/planted.h"
# clang's analyser ends a path at a bug, so no planted function is within this many calls of another.
CALL_DISTANCE = 4

BLOCK, NODE, READ = "char *x_ = planted_new();", "struct planted *x_ = planted_list();", "planted_sink(*x_);"
KINDS = {
    "local": (BLOCK, "free(x_);", READ),
    "second free": (BLOCK, "free(x_);", "free(x_);"),
    "inner pointer": (f"{BLOCK} char *y_ = x_ + 2;", "free(x_);", "planted_sink(*y_);"),
    "field": (NODE, "free(x_->text);", "planted_sink(*x_->text);"),
    "global": ("planted_global = planted_new();", "free(planted_global);", "planted_sink(*planted_global);"),
    "out-parameter": ("char *x_; planted_make(&x_);", "free(x_);", READ),
    "copied struct": (f"{NODE} struct planted y_ = *x_;", "free(y_.text);", "planted_sink(*x_->text);"),
    "array element": ("char *x_[2] = {planted_new(), 0};", "free(x_[0]);", "planted_sink(*x_[0]);"),
    "wrapper": (BLOCK, "planted_release(x_);", READ),
    "in callees": (NODE, "planted_clear(x_);", "planted_show(x_);"),
    "function pointer": (BLOCK, "planted_hook(x_);", READ),
    "flag": (f"{BLOCK} int y_ = planted_choice();", "if (y_) free(x_);", f"if (y_) {READ}"),
    "status": (BLOCK, "int y_ = planted_fill(x_);", f"if (y_ < 0) {READ}"),
    "ignored status": (BLOCK, "planted_fill(x_);", READ),
    "realloc": (BLOCK, "char *y_ = (char *)realloc(x_, 99);", f"if (y_) {READ}"),
    "list": (NODE, "", "for (; x_; x_ = x_->next) free(x_);"),
}
CPP_KINDS = {
    "delete": ("char *x_ = new char();", "delete x_;", READ),
    "unique_ptr": ("std::unique_ptr<char> y_(new char()); char *x_ = y_.get();", "y_.reset();", READ),
}
# A further kind reads a pointer of the program's own, just after such a statement.
OWN_FREE = re.compile(r"\s+(?:(?:free|ts_free|sqlite3_free)\(|delete )([\w>.-]+)\)?;$")
OWN_BUGS = 3


@dataclass
class Bug:
    kind: str
    source: Path
    place: str


@dataclass
class Function:
    name: str
    source: Path
    file: Path
    start: int


def compile_to_ir(program: Program, level: str) -> list[Path]:
    outputs = [Path(f"{program.name}-{source.stem}{level}.ll") for source in program.sources]
    for source, output in zip(program.sources, outputs, strict=True):
        if not output.exists():
            run("clang-22", "-w", "-g", level, "-S", "-emit-llvm", *program.flags, source, "-o", output)
    return outputs


def is_clean(program: Program, level: str) -> bool:
    run("llvm-link-22", "-S", *compile_to_ir(program, level), "-o", "whole.ll")
    said = succeed(dynpass, "run", "whole.ll", "-p", "lint", "-o", os.devnull).stderr
    print(f"{said}{program.name} at {level}: {said.count(' warning: ')} warnings", flush=True)
    return not said


def survey(program: Program) -> tuple[list[Function], dict[str, set[str]]]:
    """The functions that are compiled, and what each calls."""
    functions, calls = [], {}
    for source, path in zip(program.sources, compile_to_ir(program, "-O0"), strict=True):
        text = path.read_text()
        nodes = dict(re.findall(r"^(!\d+) = (?:distinct )?!DI(?:Subprogram|File)\((.*)\)$", text, re.MULTILINE))
        for name, node, body in re.findall(r"^define [^@]*@([\w.]+)\(.*!dbg (!\d+) \{$((?s:.*?))^\}", text, re.MULTILINE):
            calls[name] = set(re.findall(r"@([\w.]+)\(", body))
            fields = dict(re.findall(r'(\w+): "?([^",]*)', nodes[node]))
            file = dict(re.findall(r'(\w+): "?([^",]*)', nodes[fields["file"]]))
            whole = Path(file["directory"], file["filename"]).resolve()
            if whole.suffix in {".c", ".cc"} and "scopeLine" in fields and "Artificial" not in nodes[node]:
                functions.append(Function(name, source, whole, int(fields["scopeLine"]) - 1))
    return functions, calls


def statements(lines: list[str], start: int) -> tuple[list[int], list[int]]:
    """The lines that start a function's outermost statements up to its `return`, and those of its own frees."""
    outermost, frees, depth, previous = [], [], 0, ""
    for number in range(start, len(lines)):
        code = re.sub(r'"(\\.|[^"\\])*"|\'(\\.|[^\'\\])*\'|/\*.*?\*/|//.*', "", lines[number]).rstrip()
        if re.search(r"^\s*#|\bgoto\b|/\*|\*/", code):
            return [], []
        if previous.endswith((";", "{", "}")) and re.match(r"\s+(?!else|while\b.*;)[A-Za-z]", code):
            if depth == 1 and not previous.lstrip().startswith("for"):
                outermost.append(number)
            if OWN_FREE.match(lines[number]):
                frees.append(number)
        depth += code.count("{") - code.count("}")
        previous = code or previous
        if depth == 0 or (outermost[-1:] == [number] and code.lstrip().startswith("return")):
            break
    return outermost, frees


def plant(program: Program) -> list[Bug]:
    chance, (functions, calls) = random.Random(SEED), survey(program)
    texts = {file: file.read_text().split("\n") for file in {function.file for function in functions}}
    kinds = {**KINDS, **(CPP_KINDS if program.sources[0].suffix == ".cc" else {})}
    wanted, bugs, own_left = list(kinds), [], OWN_BUGS
    planted: set[str] = set()
    called: set[str] = set()
    for function in chance.sample(functions, len(functions)):
        lines, near = texts[function.file], {function.name}
        outermost, frees = statements(lines, function.start)
        if not ((frees and own_left) or (len(outermost) >= 3 and wanted)) or "planted_" in "".join(lines[at] for at in outermost):
            continue
        for _ in range(CALL_DISTANCE):
            near |= {callee for name in near for callee in calls.get(name, ())}
        if function.name in called or near & planted:
            continue
        planted.add(function.name)
        called |= near
        if frees and own_left:
            kind, use, own_left = "the program's own", chance.choice(frees), own_left - 1
            lines[use] = OWN_FREE.sub(r"\g<0> if (\1) planted_sink(*(char *)\1);", lines[use])
        else:
            kind, places = wanted.pop(), sorted(chance.sample(outermost, 3))
            for use, part in zip(places, kinds[kind], strict=True):
                lines[use] = f"{part} {lines[use]}"
        bugs.append(Bug(kind, function.source, f"{function.file.name}:{use + 1}:"))
    for file, lines in texts.items():
        file.write_text("\n".join(lines))
    return bugs


def findings(tool: str, program: Program, source: Path) -> list[str]:
    """The first line of each warning about freed memory; for one in a helper, with the lines that lead there."""
    command, pattern = {
        "dynpass": ([dynpass, "cc", "-p", "lint", "--", "clang-22", "-w", "-c"], "used after free"),
        "clang": (["clang-22", "--analyze", "--analyzer-output", "text"], "after it is (freed|released)|released memory"),
        "gcc": (["gcc", "-O2", "-Wuse-after-free=2", "-c"], "use-after-free"),
    }[tool]
    if tool == "clang" and source.name == "lib.c":
        # That file only includes the others, which the analyser would pass over.
        command += ["-Xclang", "-analyzer-opt-analyze-headers"]
    said = succeed(*command, "-include", HEADER, *program.flags, source, "-o", "a.o", seconds=7200).stderr
    parts = re.split(r"^(\S+: warning: .*)$", said, flags=re.MULTILINE)
    # gcc tells the way before the warning, and clang after it.
    contexts = [part.rpartition("In function")[2] for part in parts[::2]] if tool == "gcc" else parts[2::2]
    pairs = zip(parts[1::2], contexts, strict=False)
    return [line + context if HEADER.name in line else line for line, context in pairs if re.search(pattern, line)]


def count(tool: str, planted: list[tuple[Program, list[Bug]]]) -> None:
    found, total = Counter[str](), Counter[str]()
    for program, bugs in planted:
        start, before = children_time(), found.total()
        for source in sorted({bug.source for bug in bugs}):
            said = findings(tool, program, source)
            for bug in (bug for bug in bugs if bug.source == source):
                total[bug.kind] += 1
                found[bug.kind] += any(f"/{bug.place}" in warning for warning in said)
        seconds = children_time() - start
        print(f"{tool} on {program.name}: {found.total() - before} of {len(bugs)}, in {seconds:.1f} s", flush=True)
    missed = ", ".join(f"{kind} {number}" for kind, number in (total - found).items())
    print(f"{tool}: {found.total()} of {total.total()} bugs of {len(total)} kinds; missed: {missed}", flush=True)


CHECKS = ["clean", "dynpass", "gcc", "clang"]
PROGRAMS = ["Lua", "tree-sitter", "LevelDB", "SQLite"]
dynpass, words = str(Path(sys.argv[1]).resolve()), sys.argv[2:]
if unknown := set(words) - {*CHECKS, *PROGRAMS}:
    sys.exit(f"{unknown.pop()} is none of {', '.join(CHECKS + PROGRAMS)}")
chosen, names = ([word for word in known if word in words] or known for known in (CHECKS, PROGRAMS))
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
    programs = [program for program in c_programs() if program.name in names]
    verdicts = [is_clean(program, level) for program in programs for level in ["-O0", "-O2"] if "clean" in chosen]
    tools = [tool for tool in chosen if tool != "clean"]
    with_bugs = [(program, plant(program)) for program in programs if tools]
    for tool in tools:
        count(tool, with_bugs)
sys.exit(not all(verdicts))
