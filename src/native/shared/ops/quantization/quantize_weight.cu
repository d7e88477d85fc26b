// Round-to-nearest quantization. A task takes one group of a row.

#include <cmath>

#include "infini/ops/operators/quantize_weight.h"
#include "native/shared/any_item.cuh"
#include "native/shared/ops/quantization/pack.h"
#include "native/shared/strided.h"
#include "ops/quantization/packed_weight.h"

namespace infini::ops::shared {

namespace {

template <typename T>
struct Groups {
  INFINI_OPS_HOST_DEVICE int64_t size() const {
    return packed.inputs / packed.groups;
  }

  // Calls `body(row, group, at)`, where `at(i)` is the group's `i`th weight.
  template <typename Body>
  INFINI_OPS_HOST_DEVICE auto Visit(int64_t item, Body body) const {
    const int64_t group = TakeLast(item, packed.groups);
    const int64_t first = group * size();
    return body(item, group,
                [&](int64_t i) { return weight(item, first + i); });
  }

  Typed<T, 2> weight;
  PackedWeight packed;
};

template <typename T>
struct HasTooLarge : Groups<T> {
  INFINI_OPS_HOST_DEVICE bool operator()(int64_t item) const {
    const int64_t size = this->size();
    return this->Visit(item, [&](int64_t /*row*/, int64_t /*group*/, auto at) {
      bool fits = true;
      for (int64_t i = 0; i < size; ++i) fits &= fabsf(at(i)) < limit;
      return !fits;
    });
  }

  float limit;
};

// Upwards, so that the codes still reach the ends of the range.
template <typename T>
INFINI_OPS_HOST_DEVICE T RoundedUp(float scale) {
  T narrow = Convert<T>(scale);
  if constexpr (std::is_class_v<T>) {
    if (static_cast<float>(narrow) < scale) ++narrow.bits;
  }
  return narrow;
}

template <typename T>
struct QuantizeGroup : Groups<T> {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const {
    const PackedWeight& packed = this->packed;
    const int64_t size = this->size();
    const auto highest = static_cast<float>((1 << (packed.bits() - 1)) - 1);
    const float lowest = -highest - 1;
    const bool has_zero_points = packed.shift != ShiftKind::kNone;
    this->Visit(item, [&](int64_t row, int64_t group, auto at) {
      float least = 0;
      float most = 0;
      for (int64_t i = 0; i < size; ++i) {
        least = Min(least, at(i));
        most = Max(most, at(i));
      }
      // Each is divided alone, since their difference could overflow.
      const T stored =
          RoundedUp<T>(has_zero_points ? most / (highest - lowest) -
                                             least / (highest - lowest)
                                       : Max(most, -least) / highest);
      const int64_t index = packed.GroupIndex(row, group);
      static_cast<T*>(packed.scales.floats.data)[index] = stored;
      const auto scale = static_cast<float>(stored);
      const auto steps = [&](float x) {
        return scale > 0 ? rintf(x / scale) : 0;
      };
      float zero = 0;
      if (has_zero_points) {
        zero = Min(lowest - steps(least), highest);
        static_cast<int8_t*>(packed.shifts)[index] = static_cast<int8_t>(zero);
      }
      for (int64_t first = 0; first < size; first += kCodeBlock) {
        packed.StoreBlock(row, group * packed.padded_group + first, [&](int i) {
          const float code = first + i < size ? steps(at(first + i)) + zero : 0;
          return static_cast<int>(Clamp(code, lowest, highest));
        });
      }
    });
  }
};

}  // namespace

void QuantizeWeight(const Context& context, const QuantizeWeightArgs& args) {
  VisitType(FloatTypes{}, args.weight.dtype(), [&](auto type) {
    using T = decltype(type);
    const Groups<T> groups{args.weight, PackedWeight(args)};
    const int64_t count = Numel(args.group_scales);
    const ScaleLimit limit(args.weight.dtype());
    Require(!AnyItem(context, count, HasTooLarge<T>{groups, limit.value},
                     groups.size()),
            "`weight` must be ", limit.text);
    ForEachItem(context, count, QuantizeGroup<T>{groups}, 4 * groups.size());
  });
}

}  // namespace infini::ops::shared
