#!/usr/bin/env -S PYTHONHASHSEED=0 python3
"""Writes a suite that runs programs through Copapy's own compiler and loader.

Usage: prepare.py WHEEL OUT, where WHEEL is the folder into which Copapy's wheel was extracted.
"""
import itertools
import shutil
import sys
from pathlib import Path
from unittest.mock import Mock

if len(sys.argv) != 3 or not Path(sys.argv[1], "coparun/runmem.c").is_file():
    sys.exit(__doc__)
wheel, out = map(Path, sys.argv[1:])
sys.path.insert(0, str(wheel))
# Nothing runs on the host, so the wheel's native module need not suit this Python.
sys.modules["coparun_module"] = Mock()

import copapy as cp
from copapy._binwrite import Command
from copapy.backend import Store, compile_to_dag, stencil_db_from_package

TARGETS = ["arm64", "armv6", "armv7", "armv7thumb", "armv7mthumb", "x86", "x86_64"]

# For each case of cases/programs.yaml: what it computes, and the type and shape of each input.
PROGRAMS = {
    "dot": (lambda a, b: a @ b, (float, 8), (float, 8)),
    "matvec": (lambda a, b: cp.vector(cp.vector(a[i : i + 4]) @ b for i in (0, 4, 8)), (int, 12), (int, 4)),
    "axpy": (lambda alpha, x, y: x * alpha + y, (float,), (float, 4), (int, 4)),
    "floordiv_int": (lambda a, b: a // b, (int,), (int,)),
    "floordiv_float": (lambda a, b: a // b, (float,), (float,)),
    "neg": (lambda a: -a, (float,)),
    "abs": (cp.abs, (float,)),
    "sqrt": (cp.sqrt, (float,)),
    "exp": (cp.exp, (float,)),
    "log": (cp.log, (float,)),
    "sin": (cp.sin, (float,)),
    "pow": (cp.pow, (float,), (float,)),
    "atan2": (cp.atan2, (float,), (float,)),
}


numbers = itertools.count()


def variable(kind, length=None):
    if length is not None:
        return cp.vector(variable(kind) for _ in range(length))
    value = cp.value(kind(0))
    # Copapy lays a program out in the order of its hashes, and this one would be an address.
    value.net.source.node_hash = next(numbers)
    return value


def elements(operand):
    return list(operand) if isinstance(operand, cp.vector) else [operand]


def routine(name, target):
    """A C function that loads the program, runs it on its inputs and stores its result."""
    function, *types = PROGRAMS[name]
    inputs = [variable(*it) for it in types]
    result = function(*inputs)
    stores = [Store(it) for it in elements(result)]
    writer, variables = compile_to_dag(stores, stencil_db_from_package(target))
    writer.write_com(Command.END_COM)

    def place(operand):
        offsets = [variables[it.net][0] for it in elements(operand)]
        return f"(const uint32_t[]){{{', '.join(map(str, offsets))}}}, {len(offsets)}"

    parameters = "".join(f"const uint32_t *in{i}, " for i in range(len(inputs)))
    puts = "".join(f"    put(data, in{i}, {place(it)});\n" for i, it in enumerate(inputs))
    return f"""
void program_{name}({parameters}uint32_t *out, uint8_t *code, uint8_t *data) {{
    _Alignas(4) static const uint8_t commands[] = {{{','.join(map(str, writer.get_data()))}}};
    load(commands, code, data);
{puts}    run();
    get(data, out, {place(result)});
}}
"""


shutil.copytree(Path(__file__).parent, out, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.py"))
for folder in "loader", "programs":
    (out / folder).mkdir(exist_ok=True)
for name in "runmem.c", "runmem.h", "mem_man.h":
    shutil.copyfile(wheel / "coparun" / name, out / "loader" / name)
for target in TARGETS:
    routines = "".join(routine(name, target) for name in PROGRAMS)
    (out / "programs" / f"{target}.c").write_text(f'#include "shim.h"\n{routines}')
