"""Many ways, right and wrong, to spell a call of an operator, as Python source."""

import itertools
import keyword

from infini.ops._signatures import overloads_of

PRELUDE = """\
class Duck:
    def data_ptr(self) -> int:
        return 0
t = Duck()
"""
_VALUES = {
    "Tensor": ["t"],
    "bool": ["True"],
    "int": ["1"],
    "float": ["0.5"],
    "Scalar": ["0.5", "1"],
    "ScalarType": ["float"],
    "str": ["'text'"],
    "int[]": ["[1]"],
    "int[][]": ["[[1]]"],
    "float[]": ["[0.5]"],
    "Tensor[]": ["[t]"],
    "Tensor?[]": ["[t, None]"],
    "Tensor|int": ["t", "1"],
    "Tensor|float": ["t", "0.5"],
}
_VALUES |= {
    "int32": _VALUES["int"],
    "uint64": _VALUES["int"],
    "float32": _VALUES["float"],
    "Tensor(int)": _VALUES["Tensor|int"],
    "Tensor(float)": _VALUES["Tensor|float"],
    "Tensor(float32)": _VALUES["Tensor|float"],
}
_STRANGERS = ["t", "None", "1", "True", "0.5", "'text'", "[1]"]


def spellings(name, rng, count):
    """`count` argument lists for each overload. Each leaves out or spoils some arguments."""
    for overload, _ in itertools.product(overloads_of(name), range(count)):
        by_position = rng.randrange(len(overload) + 1)
        leaves_out, spoils = rng.choice([0, 0.5, 1]), rng.choice([0, 0, 1 / len(overload)])
        arguments = []
        for position, each in enumerate(overload):
            choices = _VALUES[each.type] + ["None"] * each.optional
            if each.type == "ScalarType":  # Any object may print as the name of one.
                choices, spoils = _VALUES[each.type], 0
            value = rng.choice(_STRANGERS if rng.random() < spoils else choices)
            is_needed = not (each.optional or each.output_rule) and each.default is None
            if position < by_position or keyword.iskeyword(each.name):
                arguments.append(value)
            elif rng.random() >= (spoils if is_needed else leaves_out):
                arguments.append(f"{each.name}={value}")
        yield ", ".join(sorted(arguments, key=lambda each: "=" in each))


def arguments_of(spelling, namespace):
    return eval(f"(lambda *values, **keywords: (values, keywords))({spelling})", namespace)
