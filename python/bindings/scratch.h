#ifndef INFINI_OPS_PYTHON_BINDINGS_SCRATCH_H_
#define INFINI_OPS_PYTHON_BINDINGS_SCRATCH_H_

#include <nanobind/nanobind.h>

#include <vector>

#include "infini/ops/allocator.h"

namespace infini::ops::python {

namespace nb = nanobind;

// Lends one call its scratch memory from the framework of its first tensor.
// GPU calls hold the GIL.
class FrameworkAllocator : public Allocator {
 public:
  // What the framework raised, such as torch's `OutOfMemoryError`. It is no
  // `std::exception`, so the dispatcher lets it through as it is.
  struct Failure {
    nb::python_error error;
  };

  FrameworkAllocator(nb::handle first_tensor, bool has_own_stream)
      : first_tensor_(first_tensor), has_own_stream_(has_own_stream) {}

  void* Allocate(const ScratchRequest& request) override;

  // Only for reuse within the call: Python must not run where nothing may
  // throw.
  void Free(void* data, void* stream) noexcept override;

 private:
  struct Block {
    nb::object owner;
    void* data;
    size_t size;
    bool is_lent;
  };

  nb::handle first_tensor_;
  bool has_own_stream_;
  std::vector<Block> blocks_;
};

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_SCRATCH_H_
