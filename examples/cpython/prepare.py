#!/usr/bin/env python3
"""Writes a C file for each uop of a CPython source tree to build/, beside this script."""

import argparse
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile

BUILD = pathlib.Path(__file__).resolve().parent / "build"
TEMPLATE = "Tools/jit/template.c"
CASES = "Python/executor_cases.c.h"

# `configure` describes this machine. The suite's targets differ from it only in these.
OTHER_MACHINES = """
#ifndef __x86_64__
#undef HAVE_GCC_ASM_FOR_X64
#undef HAVE_GCC_ASM_FOR_X87
#endif
"""


def configuration(tree):
    """The tree's own pyconfig.h, or else a new one. The tree stays as it is."""
    if (tree / "pyconfig.h").is_file():
        return (tree / "pyconfig.h").read_text()
    print("Running configure, for pyconfig.h", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run(["sh", tree / "configure", "--quiet"], cwd=folder).returncode != 0:
            sys.exit(f"{tree / 'configure'} failed; it needs a C compiler for this machine")
        return pathlib.Path(folder, "pyconfig.h").read_text()


def replace(pattern, replacement, text):
    text, count = re.subn(pattern, replacement, text, flags=re.MULTILINE)
    if count == 0:
        sys.exit(f"{TEMPLATE} has nothing like {pattern}; use CPython 3.13")
    return text


def with_preserve_none(template):
    """Gives the stencils of 3.13, and all that they jump to, the convention of 3.14."""
    attribute = "__attribute__((preserve_none))"
    template = replace(r"^.*\n_JIT_ENTRY\(", rf"{attribute} \g<0>", template)
    return replace(r"\(jit_func\)", f"(jit_func {attribute})", template)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=pathlib.Path, help=f"the folder that holds {TEMPLATE}")
    tree = parser.parse_args().tree.resolve()
    if not (tree / TEMPLATE).is_file():
        parser.error(f"{tree} has no {TEMPLATE}; name the top folder of CPython 3.13")

    template = with_preserve_none((tree / TEMPLATE).read_text())
    cases = re.finditer(r"(?ms)^ {8}case (\w+): \{\n.*?^ {8}\}\n", (tree / CASES).read_text())
    place = f'^#include "{pathlib.Path(CASES).name}"$'
    uops = {
        case[1]: f"#define _JIT_OPCODE {case[1]}\n"
        + replace(place, lambda _: f"#define TIER_TWO 2\n{case[0]}", template)
        for case in cases
    }
    pyconfig = configuration(tree) + OTHER_MACHINES

    shutil.rmtree(BUILD, ignore_errors=True)
    (BUILD / "uops").mkdir(parents=True)
    (BUILD / "cpython").symlink_to(tree)
    (BUILD / "pyconfig.h").write_text(pyconfig)
    for name, text in uops.items():
        (BUILD / "uops" / f"{name}.c").write_text(text)
    print(f"Wrote {len(uops)} uops to {BUILD / 'uops'}")


main()
