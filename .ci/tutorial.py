#!/usr/bin/env python3
"""Follows docs/tutorial.md in an empty folder, with only the given binary: tutorial.py DYNPASS.

Each `sh` block must succeed, and print the `text` block after it, if there is one.
"""
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile

page = (pathlib.Path(__file__).parent.parent / "docs" / "tutorial.md").read_text()
steps = re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)\n```)?", page, re.DOTALL)
with tempfile.TemporaryDirectory() as temporary:
    root = pathlib.Path(temporary)
    for folder in ("bin", "work"):
        (root / folder).mkdir()
    shutil.copy(sys.argv[1], root / "bin" / "dynpass")
    environment = dict(os.environ, PATH=f"{root / 'bin'}:{os.environ['PATH']}", XDG_DATA_HOME=str(root / "data"))
    environment.pop("CARGO_TARGET_DIR", None)
    directory = root / "work"
    for commands, expected in steps:
        script = ["bash", "-ec", commands + "pwd"]
        done = subprocess.run(script, cwd=directory, env=environment, text=True, capture_output=True, check=False)
        if done.returncode != 0 or expected not in done.stdout:
            sys.exit(f"This step of the tutorial failed:\n{commands}\nIt should print:\n{expected}\n\n{done.stdout}{done.stderr}")
        directory = done.stdout.splitlines()[-1]
print(f"tutorial: {len(steps)} passed, 0 failed")
