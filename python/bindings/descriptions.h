#ifndef INFINI_OPS_PYTHON_BINDINGS_DESCRIPTIONS_H_
#define INFINI_OPS_PYTHON_BINDINGS_DESCRIPTIONS_H_

// The tables of overloads, as Python values.

#include <nanobind/nanobind.h>

#include "bindings/binding.h"

namespace infini::ops::python {

// For each overload, a list of `_signatures.Parameter`'s fields.
nanobind::list DescribeOverloads(const Binding& binding);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_DESCRIPTIONS_H_
