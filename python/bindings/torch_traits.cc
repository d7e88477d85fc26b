#include "bindings/torch_traits.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>

#include "bindings/interpreter.h"
#include "bindings/text.h"

namespace infini::ops::python {

namespace {

nb::object Helper(const char* function) {
  return nb::module_::import_("infini.ops._torch.tensors").attr(function);
}

bool DerivesFrom(nb::handle type, const char* name) {
  for (const nb::handle base : type.attr("__mro__")) {
    if (nb::type_name(base).equal(nb::str(name))) return true;
  }
  return false;
}

// Functions that torch's libraries export. Asked through Python, they would
// treble the time of a small call. `tensor` points at an `at::Tensor`.
struct Exports {
  // An `at::Tensor` is a pointer to its `TensorImpl`.
  const void* const* TensorOf(nb::handle object) const {
    return reinterpret_cast<const void* const*>(
        reinterpret_cast<const char*>(object.ptr()) + tensor_offset);
  }

  bool (*is_neg)(const void* tensor);
  int32_t (*get_storage_offset)(const void* tensor, int64_t* elements);
  int32_t (*get_storage_size)(const void* tensor, int64_t* bytes);
  bool (*is_key_included)(uint16_t key);
  bool (*requires_grad)(const void* tensor_impl);
  void (*to_dlpack)(const void* tensor, dlpack::Tensor* view);  // Or null.
  size_t tensor_offset;  // In the Python object.
  std::array<uint16_t, 3> recording_keys;
};

std::optional<Exports> FindExports() {
  using Found =
      std::tuple<std::array<uintptr_t, 6>, size_t, std::array<uint16_t, 3>>;
  const auto found = nb::cast<std::optional<Found>>(Helper("find_exports")());
  if (!found) return std::nullopt;
  const auto& [addresses, tensor_offset, recording_keys] = *found;
  return Exports{
      reinterpret_cast<decltype(Exports::is_neg)>(addresses[0]),
      reinterpret_cast<decltype(Exports::get_storage_offset)>(addresses[1]),
      reinterpret_cast<decltype(Exports::get_storage_size)>(addresses[2]),
      reinterpret_cast<decltype(Exports::is_key_included)>(addresses[3]),
      reinterpret_cast<decltype(Exports::requires_grad)>(addresses[4]),
      reinterpret_cast<decltype(Exports::to_dlpack)>(addresses[5]),
      tensor_offset,
      recording_keys};
}

// Empty for a torch that is too old to have them.
const std::optional<Exports>& TorchExports() {
  // Not in the static's initializer, for the reason that `Lazy` gives.
  static bool has_searched = false;
  static std::optional<Exports> exports;
  if (!has_searched) {
    exports = FindExports();
    has_searched = true;
  }
  return exports;
}

bool IsSurelyPlain(const Exports& torch, nb::handle object,
                   const Tensor& view) {
  const auto* const tensor = static_cast<const void*>(torch.TensorOf(object));
  int64_t first = 0;
  int64_t capacity = 0;
  if (torch.is_neg(tensor) || torch.get_storage_offset(tensor, &first) != 0 ||
      torch.get_storage_size(tensor, &capacity) != 0) {
    return false;
  }
  size_t end = first + 1;
  for (size_t dim = 0; dim < view.ndim(); ++dim) {
    if (view.shape()[dim] == 0) return true;
    end += (view.shape()[dim] - 1) * view.strides()[dim];
  }
  // Without memory, a tensor's address is its offset from null.
  const size_t size = view.element_size();
  return reinterpret_cast<uintptr_t>(view.data()) > first * size &&
         end * size <= static_cast<size_t>(capacity);
}

}  // namespace

bool IsTorchType(nb::handle type) { return DerivesFrom(type, "torch.Tensor"); }

bool IsFakeType(nb::handle type) {
  return DerivesFrom(type, "torch._subclasses.fake_tensor.FakeTensor") ||
         DerivesFrom(type,
                     "torch._subclasses.functional_tensor.FunctionalTensor");
}

bool IsRecordingGraph() {
  const std::optional<Exports>& torch = TorchExports();
  if (torch &&
      std::none_of(torch->recording_keys.begin(), torch->recording_keys.end(),
                   torch->is_key_included)) {
    return false;
  }
  static Lazy is_recording([] { return Helper("is_recording_graph"); });
  return (*is_recording)().is(Py_True);
}

bool TryDescribe(nb::handle tensor, dlpack::Tensor& view) {
  const std::optional<Exports>& torch = TorchExports();
  if (!torch || torch->to_dlpack == nullptr) return false;
  try {
    torch->to_dlpack(static_cast<const void*>(torch->TensorOf(tensor)), &view);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void RequirePlainMemory(nb::handle tensor) try {
  static Lazy require([] { return Helper("require_plain_memory"); });
  (*require)(tensor);
} catch (const nb::python_error& error) {
  if (!error.matches(PyExc_ValueError)) throw;
  throw Error(Error::Code::kInvalidValue, Printed(error.value()));
}

void RequirePlainMemory(nb::handle tensor, const Tensor& view) {
  const std::optional<Exports>& torch = TorchExports();
  if (!torch || !IsSurelyPlain(*torch, tensor, view))
    RequirePlainMemory(tensor);
}

void NoteWrite(nb::handle tensor, const char* name) {
  const std::optional<Exports>& torch = TorchExports();
  if (torch && !torch->requires_grad(*torch->TensorOf(tensor))) return;
  static Lazy attribute([] { return Interned("requires_grad"); });
  if (nb::getattr(tensor, *attribute).is(Py_True))
    Helper("note_write")(tensor, name);
}

}  // namespace infini::ops::python
