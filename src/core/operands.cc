#include "core/operands.h"

#include <cstdint>

#include "core/fail.h"
#include "core/host_device.h"
#include "core/overlap.h"

namespace infini::ops {
namespace {

// Far past any memory, and low enough for addresses to be added safely.
constexpr intptr_t kMostElements = intptr_t{1} << 58;

// The addresses from a tensor's lowest byte to one past its highest.
struct Footprint {
  bool empty() const { return begin == end; }
  bool Meets(const Footprint& other) const {
    return begin < other.end && other.begin < end;
  }

  intptr_t begin;
  intptr_t end;
};

struct Extents {
  Footprint footprint;
  bool is_nested;  // Each dimension steps past all that the later ones reach.
};

Extents ExtentsOf(const char* name, const Tensor& tensor) {
  const auto element_size = static_cast<intptr_t>(tensor.element_size());
  intptr_t count = 1;
  intptr_t below = 0;  // In elements, from the first.
  intptr_t span = 1;
  bool is_nested = true;
  bool overflows = false;
  for (size_t dim = tensor.ndim(); dim-- > 0;) {
    const auto size = static_cast<intptr_t>(tensor.shape()[dim]);
    if (size == 1) continue;
    if (size < 0) FailValue("`", name, "` has the negative size ", size);
    const intptr_t stride = tensor.strides()[dim];
    is_nested &= stride >= span;
    intptr_t reach = 0;
    overflows |= __builtin_mul_overflow(count, size, &count);
    overflows |= __builtin_mul_overflow(stride, size - 1, &reach);
    if (reach < 0) {
      overflows |= __builtin_sub_overflow(0, reach, &reach);
      overflows |= __builtin_add_overflow(below, reach, &below);
    }
    overflows |= __builtin_add_overflow(span, reach, &span);
  }
  if (overflows || Max(count, span) > kMostElements) {
    FailValue("`", name, "` is larger than memory: ", tensor.ToString());
  }
  const intptr_t begin =
      reinterpret_cast<intptr_t>(tensor.data()) - below * element_size;
  return {{begin, count == 0 ? begin : begin + span * element_size}, is_nested};
}

void CheckAddress(const char* name, const Tensor& tensor) {
  Require(tensor.data() != nullptr, "`", name,
          "` has elements but a null data pointer");
  const size_t size = tensor.element_size();
  Require((reinterpret_cast<uintptr_t>(tensor.data()) & (size - 1)) == 0, "`",
          name, "` must be aligned to its element size, ", size, " bytes");
}

void CheckDevice(const Operand& operand, const Tensor& tensor, Device device) {
  if (tensor.device() == device) return;
  const bool host_allowed = operand.use == Operand::kReadFromHostOrDevice;
  if (host_allowed && tensor.device().type() == Device::Type::kCpu) return;
  FailValue("`", operand.name, "` must be on ", device,
            ", like the first tensor", host_allowed ? ", or on the CPU" : "",
            ", got ", tensor.device());
}

// The size of a tensor that is contiguous and passes every check, as most do.
// Else 0.
intptr_t BytesIfPlain(const Tensor& tensor, Device device) {
  const auto element_size = static_cast<intptr_t>(tensor.element_size());
  const auto address = reinterpret_cast<intptr_t>(tensor.data());
  if (tensor.device() != device || address == 0 ||
      (address & (element_size - 1)) != 0)
    return 0;
  size_t count = 1;
  for (size_t dim = tensor.ndim(); dim-- > 0;) {
    const size_t size = tensor.shape()[dim];
    if (size != 1 && static_cast<size_t>(tensor.strides()[dim]) != count)
      return 0;
    if (__builtin_mul_overflow(count, size, &count) || count > kMostElements)
      return 0;
  }
  return static_cast<intptr_t>(count) * element_size;
}

// Checks each of an operand's tensors, and returns the addresses they span.
[[gnu::noinline]] Footprint CheckAlone(const Operand& operand, Device device) {
  intptr_t begin = 0;
  intptr_t end = 0;
  for (const Tensor& tensor : operand.tensors) {
    CheckDevice(operand, tensor, device);
    const auto [footprint, is_nested] = ExtentsOf(operand.name, tensor);
    if (footprint.empty()) continue;
    CheckAddress(operand.name, tensor);
    if (operand.use == Operand::kWrite && !is_nested) {
      Require(!OverlapsItself(tensor), "`", operand.name,
              "` is written and must not overlap itself, got shape ",
              tensor.shape(), " with strides ", tensor.strides());
    }
    begin = begin == end ? footprint.begin : Min(begin, footprint.begin);
    end = Max(end, footprint.end);
  }
  return {begin, end};
}

[[gnu::noinline]] void CheckApart(const Operand& writer, const Operand& other,
                                  bool in_place) {
  for (const Tensor& written : writer.tensors) {
    for (const Tensor& tensor : other.tensors) {
      if (written.numel() == 0 || tensor.numel() == 0) continue;
      if (in_place && SameElements(written, tensor)) continue;
      Require(!Overlap(written, tensor), "`", writer.name,
              "` is written and must not overlap `", other.name, "`",
              in_place ? ", unless it is the same view" : "");
    }
  }
}

}  // namespace

Device DeviceOf(Span<Operand> operands) {
  for (const Operand& operand : operands) {
    if (!operand.tensors.empty()) return operand.tensors.front().device();
  }
  FailValue("expected at least one tensor");
}

bool CheckOperands(Span<Operand> operands, Device device, Aliasing aliasing) {
  Footprint footprints[kMaxOperands];
  for (size_t i = 0; i < operands.size(); ++i) {
    const Span<Tensor> tensors = operands[i].tensors;
    if (const intptr_t bytes =
            tensors.size() == 1 ? BytesIfPlain(tensors[0], device) : 0) {
      const auto begin = reinterpret_cast<intptr_t>(tensors[0].data());
      footprints[i] = {begin, begin + bytes};
    } else {
      footprints[i] = CheckAlone(operands[i], device);
    }
  }
  bool writes = false;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].use != Operand::kWrite || footprints[i].empty()) continue;
    writes = true;
    for (size_t j = 0; j < operands.size() && aliasing != Aliasing::kAny; ++j) {
      if (j != i && footprints[i].Meets(footprints[j])) {
        CheckApart(operands[i], operands[j],
                   (operands[i].may_be >> j & 1) != 0);
      }
    }
  }
  return writes;
}

}  // namespace infini::ops
