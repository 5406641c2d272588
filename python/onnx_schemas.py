"""`make onnx-schemas`: writes src/ort/model/schemas.tsv from the installed onnx and onnxruntime packages.

    release  VERSION  IR  OPSET  ML_OPSET
    op       DOMAIN  OP  SINCE  INPUTS  OUTPUTS  KERNEL
    body     DOMAIN  OP  SINCE  FIRST_OPSET  LAST_OPSET  CALLS
    contrib  DOMAIN  OP  SINCE  CALLS

An argument is its type constraint, then `=N` if that allows one element type, then `*` if it repeats.
KERNEL is whether the CPU has any kernel for the op. A call is `Op(INPUTS>OUTPUTS)`, where a type is an
element type's number, `iN` or `oN` for that of the function's own argument, `-` if absent, `?` if unknown.
Conditions follow, each after a `|`: the call is made if all the `&`-joined traits of any one hold.

Many bodies are built by C++ code from the node, so they are observed: on variations of ONNX's node tests.
"""

# The packages have no types for what is used here.
# ruff: noqa: ANN401

import contextlib
import random
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import onnx
from onnx import helper
from onnx.backend.test.case.node import collect_testcases
from onnxruntime.capi import onnxruntime_pybind11_state as runtime

# Its schema.h still calls its newest opset unreleased, so the runtime refuses that by default.
LAST_RELEASED_OPSET = {"1.22.0": 26}
SAMPLES = 250
MOST_TERMS = 4
VARIED_TYPES = ["float", "double", "float16", "int32", "int64", "int8"]
TYPE_ATTRIBUTES = {"dtype", "output_datatype"}
# The functions that the runtime itself defines, in core/graph/contrib_ops. Its package does not show their
# bodies, so `make ort-test` holds these against what the wheel runs.
CONTRIB_BODIES = {
    ("com.microsoft", "FastGelu", 1): "Add(i0,i0>i0) Identity(i0>i0)|!i1 Mul(i0,i0>i0) Tanh(i0>i0)",
    ("com.microsoft", "Gelu", 1): "Add(i0,i0>i0) Erf(i0>i0) Mul(i0,i0>i0)",
    ("com.microsoft", "QuickGelu", 1): "Mul(i0,i0>i0) Sigmoid(i0>i0)",
    ("ai.onnx", "LayerNormalization", 1): (
        "Add(i1,i1>i1)|i2 Add(o1,o1>o1) Cast(i0>o1) Cast(o1>i1) Concat(7,7>7) ConstantOfShape(7>7) "
        "Div(o1,o1>o1) Flatten(i0>i0) Flatten(i1>i1) Identity(i1>i1)|!i2 Mul(i1,i1>i1) Mul(o1,o1>o1) "
        "Neg(7>7) Reciprocal(o1>o1) ReduceMean(o1>o1) Reshape(i1,7>i1) Reshape(o1,7>o1) Shape(i0>7) "
        "Size(7>7) Slice(7,7,7>7) Sqrt(o1>o1) Sub(7,7>7)|axis Sub(o1,o1>o1)"
    ),
}

Traits = frozenset[str]


def element_named(text: str) -> int | None:
    found = re.fullmatch(r"(?:(?:seq|optional)\()*(?:sparse_)?tensor\((\w+)\)+", text)
    return dict(onnx.TensorProto.DataType.items()).get(found[1].upper()) if found else None


def argument(constraint: str, allowed: list[str], repeats: bool) -> str:
    elements = {element_named(name) for name in allowed}
    only = f"={elements.pop()}" if len(elements) == 1 and None not in elements else ""
    return ("" if "(" in constraint else constraint) + only + ("*" if repeats else "")


def op_rows() -> dict[tuple[str, str, int], list[str]]:
    """ONNX's ops, then those that only the runtime defines."""
    rows: dict[tuple[str, str, int], list[str]] = {}
    kernels = {(kernel.domain, kernel.op_name) for kernel in runtime.get_all_opkernel_def()}
    for schema in [*onnx.defs.get_all_schemas_with_history(), *runtime.get_all_operator_schema()]:
        sides = [
            ",".join(
                argument(
                    getattr(formal, "type_str", None) or formal.typeStr,
                    list(formal.types),
                    formal.option.name == "Variadic",
                )
                for formal in side
            )
            for side in (schema.inputs, schema.outputs)
        ]
        has_kernel = "yes" if (schema.domain, schema.name) in kernels else "no"
        rows.setdefault((schema.domain or "ai.onnx", schema.name, schema.since_version), [*sides, has_kernel])
    return rows


def tensor_of(kind: Any) -> Any:
    while (which := kind.WhichOneof("value")) in ("sequence_type", "optional_type"):
        kind = getattr(kind, which).elem_type
    return kind.tensor_type


def vary(dice: random.Random, schema: Any, models: list[Any]) -> tuple[Any, list[Any]]:
    """A node and its inputs, with attributes from all the op's tests and other types."""
    graph = dice.choice(models).graph
    node, given = onnx.NodeProto(), {value.name: value for value in graph.input}
    node.CopyFrom(graph.node[0])
    del node.attribute[:]
    for name, formal in sorted(schema.attributes.items()):
        seen = [own for model in models for own in model.graph.node[0].attribute if own.name == name]
        seen += [formal.default_value] * (1 + len(seen) // 2) if formal.default_value.type else []
        if name in TYPE_ATTRIBUTES:
            seen = [helper.make_attribute(name, element) for element in (1, 11)]
        if formal.type == onnx.defs.OpSchema.AttrType.GRAPH:
            seen = [own for own in graph.node[0].attribute if own.name == name]
        if seen and (formal.required or dice.random() < 0.6):
            node.attribute.append(dice.choice(seen))
    chosen: dict[str, int | None] = {}
    inputs = []
    for index, name in enumerate(node.input):
        formal = schema.inputs[min(index, len(schema.inputs) - 1)]
        value = onnx.ValueInfoProto()
        if name:
            value.CopyFrom(given[name])
            allowed = [own for own in VARIED_TYPES if f"tensor({own})" in formal.types]
            if allowed and schema.name != "SequenceMap":
                element = chosen.setdefault(formal.type_str, element_named(f"tensor({dice.choice(allowed)})"))
                tensor_of(value.type).elem_type = element
        inputs.append(value)
    return node, inputs


def traits_of(node: Any, inputs: list[Any]) -> Traits:
    """As `traits` in src/ort/model/inference.rs."""
    traits = {f"i{index}" for index, name in enumerate(node.input) if name}
    traits |= {f"o{index}" for index, name in enumerate(node.output) if name}
    traits |= {"float" for value in inputs[:1] if tensor_of(value.type).elem_type == 1}
    for attribute in node.attribute:
        traits.add(attribute.name)
        if attribute.type == attribute.STRING:
            traits.add(f"{attribute.name}={attribute.s.decode()}")
        elif attribute.type == attribute.INT and attribute.i == 0:
            traits.add(f"{attribute.name}=0")
    return frozenset(traits)


def walk(nodes: Any) -> Iterator[Any]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from walk(attribute.g.node)


def expand(schema: Any, opset: int, node: Any, inputs: list[Any]) -> Any:
    if opset in schema.function_opset_versions:
        text = schema.get_function_with_opset_version(opset)
    else:
        types = [value.type.SerializeToString() for value in inputs]
        text = schema.get_context_dependent_function_with_opset_version(
            opset, node.SerializeToString(), types
        )
    body = onnx.FunctionProto.FromString(text)
    values = {name: formal.default_value for name, formal in schema.attributes.items()}
    values |= {attribute.name: attribute for attribute in node.attribute}
    for inner in walk(body.node):
        for attribute in [own for own in inner.attribute if own.ref_attr_name]:
            name, value = attribute.name, values.get(attribute.ref_attr_name)
            inner.attribute.remove(attribute)
            if value is not None and value.type:
                inner.attribute.append(value)
                inner.attribute[-1].name = name
    return body


def observe(body: Any, node: Any, inputs: list[Any]) -> Iterator[tuple[Any, list[list[set[str]]]]]:
    """Each call, with every way to name the type of each of its arguments."""
    formals = [
        helper.make_value_info(name, value.type) for name, value in zip(body.input, inputs, strict=False)
    ]
    formals = [formal for formal, name in zip(formals, node.input, strict=False) if name]
    model = helper.make_model(
        helper.make_graph(body.node, "body", formals, []), opset_imports=body.opset_import
    )
    with contextlib.suppress(onnx.shape_inference.InferenceError):
        model = onnx.shape_inference.infer_shapes(model)
    graphs = [model.graph, *(own.g for inner in walk(model.graph.node) for own in inner.attribute)]
    values = [value for graph in graphs for value in [*graph.input, *graph.value_info, *graph.output]]
    types = {value.name: element for value in values if (element := tensor_of(value.type).elem_type)}
    own = [(f"i{index}", name) for index, name in enumerate(body.input)]
    own += [(f"o{index}", name) for index, name in enumerate(body.output)]

    def names(value: str) -> set[str] | None:
        if not value:
            return {"-"}
        same = {place for place, name in own if types.get(name) == types.get(value)}
        return same | {str(types[value])} if value in types else None

    # The ops of a graph that the node was given are the model's, and so are the types around them.
    given = [inner for attribute in node.attribute for inner in walk(attribute.g.node)]
    if given:
        types.clear()
    for inner in walk(model.graph.node):
        if inner.op_type != "Constant" and inner not in given:
            yield inner, [[names(value) or set() for value in side] for side in (inner.input, inner.output)]


def conditions(made: set[Traits], seen: set[Traits]) -> list[str]:
    """Few and short conjunctions that hold for all of `made` and for none of the rest of `seen`."""
    others = seen - made
    varying = sorted(frozenset().union(*seen) - frozenset.intersection(*seen))
    found: list[dict[str, bool]] = []

    def holds(terms: dict[str, bool], traits: Traits) -> bool:
        return all((name in traits) == wanted for name, wanted in terms.items())

    for traits in sorted(made, key=sorted):
        if not any(holds(terms, traits) for terms in found):
            terms: dict[str, bool] = {}
            while left := [other for other in others if holds(terms, other)]:
                best = max(varying, key=lambda name: sum((name in one) != (name in traits) for one in left))
                terms[best] = best in traits
            for name in list(terms):
                fewer = {other: wanted for other, wanted in terms.items() if other != name}
                terms = terms if any(holds(fewer, other) for other in others) else fewer
            found.append(terms)
    # A long rule only describes the samples. To say "always" costs a kernel at worst.
    if len(found) > 2 * MOST_TERMS or any(len(terms) > MOST_TERMS for terms in found):
        return []
    texts = (
        "&".join(("" if wanted else "!") + name for name, wanted in sorted(own.items())) for own in found
    )
    return sorted(filter(None, texts))


def best_name(names: set[str]) -> str:
    return min(names, key=lambda name: ("io".find(name[0]) % 3, name), default="?")


def calls_of(schema: Any, opset: int, models: list[Any]) -> str:
    dice = random.Random(0)
    if not models:
        return ""
    seen: set[Traits] = set()
    made: dict[tuple[Any, ...], set[Traits]] = defaultdict(set)
    types: dict[tuple[Any, ...], list[list[set[str]]]] = {}
    for _ in range(SAMPLES if schema.has_context_dependent_function else SAMPLES // 10):
        node, inputs = vary(dice, schema, models)
        try:
            body = expand(schema, opset, node, inputs)
        except onnx.shape_inference.InferenceError:
            continue  # The attributes contradict each other.
        if not body.node:
            continue
        seen.add(traits := traits_of(node, inputs))
        for inner, sides in observe(body, node, inputs):
            key = (inner.op_type, tuple(inner.input), tuple(inner.output))
            made[key].add(traits)
            types[key] = [
                [(new & old or {"?"}) if new and old else new | old for new, old in zip(*pair, strict=True)]
                for pair in zip(sides, types.get(key, sides), strict=True)
            ]
    calls: dict[str, set[Traits]] = defaultdict(set)
    for key, sides in types.items():
        calls[f"{key[0]}({'>'.join(','.join(map(best_name, side)) for side in sides)})"] |= made[key]
    return " ".join("|".join([call, *conditions(calls[call], seen)]) for call in sorted(calls))


def last_opset(schema: Any, opset: int) -> int | str:
    """The runtime takes a fixed body only until one of its ops is revised."""
    if opset not in schema.function_opset_versions:
        return "-"
    body = onnx.FunctionProto.FromString(schema.get_function_with_opset_version(opset))
    ops = {node.op_type for node in body.node}
    revisions = (own.since_version for own in onnx.defs.get_all_schemas_with_history() if own.name in ops)
    return min((since - 1 for since in revisions if since > opset), default="-")


def body_rows() -> Iterator[list[str | int]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = collect_testcases(None)
    tests: dict[str, list[Any]] = defaultdict(list)
    for case in cases:
        if len(case.model.graph.node) == 1:
            tests[case.model.graph.node[0].op_type].append(case.model)
    for schema in sorted(
        onnx.defs.get_all_schemas_with_history(), key=lambda own: (own.name, own.since_version)
    ):
        models = [own for own in tests[schema.name] if len(own.graph.node[0].input) <= schema.max_input]
        for opset in sorted(
            {*schema.function_opset_versions, *schema.context_dependent_function_opset_versions}
        ):
            if not schema.domain and (calls := calls_of(schema, opset, models)):
                yield [
                    "body",
                    "ai.onnx",
                    schema.name,
                    schema.since_version,
                    opset,
                    last_opset(schema, opset),
                    calls,
                ]
            else:
                print(f"no body for {schema.domain} {schema.name} at {opset}", file=sys.stderr)


def main() -> None:
    rows: list[list[str | int]] = [["# Generated by python/onnx_schemas.py, which describes the columns."]]
    for version, ir, opset, ml_opset, *_ in helper.VERSION_TABLE:
        if opset >= 15:
            rows.append(["release", version, ir, LAST_RELEASED_OPSET.get(version, opset), ml_opset])
    rows += [["op", *key, *rest] for key, rest in sorted(op_rows().items())]
    rows += body_rows()
    rows += [["contrib", *key, calls] for key, calls in CONTRIB_BODIES.items()]
    sys.stdout.write("".join("\t".join(map(str, row)) + "\n" for row in rows))


if __name__ == "__main__":
    main()
