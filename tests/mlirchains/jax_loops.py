"""Lowers JAX programs with Python loops, and checks that mlirchains finds each loop.

Usage: jax_loops.py MLIRCHAINS [FOLDER]. The IR is kept in FOLDER, if that is given.
A line that ends in `# loop` starts the body of the loop that must be found.
"""

# ruff: noqa: ANN001, ANN002, ANN201, ANN202

import inspect
import json
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
from jax import lax

SIZES = (4, 13, 48)


def array(*shape):
    return jax.ShapeDtypeStruct(shape, jnp.float32)


def norm(x):
    centred = x - x.mean(-1, keepdims=True)
    return centred * lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5)


def attend(q, k, v):
    return jax.nn.softmax(q @ k.T / 4.0) @ v


def block(x, weights):
    h = norm(x)
    x = x + attend(h @ weights[0], h @ weights[1], h @ weights[2])
    return x + jax.nn.gelu(norm(x) @ weights[3]) @ weights[4]


def cell(h, x, w):
    return jnp.tanh(h @ w + x)


def layers(n):
    def model(x, embedding, parameters):
        x = x @ embedding
        for weights in parameters:
            x = block(x, weights)  # loop
        return norm(x)

    return model, (array(6, 16), array(16, 16), [[array(16, 16)] * 5] * n)


def rnn(n):
    def model(h, xs, w):
        for step in range(n):
            h = cell(h, xs[step], w)  # loop
        return h

    return model, (array(8), array(n, 8), array(8, 8))


def lstm(n):
    def model(h, c, xs, w):
        for x in xs:
            gates = jnp.concatenate([h, x]) @ w  # loop
            i, f, o, g = jnp.split(gates, 4)
            c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
            h = jax.nn.sigmoid(o) * jnp.tanh(c)
        return h, c

    return model, (array(8), array(8), [array(8)] * n, array(16, 32))


def heads(n):
    def model(q, k, v):
        outputs = []
        for at in range(0, 4 * n, 4):
            outputs.append(attend(q[:, at : at + 4], k[:, at : at + 4], v[:, at : at + 4]))  # loop
        return jnp.concatenate(outputs, axis=1)

    return model, (array(6, 4 * n),) * 3


def relu_stack(n):
    def model(x, parameters):
        for w, b in parameters:
            x = jax.nn.relu(x @ w + b)  # loop
        return x.sum()

    return model, (array(4, 8), [(array(8, 8), array(8))] * n)


def rows(n):
    def model(x, out):
        for i in range(n):
            out = out.at[i].set(jnp.cos(x[i]) * 3)  # loop
        return out

    return model, (array(n, 5), array(n, 5))


def diagonal(n):
    def model(x, out):
        for i in range(n):
            out = out.at[i, n - 1 - i].add(x[i])  # loop
        return out

    return model, (array(n), array(n, n))


def cache(n):
    def model(x, out):
        for i in range(n):
            out = lax.dynamic_update_slice(out, x[2 * i : 2 * i + 2], (3 * i, 0))  # loop
        return out

    return model, (array(2 * n, 4), array(3 * n, 4))


def columns(n):
    def model(x):
        return jnp.stack([x[:, 2 * i] for i in range(n)])  # loop

    return model, (array(3, 2 * n),)


def newton(n):
    def model(a):
        x = a / 2
        for _ in range(n):
            x = lax.cond(x[0] > 1, lambda y: (y + a / y) / 2, lambda y: y, x)  # loop
        return x

    return model, (array(4),)


# Each program, and the steps with which its chain writes, if it has one.
PROGRAMS = {
    layers: None,
    rnn: None,
    lstm: None,
    heads: "0,4",
    relu_stack: None,
    rows: "1,0",
    diagonal: "1,-1",
    cache: "3,0",
    columns: "1,0",
    newton: None,
}


def loop_line(program):
    lines, first = inspect.getsourcelines(program)
    (line,) = (first + at for at, text in enumerate(lines) if text.rstrip().endswith("# loop"))
    return f"{Path(__file__).name}:{line}"


def first_row(tool, table, text):
    command = [tool, "-t", table, "-f", "jsonl"]
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    return json.loads(output.partition("\n")[0] or "{}")


def main():
    tool, *folder = sys.argv[1:]
    failures = 0
    for program, steps in PROGRAMS.items():
        for trips in SIZES:
            model, arguments = program(trips)
            text = jax.jit(model).lower(*arguments).as_text(debug_info=True)
            for path in folder:
                Path(path, f"{program.__name__}-{trips}.mlir").write_text(text)
            repeat, chain = first_row(tool, "repeats", text), first_row(tool, "chains", text)
            found = [repeat.get("trips"), Path(repeat.get("loc") or "").name]
            wanted = [trips, loop_line(program)]
            if steps:
                found += [chain.get("trips"), chain.get("write_steps")]
                wanted += [str(trips), steps]
            failures += found != wanted
            verdict = "ok" if found == wanted else f"FAILED: found {found}"
            print(f"{program.__name__:12}{wanted}: {verdict}")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
