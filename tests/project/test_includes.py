"""Includes point one way."""

import functools
import re

import pytest

from codegen import aten
from codegen.implementations import load_implementations
from codegen.schema import load_operators
from support.builds import ROOT

BASE = {"include", "src/core", "src/ops"}
# What each part may include besides itself. The first prefix that fits a file names its part.
ALLOWED = {
    "include": set(),
    "compat/include": {"include"},
    "compat/src": {"include", "src/core", "src/native/cuda"},
    "src/core": {"include"},
    "src/ops": BASE,
    "src/native/cpu/ops": BASE | {"src/native/cpu", "src/native/shared"},
    "src/native/cpu": BASE,
    "src/native/shared": BASE | {"src/native/cpu", "src/native/cuda"},
    "src/native/cuda/ops": BASE | {"src/native/cuda", "src/native/shared"},
    "src/native/cuda": BASE,
    "src/native/nvidia": BASE | {"src/native/cuda", "src/native/cuda/ops", "src/native/shared"},
    "src/native": BASE | {"src/native/cpu", "src/native/cuda"},
    "src/torch/bridge": BASE | {"torch"},
    "src/torch": BASE | {"src/torch/bridge", "torch"},
    "src/linked/torch": BASE | {"src/torch/bridge", "torch"},
    "src/linked/tvm_ffi": BASE | {"src/native/cuda", "src/native/cuda/ops"},
    "python/bindings": {"include"},
}
SOURCES = [
    path.relative_to(ROOT).as_posix()
    for folder in ("compat", "include", "src", "python")
    for path in ROOT.joinpath(folder).rglob("*")
    if path.suffix in (".h", ".cc", ".cu", ".cuh")
]


def part_of(path):
    return next(part for part in ALLOWED if path.startswith(f"{part}/"))


def included_parts(path):
    for header in re.findall(r'^#include [<"](.+)[>"]', (ROOT / path).read_text(), re.MULTILINE):
        ours = [f"{top}/{header}" for top in ("src", "python") if (ROOT / top / header).exists()]
        if ours or header.startswith("infini/"):
            yield header, part_of(ours[0]) if ours else "include"
        elif re.match(r"(ATen|c10|torch\w*|framework)/", header):
            yield header, "torch"


@pytest.mark.parametrize("part", ALLOWED)
def test_a_part_includes_only_what_lies_below_it(part):
    files = [path for path in SOURCES if part_of(path) == part]
    assert files
    assert not [
        f"{path} includes {header}"
        for path in files
        for header, target in included_parts(path)
        if target not in {part, *ALLOWED[part]}
    ]


def test_the_portable_kernels_have_no_ptx():
    portable = [path for path in SOURCES if re.match("src/native/(cuda|shared)/(?!vendors)", path)]
    assert portable
    assert not [path for path in portable if re.search(r"\basm\b", (ROOT / path).read_text())]


@functools.cache
def operators_included_by(path):
    headers = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    own = {x.rpartition("/")[2][:-2] for x in headers if x.startswith("infini/ops/operators/")}
    ours = (ROOT / "src" / x for x in headers)
    return own.union(*(operators_included_by(x) for x in ours if x.exists()))


def test_a_kernel_includes_only_the_operators_that_a_build_of_it_alone_has():
    hand_written = load_operators(ROOT)
    catalog = aten.load_catalog(ROOT, hand_written)
    assert not [
        f"{each.operator} on {each.platform}: {path.name} includes {name}"
        for each in load_implementations(ROOT, hand_written | catalog.operators, catalog)
        if each.backend == "native" and not hand_written[each.operator].forms[-1].adapter
        for path in (*each.sources, *each.simd_sources)
        for name in operators_included_by(ROOT / path) - {each.operator, *each.calls}
    ]
