// Packed experts with a few routes each, on the thin skeleton that streams.

#include "native/nvidia/ops/moe/thin/tile.cuh"
#include "native/nvidia/product/thin/stream.cuh"

namespace infini::ops::nvidia::thin {

namespace {

template <typename T>
using Epilogue = TileEpilogue<T, /*kPairsRows=*/true>;

template <typename T>
using PackedTask = ExpertTask<Packed<T>, Epilogue<T>>;

template <typename D>
using Warp = StreamWarp<D, Epilogue<typename D::Input>, 1, /*kNorms=*/false>;

template <typename D>
__global__ void __launch_bounds__(kThreads, 2) PackedExpertsKernel(
    const __grid_constant__ PackedTask<typename D::Input> experts,
    const __grid_constant__ Rings rings) {
  using Tokens = TokenRing<CodeRing<D>, 1>;
  extern __shared__ __align__(128) char memory[];
  const GroupedTile tile = experts.FindTile();
  if (tile.routes == 0) return;
  auto task =
      experts.template DenseFor<Tokens::kCopyRows>(tile, Tokens::OwnRow());
  task.weight = {
      task.weight.From(int64_t{Max(tile.expert, 0)} * experts.terms.rows())};
  const int rows_in_output =
      experts.terms.sides() == Sides::kInterleaved ? 2 : 1;
  Warp<D>(task, rings, {0, tile.first_output * rows_in_output},
          ptx::PinnedShared(memory))
      .Run();
}

}  // namespace

void MultiplyPackedExperts(const Context& context, const ExpertCall& call) {
  const FirstExpert first(call.problem);
  const PackedTiles tiles = TilesOf(call.problem.weights);
  const StreamPlan& plan = call.plan.stream;
  VisitType(HalfTypes{}, call.out.dtype(), [&](auto type) {
    using T = decltype(type);
    PackedTask<T> task(context, call, first.factors, {tiles}, kStreamRows);
    task.dense.tokens = call.tiles.tile_routes;
    VisitStreamDecoder<T>(tiles, [&](auto decoder) {
      using D = decltype(decoder);
      const Rings rings = Warp<D>::RingsFor(task.dense, plan);
      cuda::Launch<PackedExpertsKernel<D>>(
          context,
          {task.scheduler.count(),
           dim3(32, plan.splits),
           static_cast<size_t>(plan.splits * rings.bytes),
           {&call.out},
           {1, /*is_cooperative=*/false, cuda::Carveout::kSharedMemory}},
          task, rings);
    });
  });
}

}  // namespace infini::ops::nvidia::thin
