#ifndef INFINI_OPS_PYTHON_BINDINGS_TORCH_TRAITS_H_
#define INFINI_OPS_PYTHON_BINDINGS_TORCH_TRAITS_H_

// What DLPack does not say about torch's tensors.

#include <nanobind/nanobind.h>

namespace infini::ops::python {

namespace nb = nanobind;

// Thrown on meeting a fake tensor: the call is being traced, not run.
struct IsTraced {};

bool IsTorchType(nb::handle type);
bool IsFakeType(nb::handle type);

// Whether the tensor's values are the negatives of what its memory holds.
bool HasNegativeBit(nb::handle tensor);

// Tells autograd, if the tensor needs a gradient, that an operator writes it.
void NoteWrite(nb::handle tensor, const char* name);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_TORCH_TRAITS_H_
