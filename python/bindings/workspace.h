#ifndef INFINI_OPS_PYTHON_BINDINGS_WORKSPACE_H_
#define INFINI_OPS_PYTHON_BINDINGS_WORKSPACE_H_

#include "bindings/tensors.h"
#include "bindings/value.h"
#include "infini/ops/handle.h"

namespace infini::ops::python {

// Gives `handle` the memory of a tensor of any dtype, unless that could harm
// one of the `arguments` that `reader` has read.
void ReadWorkspace(nb::handle object, Span<Value> arguments,
                   TensorReader& reader, Handle& handle);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_WORKSPACE_H_
