#ifndef INFINI_OPS_PYTHON_BINDINGS_CALL_H_
#define INFINI_OPS_PYTHON_BINDINGS_CALL_H_

#include <nanobind/nanobind.h>

#include "bindings/binding.h"
#include "bindings/overloads.h"

namespace infini::ops::python {

// One call from Python. Returns the outputs that it allocated, or `None`.
nanobind::object Call(const Binding& binding, CallOptions::Mode mode,
                      const RawCall& call);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_CALL_H_
