"""Checks that code for a narrow instruction set calls no wider copy of an inline function.

Arguments: the library, then the objects of the baseline and of AVX2, each as a CMake list.
"""

import re
import subprocess
import sys

WIDER = {
    "baseline": re.compile(r"\tv[a-z]|%[yz]mm"),
    "avx2": re.compile(r"%zmm|%k[0-7]|%[xy]mm(1[6-9]|[23]\d)"),
}


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


library, *objects = sys.argv[1:]
listing = output("objdump", "--disassemble", "--no-show-raw-insn", library)
bodies = dict(re.findall(r"^\w+ <(\S+)>:\n((?:.+\n)+)", listing, re.MULTILINE))
assert any(map(WIDER["avx2"].search, bodies.values())), "the library has no AVX-512 code"
for (isa, wider), files in zip(WIDER.items(), objects, strict=True):
    symbols = output("nm", *(each for each in files.split(";") if each.endswith(".o")))
    inline = set(re.findall(r" W (\S+)", symbols)) & bodies.keys()
    assert inline, f"no inline function of {isa} is in the library"
    faults = sorted(name for name in inline if wider.search(bodies[name]))
    assert not faults, f"{isa} calls wider copies of {faults}"
