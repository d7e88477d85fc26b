#include "bindings/scratch.h"

#include <nanobind/stl/optional.h>

#include "bindings/interpreter.h"

namespace infini::ops::python {

void* FrameworkAllocator::Allocate(const ScratchRequest& request) try {
  for (Block& block : blocks_) {
    if (block.is_lent || block.size < request.size) continue;
    block.is_lent = true;
    return block.data;
  }
  static Lazy borrow([]() -> nb::object {
    return nb::module_::import_("infini.ops._scratch").attr("borrow");
  });
  std::optional<uintptr_t> stream;
  if (has_own_stream_) stream = reinterpret_cast<uintptr_t>(request.stream);
  const nb::object loan =
      (*borrow)(first_tensor_, request.size, stream, request.capture);
  if (loan.is_none()) return nullptr;
  auto* const data = reinterpret_cast<void*>(nb::cast<uintptr_t>(loan[1]));
  blocks_.push_back({loan[0], data, request.size, true});
  return data;
} catch (nb::python_error& error) {
  throw Failure{std::move(error)};
}

void FrameworkAllocator::Free(void* data, void* /*stream*/) noexcept {
  for (Block& block : blocks_) block.is_lent &= block.data != data;
}

}  // namespace infini::ops::python
