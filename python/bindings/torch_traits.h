#ifndef INFINI_OPS_PYTHON_BINDINGS_TORCH_TRAITS_H_
#define INFINI_OPS_PYTHON_BINDINGS_TORCH_TRAITS_H_

// What DLPack does not say about torch's tensors.

#include <nanobind/nanobind.h>

#include "bindings/exchange_formats.h"
#include "infini/ops/tensor.h"

namespace infini::ops::python {

namespace nb = nanobind;

// Thrown when the call is being traced, not run.
struct IsTraced {};

bool IsTorchType(nb::handle type);
bool IsFakeType(nb::handle type);

// Whether this thread's calls on real tensors are being traced, as by make_fx.
bool IsRecordingGraph();

// What the exchange API would give, without its round trip through pybind11.
bool TryDescribe(nb::handle tensor, dlpack::Tensor& view);

// Throws, with the cause, unless the tensor's values lie in its own storage.
void RequirePlainMemory(nb::handle tensor);

// The same, but quick, given the view that torch has exported.
void RequirePlainMemory(nb::handle tensor, const Tensor& view);

// Tells autograd, if the tensor needs a gradient, that an operator writes it.
void NoteWrite(nb::handle tensor, const char* name);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_TORCH_TRAITS_H_
