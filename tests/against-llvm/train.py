#!/usr/bin/env python3
"""Gives an instrumented build typical work, for `.ci/profile-guided`: train.py DYNPASS PLUGIN...

None of it is an input on which speed is measured.
"""

import os
import sys
import tempfile
from pathlib import Path

from checks import run
from real_programs import c_programs, link, unoptimised

TEXT_TESTS = Path(__file__).resolve().parents[1] / "text"

dynpass, *plugins = (Path(word).resolve() for word in sys.argv[1:])
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    for program in c_programs():
        if program.name in {"tree-sitter", "LevelDB"}:
            link(unoptimised(program.sources, *program.flags), Path(f"{program.name}.ll"))
    run("mlir-translate-22", "--import-llvm", "tree-sitter.ll", "-o", "tree-sitter.mlir")
    for text in ["tree-sitter.ll", "LevelDB.ll", "tree-sitter.mlir"]:
        for pipeline in ["default", "lint"]:
            # Threads would race for the counters.
            run(dynpass, "run", text, "-p", pipeline, "--threads", "1", "-o", "output")
    # Loops, retains and validation, which those programs lack.
    for plugin in plugins:
        run(dynpass, "plugin", "check", plugin, "--corpus", TEXT_TESTS)
