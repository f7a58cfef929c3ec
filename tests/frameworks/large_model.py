#!/usr/bin/env python3
"""A JAX model of 100,000 operations, for tests/against-llvm/speed.py: large_model.py write|time FILE.

`write` lowers a training step of a deep transformer. `time` prints the seconds that jaxlib takes to parse the file, run
its cse and print the result, without the time that Python takes to start.
"""

import os
import sys
import time
from pathlib import Path

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
from jax._src.interpreters import mlir
from jaxlib.mlir import ir, passmanager

Array = jax.Array
Layer = dict[str, Array]

LAYERS = 286
WIDTH = 64


def normalize(x: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5)


def loss(layers: list[Layer], x: Array) -> Array:
    for layer in layers:
        q, k, v = (normalize(x) @ layer[name] for name in "qkv")
        x += jax.nn.softmax(q @ k.swapaxes(-1, -2) / 8) @ v
        x += jax.nn.gelu(normalize(x) @ layer["up"]) @ layer["down"]
    return (x**2).mean()


def step(layers: list[Layer], x: Array) -> list[Layer]:
    return jax.tree.map(lambda weight, gradient: weight - 0.01 * gradient, layers, jax.grad(loss)(layers, x))


def write(file: Path) -> None:
    weight, x = (jax.ShapeDtypeStruct(shape, jnp.float32) for shape in [(WIDTH, WIDTH), (4, 16, WIDTH)])
    layers = [dict.fromkeys(["q", "k", "v", "up", "down"], weight) for _ in range(LAYERS)]
    file.write_text(jax.jit(step).lower(layers, x).as_text())


def measure(file: Path) -> None:
    with mlir.make_ir_context():
        start = time.perf_counter()
        module = ir.Module.parse(file.read_text())
        passmanager.PassManager.parse("builtin.module(cse)").run(module.operation)
        Path("theirs.mlir").write_text(str(module))
        print(time.perf_counter() - start)


{"write": write, "time": measure}[sys.argv[1]](Path(sys.argv[2]))
