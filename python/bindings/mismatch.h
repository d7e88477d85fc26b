#ifndef INFINI_OPS_PYTHON_BINDINGS_MISMATCH_H_
#define INFINI_OPS_PYTHON_BINDINGS_MISMATCH_H_

#include <string>

#include "bindings/overloads.h"

namespace infini::ops::python {

// For a call that fits no overload: what keeps it from the nearest one.
std::string ExplainMismatch(const Binding& binding, const RawCall& call,
                            bool may_allocate);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_MISMATCH_H_
