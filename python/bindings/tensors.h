#ifndef INFINI_OPS_PYTHON_BINDINGS_TENSORS_H_
#define INFINI_OPS_PYTHON_BINDINGS_TENSORS_H_

// Viewing Python tensors of any framework, each by the fastest route it offers.

#include <nanobind/nanobind.h>

#include <optional>
#include <vector>

#include "infini/ops/tensor.h"

namespace infini::ops::python {

namespace nb = nanobind;

// Called as the module loads: a call from `__del__` at exit cannot import.
void LoadFrameworkSupport();

// Throws `IsTraced` for a fake one.
bool IsTensor(nb::handle object);
bool IsTorchTensor(nb::handle object);

// A dtype is named by what follows the last "." of its `str()`.
DataType ReadDataType(nb::handle dtype);

// Reads the tensors of one call, and keeps what they need alive.
class TensorReader {
 public:
  // `stream` is the caller's choice, if any.
  explicit TensorReader(std::optional<void*> stream) : stream_(stream) {}

  // Returns whether the tensor is read-only. Throws `IsTraced` if torch is
  // recording a graph.
  bool Read(nb::handle object, std::optional<Tensor>& tensor);

  // The call's first tensor, whose framework allocates outputs.
  nb::handle first() const { return first_; }
  Device device() const { return device_; }
  size_t elements() const { return elements_; }

  // The caller's stream, or else the current one of the first tensor's
  // framework.
  void* Stream();

 private:
  bool ReadCapsule(nb::handle object, std::optional<Tensor>& tensor);

  std::optional<void*> stream_;
  nb::handle first_;
  Device device_;
  size_t elements_ = 0;
  bool has_torch_tensor_ = false;
  std::vector<nb::object> capsules_;
};

// A new tensor that fits `spec`, from the framework of `like`. Given its
// `view`, or else null, that may be quicker.
nb::object Allocate(nb::handle like, const Tensor* view, const Tensor& spec);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_TENSORS_H_
