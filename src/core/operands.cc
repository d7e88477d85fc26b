#include "core/operands.h"

#include <cstdint>

#include "core/fail.h"
#include "core/overlap.h"

namespace infini::ops {
namespace {

// The addresses from a tensor's lowest byte to one past its highest.
struct Footprint {
  bool empty() const { return begin == end; }
  bool Meets(const Footprint& other) const {
    return begin < other.end && other.begin < end;
  }

  intptr_t begin = 0;
  intptr_t end = 0;
};

Footprint FootprintOf(const char* name, const Tensor& tensor) {
  const auto element_size = static_cast<intptr_t>(tensor.element_size());
  const auto address = reinterpret_cast<intptr_t>(tensor.data());
  Footprint footprint{address, address + element_size};
  intptr_t bytes = element_size;
  bool overflows = false;
  for (size_t dim = 0; dim < tensor.ndim(); ++dim) {
    const auto size = static_cast<intptr_t>(tensor.shape()[dim]);
    if (size < 0) FailValue("`", name, "` has the negative size ", size);
    intptr_t reach = 0;
    overflows |= __builtin_mul_overflow(bytes, size, &bytes);
    overflows |=
        __builtin_mul_overflow(size - 1, tensor.strides()[dim], &reach);
    overflows |= __builtin_mul_overflow(reach, element_size, &reach);
    intptr_t& edge = reach < 0 ? footprint.begin : footprint.end;
    overflows |= __builtin_add_overflow(edge, reach, &edge);
  }
  if (overflows) {
    FailValue("`", name, "` is larger than memory: ", tensor.ToString());
  }
  return bytes == 0 ? Footprint{} : footprint;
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

void CheckApart(const Operand& writer, const Tensor& written,
                const Footprint& footprint, Span<Operand> operands,
                Aliasing aliasing) {
  for (const Operand& other : operands) {
    if (&other == &writer) continue;
    const bool in_place =
        aliasing == Aliasing::kExact && other.use != Operand::kWrite;
    for (const Tensor& tensor : other.tensors) {
      if (!footprint.Meets(FootprintOf(other.name, tensor))) continue;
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
  bool writes = false;
  for (const Operand& operand : operands) {
    for (const Tensor& tensor : operand.tensors) {
      CheckDevice(operand, tensor, device);
      const Footprint footprint = FootprintOf(operand.name, tensor);
      if (footprint.empty()) continue;
      CheckAddress(operand.name, tensor);
      if (operand.use != Operand::kWrite) continue;
      writes = true;
      Require(!OverlapsItself(tensor), "`", operand.name,
              "` is written and must not overlap itself, got shape ",
              tensor.shape(), " with strides ", tensor.strides());
      if (aliasing != Aliasing::kAny) {
        CheckApart(operand, tensor, footprint, operands, aliasing);
      }
    }
  }
  return writes;
}

}  // namespace infini::ops
