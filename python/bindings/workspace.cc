#include "bindings/workspace.h"

#include <algorithm>

namespace infini::ops::python {
namespace {

// From the lowest byte of a tensor to past its highest.
struct Bounds {
  explicit Bounds(const Tensor& tensor)
      : begin(reinterpret_cast<intptr_t>(tensor.data())), end(begin) {
    if (tensor.numel() == 0) return;
    const auto element_size = static_cast<intptr_t>(tensor.element_size());
    end += element_size;
    for (size_t dim = 0; dim < tensor.ndim(); ++dim) {
      const intptr_t reach = static_cast<intptr_t>(tensor.shape()[dim] - 1) *
                             tensor.strides()[dim] * element_size;
      (reach < 0 ? begin : end) += reach;
    }
  }

  bool Meets(const Bounds& other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }

  intptr_t begin;
  intptr_t end;
};

bool Meets(const Value& argument, const Bounds& bounds) {
  const auto meets = [&](const std::optional<Tensor>& tensor) {
    return tensor && bounds.Meets(Bounds(*tensor));
  };
  const auto any_meets = [&](const auto* list) {
    return list != nullptr && std::any_of(list->begin(), list->end(), meets);
  };
  return meets(argument.tensor) ||
         any_meets(std::get_if<std::vector<Tensor>>(&argument.list)) ||
         any_meets(
             std::get_if<std::vector<std::optional<Tensor>>>(&argument.list));
}

}  // namespace

void ReadWorkspace(nb::handle object, Span<Value> arguments,
                   TensorReader& reader, Handle& handle) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw Error(Error::Code::kInvalidValue, rule);
  };
  std::optional<Tensor> workspace;
  bool read_only = false;
  if (IsTensor(object)) read_only = reader.Read(object, workspace);
  if (!workspace) throw Error(Error::Code::kInvalidType, "must be a tensor");
  require(!read_only, "must be writable");
  require(workspace->IsContiguous(), "must be contiguous");
  require(workspace->device() == reader.device(),
          "must be on the device of the call's tensors");
  const Bounds bounds(*workspace);
  for (const Value& argument : arguments)
    require(!Meets(argument, bounds), "must lie apart from the other tensors");
  handle.set_workspace(workspace->data());
  handle.set_workspace_size_in_bytes(bounds.end - bounds.begin);
}

}  // namespace infini::ops::python
