// Rearranges a checkpoint's weight, without changing a code or a scale. With
// group indices, a stable sort brings each group's channels together.

#include <cmath>

#include "native/shared/any_item.cuh"
#include "native/shared/ops/quantization/pack.h"
#include "native/shared/strided.h"

namespace infini::ops::shared {

namespace {

struct StoredScales {
  explicit StoredScales(const Tensor& scales)
      : values(scales),
        groups(Extent(scales, 1)),
        strides{scales.stride(0), scales.stride(1)} {}

  INFINI_OPS_HOST_DEVICE int64_t OffsetOf(int64_t row, int64_t group) const {
    return row * strides[0] + group * strides[1];
  }

  Scales values;
  int64_t groups;
  int64_t strides[2];
};

struct IsTooLarge {
  INFINI_OPS_HOST_DEVICE bool operator()(int64_t item) const {
    const int64_t group = TakeLast(item, scales.groups);
    return !(fabsf(scales.values.AtOffset(scales.OffsetOf(item, group))) <
             limit);
  }

  StoredScales scales;
  float limit;
};

struct CannotDivide {
  INFINI_OPS_HOST_DEVICE bool operator()(int64_t row) const {
    return !(fabsf(divisors[row]) < kInfinity &&
             fabsf(1 / divisors[row]) < kInfinity);
  }

  AnyVector<float, TypeList<float>> divisors;
};

struct GroupIndices {
  INFINI_OPS_HOST_DEVICE int64_t SizeOf(int64_t group) const {
    int64_t size = 0;
    for (int64_t i = 0; i < channels; ++i) size += indices[i] == group;
    return size;
  }

  IndexVector indices;
  int64_t channels;
  int64_t groups;
};

struct IsOutOfRange : GroupIndices {
  INFINI_OPS_HOST_DEVICE bool operator()(int64_t channel) const {
    return !InRange(indices[channel], groups);
  }
};

struct IsNotWhole : GroupIndices {
  INFINI_OPS_HOST_DEVICE bool operator()(int64_t group) const {
    return SizeOf(group) != channels / groups;
  }
};

void CheckValues(const Context& context, const StoredWeight& stored,
                 const PackedWeight& packed) {
  const StoredScales scales(stored.scales.tensor);
  const ScaleLimit limit(stored.scales.tensor.dtype());
  Require(!AnyItem(context, packed.rows * scales.groups,
                   IsTooLarge{scales, limit.value}),
          "`", stored.scales.name, "` must be ", limit.text);
  if (const auto& divisors = stored.divisors) {
    const CannotDivide cannot_divide{
        AnyVector<float, TypeList<float>>(divisors->tensor)};
    Require(!AnyItem(context, packed.rows, cannot_divide), "`", divisors->name,
            "` must be finite, and not 0");
  }
  if (!stored.group_indices) return;
  const char* const name = stored.group_indices->name;
  const GroupIndices indices{IndexVector(stored.group_indices->tensor),
                             packed.inputs, scales.groups};
  Require(!AnyItem(context, packed.inputs, IsOutOfRange{indices}), "`", name,
          "` must hold groups from 0 to ", scales.groups - 1);
  Require(
      !stored.has_whole_groups ||
          !AnyItem(context, scales.groups, IsNotWhole{indices}, packed.inputs),
      "`", name, "` must give each group ", packed.inputs / scales.groups,
      " channels; for a shard of K, pass `whole_groups` as false");
}

// For each place in a row of codes its channel, and for each packed group its
// stored one. Padding has -1. Without group indices, there are no tables.
struct Sources {
  int32_t* channels;
  int32_t* groups;
};

struct ClearSources {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t place) const {
    sources.channels[place] = -1;
    if (place < packed.groups) sources.groups[place] = -1;
    if (place < packed.inputs) packed.order[place] = -1;
  }

  Sources sources;
  PackedWeight packed;
};

struct CountGroup : GroupIndices {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t group) const {
    sizes[group] = static_cast<int32_t>(SizeOf(group));
  }

  int32_t* sizes;
};

// A stored group takes as many packed ones as it needs.
struct PlaceGroup : GroupIndices {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t group) const {
    int64_t place = 0;
    for (int64_t i = 0; i < group; ++i)
      place += RoundUp(sizes[i], packed.padded_group);
    // Unchecked indices, in a capture, may need more room than there is.
    for (int64_t i = 0; i < channels && place < packed.depth(); ++i) {
      if (indices[i] != group) continue;
      packed.order[i] = static_cast<int32_t>(place);
      sources.channels[place] = static_cast<int32_t>(i);
      sources.groups[place++ / packed.padded_group] =
          static_cast<int32_t>(group);
    }
  }

  const int32_t* sizes;
  Sources sources;
  PackedWeight packed;
};

Sources SortByGroup(const Context& context, const GroupIndices& indices,
                    const PackedWeight& packed, Temporaries& temporaries) {
  const auto take = [&](int64_t count) {
    return temporaries.Take({count}, DataType::kInt32).data<int32_t>();
  };
  const Sources sources{take(packed.depth()), take(packed.groups)};
  int32_t* const sizes = take(indices.groups);
  ForEachItem(context, packed.depth(), ClearSources{sources, packed});
  ForEachItem(context, indices.groups, CountGroup{indices, sizes},
              indices.channels);
  ForEachItem(context, indices.groups,
              PlaceGroup{indices, sizes, sources, packed}, indices.channels);
  return sources;
}

struct PackGroup {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const {
    // Neighbouring items read neighbouring words.
    const bool goes_down = codes.strides[0] < codes.strides[1];
    const int64_t inner =
        TakeLast(item, goes_down ? packed.rows : packed.groups);
    const int64_t row = goes_down ? inner : item;
    const int64_t group = goes_down ? item : inner;
    CopyTerms(row, group);
    const int64_t size = packed.inputs / packed.groups;
    for (int64_t first = 0; first < packed.padded_group; first += kCodeBlock) {
      const int64_t place = group * packed.padded_group + first;
      packed.StoreBlock(row, place, [&](int i) {
        const int64_t channel = sources.channels   ? sources.channels[place + i]
                                : first + i < size ? group * size + first + i
                                                   : -1;
        return channel < 0 ? 0 : codes.At(row, channel);
      });
    }
  }

  INFINI_OPS_HOST_DEVICE void CopyTerms(int64_t row, int64_t group) const {
    // Padding meets zeros, so any finite terms serve it.
    const int64_t stored =
        sources.groups ? Max(sources.groups[group], 0) : group;
    const int64_t index = packed.GroupIndex(row, group);
    const auto* const from =
        static_cast<const char*>(scales.values.floats.data) +
        scales.OffsetOf(row, stored) * scale_size;
    auto* const to =
        static_cast<char*>(packed.scales.floats.data) + index * scale_size;
    for (int i = 0; i < scale_size; ++i) to[i] = from[i];
    if (packed.shift != ShiftKind::kNone)
      static_cast<int8_t*>(packed.shifts)[index] =
          static_cast<int8_t>(zero_points.At(row, stored));
    if (packed.scales_in_row > 0 && group == 0)
      static_cast<float*>(packed.row_scales)[row] = 1 / divisors[row];
  }

  Fields codes;
  Fields zero_points;
  StoredScales scales;
  int scale_size;
  AnyVector<float, TypeList<float>> divisors;
  Sources sources;
  PackedWeight packed;
};

}  // namespace

void Pack(const Context& context, const StoredWeight& stored,
          const PackedWeight& packed) {
  CheckValues(context, stored, packed);
  const Tensor& scales = stored.scales.tensor;
  PackGroup task{stored.codes,
                 stored.zero_points,
                 StoredScales(scales),
                 static_cast<int>(scales.element_size()),
                 {},
                 {},
                 packed};
  if (stored.divisors)
    task.divisors = decltype(task.divisors)(stored.divisors->tensor);
  Temporaries temporaries(context);
  if (const auto& indices = stored.group_indices) {
    task.sources = SortByGroup(
        context,
        {IndexVector(indices->tensor), packed.inputs, Extent(scales, 1)},
        packed, temporaries);
  }
  ForEachItem(context, packed.rows * packed.groups, task,
              4 * packed.padded_group);
}

}  // namespace infini::ops::shared
