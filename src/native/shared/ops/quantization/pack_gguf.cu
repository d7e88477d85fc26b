// Rearranges GGUF's blocks, without changing a code or a scale. A task takes
// one block, and its neighbours take the other rows of a tile.

#include <cmath>

#include "infini/ops/operators/pack_gguf.h"
#include "native/shared/any_item.cuh"
#include "native/shared/strided.h"
#include "ops/quantization/gguf_blocks.h"

namespace infini::ops::shared {

namespace {

struct Blocks {
  INFINI_OPS_HOST_DEVICE int64_t in_row() const {
    return packed.inputs / layout.weights;
  }

  INFINI_OPS_HOST_DEVICE GgufBlock At(int64_t row, int64_t index) const {
    return {data + row * strides[0] + index * layout.bytes * strides[1],
            strides[1], layout, packed.bits()};
  }

  const uint8_t* data;
  int64_t strides[2];
  GgufLayout layout;
  PackedWeight packed;
};

struct HasNonFinite : Blocks {
  INFINI_OPS_HOST_DEVICE bool operator()(int64_t item) const {
    const int64_t index = TakeLast(item, in_row());
    const GgufBlock block = At(item, index);
    const auto is_finite = [&](int field) {
      return field < 0 ||
             fabsf(Convert<float>(block.Read<Float16>(field))) < kInfinity;
    };
    return !is_finite(layout.scale) || !is_finite(layout.minimum);
  }
};

struct PackGgufBlock : Blocks {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t within = TakeLast(item, kTileHeight);
    const int64_t index = TakeLast(item, in_row());
    const int64_t row = item * kTileHeight + within;
    if (row >= packed.rows) return;
    const GgufBlock block = At(row, index);
    if (packed.has_super_blocks()) {
      CopySuperBlockTerms(block, row, index);
    } else {
      CopyTerms(block, packed.GroupIndex(row, index));
    }
    for (int i = 0; i < layout.weights; i += BlockOf(block.bits)) {
      packed.StoreQuads(row, index * layout.weights + i,
                        [&](int quad) { return block.QuadAt(i + 4 * quad); });
    }
  }

  INFINI_OPS_HOST_DEVICE void CopyTerms(const GgufBlock& block,
                                        int64_t to) const {
    static_cast<Float16*>(packed.scales.floats.data)[to] =
        block.Read<Float16>(layout.scale);
    if (layout.minimum < 0) return;
    static_cast<Float16*>(packed.shifts)[to] =
        block.Read<Float16>(layout.minimum);
  }

  INFINI_OPS_HOST_DEVICE void CopySuperBlockTerms(const GgufBlock& block,
                                                  int64_t row,
                                                  int64_t index) const {
    const int groups = kSuperBlock / static_cast<int>(packed.padded_group);
    const int64_t column = SuperColumn(packed.shift, index * kSuperBlock);
    const auto copy = [&](int field, int super_scale, void* to) {
      static_cast<Float16*>(packed.row_scales)[packed.IndexOf(
          row, column + field, packed.scales_in_row)] =
          block.Read<Float16>(super_scale);
      for (int i = 0; i < groups; ++i) {
        static_cast<uint8_t*>(to)[packed.GroupIndex(row, index * groups + i)] =
            block.GroupTerm(i, field);
      }
    };
    copy(0, layout.scale, packed.scales.floats.data);
    if (layout.minimum >= 0) copy(1, layout.minimum, packed.shifts);
  }
};

}  // namespace

void PackGguf(const Context& context, const PackGgufArgs& args) {
  const Blocks blocks{args.weight.data<uint8_t>(),
                      {args.weight.stride(0), args.weight.stride(1)},
                      GgufLayoutOf(args.type),
                      PackedWeight(args)};
  const int64_t rows = blocks.packed.rows;
  Require(!AnyItem(context, rows * blocks.in_row(), HasNonFinite{blocks}),
          "`weight` must have finite scales");
  ForEachItem(context, RoundUp(rows, kTileHeight) * blocks.in_row(),
              PackGgufBlock{blocks}, blocks.layout.weights);
}

}  // namespace infini::ops::shared
