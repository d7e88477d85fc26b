// The routes are sorted into tiles of 16, or of 64 if experts have many.
// kernel.cuh says how a tile is divided, and what bounds it.

#include "native/nvidia/ops/moe_tiles/grouped_product.h"

#include "core/trace.h"
#include "native/cuda/ops/experts/grouped_product.h"
#include "native/nvidia/ops/moe_tiles/kernel.cuh"
#include "native/nvidia/ops/moe_tiles/packed_codes.cuh"

namespace infini::ops::nvidia {

namespace moe_tiles {
namespace {

using SmallTile = TileShape<16, 64, 4>;
using LargeTile = TileShape<64, 128, 2>;

template <typename T, typename Shape, typename Format>
void SortAndMultiply(const GroupedProduct& product, const Format& format,
                     int64_t depth, shared::Temporaries& temporaries) {
  const Routes& routes = product.routes;
  const cuda::RouteTiles tiles =
      cuda::SortIntoTiles(product, Shape::kRoutes, temporaries);
  const shared::AlignedBlocks blocks(
      {tiles.sorted, tiles.experts, tiles.length, nullptr, Shape::kRoutes,
       routes.choices()},
      routes.count(), product.weights.experts());
  MultiplyTiles<T, Shape>(
      temporaries.context(),
      Problem<T>(product.input, blocks, product.weights.outputs(), depth),
      format, cuda::GroupedEpilogue(product));
}

template <typename T, typename Shape>
void MultiplyPlain(const Context& context, const GroupedProduct& product) {
  const Tensor& weights = product.weights.parts[0];
  const int64_t depth = product.weights.inputs();
  shared::Temporaries temporaries(context);
  if (weights.stride(1) == 1 && weights.stride(2) != 1) {
    return SortAndMultiply<T, Shape>(
        product, Plain<T, true>(SwapDims(weights, 1, 2)), depth, temporaries);
  }
  SortAndMultiply<T, Shape>(product, Plain<T, false>(weights), depth,
                            temporaries);
}

template <typename T, typename Shape>
void MultiplyPacked(const Context& context, const GroupedProduct& product) {
  const PackedExperts experts(product.weights.parts);
  const int64_t depth = experts.At(0).depth();
  shared::Temporaries temporaries(context);
  Decoded<PackedCodes, 1> format{{experts, nullptr}};
  if (!experts.At(0).is_in_order()) {
    const Tensor channels =
        temporaries.Take({product.weights.experts(), depth}, DataType::kInt32);
    ListChannels(temporaries.context(), experts, channels);
    format.channels = channels.data<int32_t>();
  }
  SortAndMultiply<T, Shape>(product, format, depth, temporaries);
}

template <typename Shape>
void Multiply(const Context& context, const GroupedProduct& product) {
  VisitType(HalfTypes{}, product.input.dtype(), [&](auto type) {
    using T = decltype(type);
    if (product.weights.is_packed)
      return MultiplyPacked<T, Shape>(context, product);
    MultiplyPlain<T, Shape>(context, product);
  });
}

}  // namespace
}  // namespace moe_tiles

void MultiplyGroupsInTiles(const Context& context,
                           const GroupedProduct& product) {
  using moe_tiles::LargeTile;
  using moe_tiles::SmallTile;
  if (product.out.numel() == 0) return;
  const ExpertWeights& weights = product.weights;
  if (!Contains(HalfTypes{}, product.input.dtype()) ||
      (weights.is_packed && !moe_tiles::PackedCodes::AreAligned(weights)))
    return cuda::MultiplyGroups(context, product);
  if (product.routes.count() <= weights.experts() * SmallTile::kRoutes) {
    TraceKernel("experts, small tiles");
    return moe_tiles::Multiply<SmallTile>(context, product);
  }
  TraceKernel("experts, large tiles");
  moe_tiles::Multiply<LargeTile>(context, product);
}

}  // namespace infini::ops::nvidia
