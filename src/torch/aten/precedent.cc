#include "torch/aten/precedent.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>

#include "torch/aten/arguments.h"
#include "torch/aten/named_stack.h"

namespace infini::ops::aten {
namespace {

// Of the calls that have succeeded lately. A newer one takes an older's place.
std::array<std::atomic<uint64_t>, 4096> successful_fingerprints;

// A hash of all of a call but its tensors' addresses and values.
struct Fingerprint {
  template <typename T>
  void operator()(const T& value) {
    hash = (hash ^ std::hash<T>()(value)) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
  }
  template <typename T>
  void operator()(Span<T> items) {
    (*this)(items.size());
    for (const T& item : items) (*this)(item);
  }
  void operator()(const std::optional<Tensor>& tensor) {
    tensor ? (*this)(*tensor) : (*this)(std::monostate());
  }
  void operator()(const Tensor* tensor) { (*this)(*tensor); }
  void operator()(const Tensor& tensor) {
    (*this)(tensor.dtype());
    (*this)(tensor.device().type());
    (*this)(tensor.ndim());
    for (size_t dim = 0; dim < tensor.ndim(); ++dim) {
      (*this)(tensor.shape()[dim]);
      (*this)(tensor.strides()[dim]);
    }
    // A GPU's kernels cannot raise.
    if (tensor.device().type() != Device::Type::kCpu) return;
    has_indices |= tensor.dtype() == DataType::kInt32 ||
                   tensor.dtype() == DataType::kInt64;
  }

  uint64_t hash = 0;
  bool has_indices = false;
};

// On the CPU, a divisor of 0 raises when it is reached.
bool DividesIntegers(const c10::OperatorHandle& function, Arguments arguments) {
  const auto is_host_integer = [](const Argument& argument) {
    const auto* tensor = std::get_if<const Tensor*>(&argument.value);
    return tensor != nullptr && IsInteger(**tensor) &&
           (*tensor)->device().type() == Device::Type::kCpu;
  };
  return std::any_of(arguments.begin(), arguments.end(), is_host_integer) &&
         IsNamedAfter(function.schema(),
                      {"div", "floor_divide", "fmod", "remainder"});
}

// Singular matrices, and probabilities or flags out of range.
bool RefusesSomeValues(const c10::OperatorHandle& function) {
  return function.hasTag(at::Tag::nondeterministic_seeded) ||
         IsNamedAfter(function.schema(),
                      {"cholesky", "inverse", "linalg_", "matrix_power",
                       "multilabel_margin_loss"});
}

std::atomic<uint64_t>& PlaceOf(uint64_t fingerprint) {
  return successful_fingerprints[fingerprint % successful_fingerprints.size()];
}

}  // namespace

Precedent::Precedent(const c10::OperatorHandle& function, Arguments arguments)
    : may_fail_midway_(DividesIntegers(function, arguments)) {
  // TensorIterator makes its checks first.
  if (may_fail_midway_ || function.hasTag(at::Tag::pointwise)) return;
  Fingerprint call;
  call(static_cast<const void*>(&function));
  for (const Argument& argument : arguments) std::visit(call, argument.value);
  may_fail_midway_ = true;
  if (call.has_indices || RefusesSomeValues(function)) return;
  if (PlaceOf(call.hash).load(std::memory_order_relaxed) == call.hash) {
    may_fail_midway_ = false;
  } else {
    fingerprint_ = call.hash;
  }
}

void Precedent::NoteSuccess() const {
  if (fingerprint_ != 0)
    PlaceOf(fingerprint_).store(fingerprint_, std::memory_order_relaxed);
}

}  // namespace infini::ops::aten
