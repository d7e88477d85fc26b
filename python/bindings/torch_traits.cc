#include "bindings/torch_traits.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>

#include <cstring>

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

}  // namespace

bool IsTorchType(nb::handle type) { return DerivesFrom(type, "torch.Tensor"); }

bool IsFakeType(nb::handle type) {
  return DerivesFrom(type, "torch._subclasses.fake_tensor.FakeTensor") ||
         DerivesFrom(type,
                     "torch._subclasses.functional_tensor.FunctionalTensor");
}

bool HasNegativeBit(nb::handle tensor) {
  // Not in a static's initializer, where a thread could wait with the GIL.
  static bool has_searched = false;
  static std::optional<std::array<size_t, 3>> place;
  if (!has_searched) {
    place = nb::cast<decltype(place)>(Helper("find_negative_bit")());
    has_searched = true;
  }
  if (!place) return tensor.attr("is_neg")().is(Py_True);
  const auto [pointer, byte, mask] = *place;
  const unsigned char* body = nullptr;
  std::memcpy(static_cast<void*>(&body),
              reinterpret_cast<const char*>(tensor.ptr()) + pointer,
              sizeof(body));
  return (body[byte] & mask) != 0;
}

void NoteWrite(nb::handle tensor, const char* name) {
  static const nb::handle kAttribute =
      PyUnicode_InternFromString("requires_grad");
  if (nb::getattr(tensor, kAttribute).is(Py_True))
    Helper("note_write")(tensor, name);
}

}  // namespace infini::ops::python
