#!/usr/bin/env python3
"""The share of functions whose CHECK lines hold with `dynpass opt` in LLVM's place: filecheck.py DYNPASS CORPUS.

A function is what follows one CHECK-LABEL; a chunk without labels counts as one. Only those that hold with LLVM's
own tool count.
"""
import bisect
import pathlib
import re
import subprocess
import sys
import tempfile

dynpass, corpus = sys.argv[1], pathlib.Path(sys.argv[2])
tools = pathlib.Path(subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip())
FUSION = ["-allow-unregistered-dialect", "-pass-pipeline=builtin.module(func.func(affine-loop-fusion))"]
SUITES = [("fusion/loop-fusion*.mlir", "mlir-opt", FUSION), ("arc/*.ll", "opt", ["-S", "-passes=objc-arc"])]


def passing(command, chunk):
    """The line numbers of the labels whose checks hold on the command's output."""
    labels = [number for number, line in enumerate(chunk.splitlines(), 1) if "CHECK-LABEL:" in line] or [0]
    output = subprocess.run(command, input=chunk, text=True, capture_output=True, timeout=60, check=False)
    with tempfile.NamedTemporaryFile("w") as checks:
        checks.write(chunk)
        checks.flush()
        filecheck = [tools / "FileCheck", checks.name]
        verdict = subprocess.run(filecheck, input=output.stdout, text=True, capture_output=True, check=False)
    if output.returncode != 0 or verdict.returncode > 1:
        return set()
    held = set(labels)
    for line, kind in re.findall(r":(\d+):\d+: error: (\S+)", verdict.stderr):
        index = max(0, bisect.bisect_right(labels, int(line)) - 1)
        # FileCheck goes on after a failed check, but not after a label that it cannot find.
        held -= set(labels[max(0, index - 1):] if kind == "CHECK-LABEL:" else [labels[index]])
    return held


for pattern, tool, flags in SUITES:
    passed = total = 0
    for path in sorted(corpus.glob(pattern)):
        for chunk in re.split(r"^// -----\n", path.read_text(), flags=re.MULTILINE):
            theirs = passing([tools / tool, *flags], chunk)
            passed += len(theirs & passing([dynpass, "opt", *flags], chunk))
            total += len(theirs)
    print(f"{pattern}: {passed} of {total} functions ({100 * passed / total:.0f}%)")
