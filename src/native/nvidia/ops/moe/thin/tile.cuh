// One tile of an expert's product, as a dense task for a thin skeleton.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_THIN_TILE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_THIN_TILE_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/moe/terms.cuh"
#include "native/nvidia/product/route_rows.h"
#include "native/nvidia/product/thin/task.h"
#include "native/nvidia/ptx/cache.cuh"

namespace infini::ops::nvidia::thin {

// With `kPairsRows`, interleaved sides count as outputs, and meet in a run.
template <typename T, bool kPairsRows>
class TileEpilogue {
 public:
  template <int kRun>
  struct TokenTerms {
    int route;
    float scale;
    float out_scale;
  };

  template <int kRun>
  struct OutputTerms {
    float biases[kRun];
    float partner_biases[kRun];
  };

  TileEpilogue() = default;

  __device__ TileEpilogue(const ExpertTerms<T>& terms, const RouteTiles& routes,
                          const GroupedTile& tile)
      : terms_(&terms),
        routes_(&routes),
        first_(tile.first),
        expert_(tile.expert) {}

  __device__ bool gated() const {
    return terms_->sides() != Sides::kNone && !PairsRows();
  }

  template <int kRun>
  __device__ TokenTerms<kRun> FetchForToken(int token, int /*output*/) const {
    const int route = routes_->RouteAt(first_ + token);
    return {route, terms_->ScaleOf(route), terms_->OutScaleOf(route)};
  }

  template <int kRun>
  __device__ OutputTerms<kRun> FetchForOutputs(int output) const {
    OutputTerms<kRun> terms{};
    const bool alternates = gated() && terms_->sides() == Sides::kInterleaved;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      const int row = alternates ? 2 * (output + i) : output + i;
      if (expert_ >= 0) terms.biases[i] = terms_->BiasOf(expert_, row);
      if (expert_ >= 0 && gated())
        terms.partner_biases[i] =
            terms_->BiasOf(expert_, row + (alternates ? 1 : terms_->outputs()));
    }
    return terms;
  }

  template <int kRun>
  __device__ void Store(int /*token*/, int output, const float (&sums)[kRun],
                        const float (&partners)[kRun],
                        const TokenTerms<kRun>& token,
                        const OutputTerms<kRun>& terms) const {
    const auto row = [&](int i) {
      return sums[i] * token.scale + terms.biases[i];
    };
    const auto finish = [&](float result) {
      return expert_ < 0 ? 0 : result * token.out_scale;
    };
    const activation::AnyGate& gate = terms_->gate();
    T* const out = terms_->OutOf(token.route);
    if constexpr (kPairsRows) {
      if (PairsRows())
        return StoreRun<2>(
            {finish(gate(row(0), row(1))), finish(gate(row(2), row(3)))},
            out + output / 2);
    }
    float results[kRun];
#pragma unroll
    for (int i = 0; i < kRun; ++i)
      results[i] = finish(gated() ? gate(row(i), partners[i] * token.scale +
                                                     terms.partner_biases[i])
                                  : row(i));
    StoreRun(results, out + output);
  }

 private:
  __device__ bool PairsRows() const {
    return kPairsRows && terms_->sides() == Sides::kInterleaved;
  }

  const ExpertTerms<T>* terms_ = nullptr;
  const RouteTiles* routes_ = nullptr;
  int first_ = 0;
  int expert_ = 0;
};

template <typename Format, typename Epilogue>
struct ExpertTask {
  using Input = typename Format::Input;
  using Dense = Task<Format, Epilogue>;

  ExpertTask(const Context& context, const ExpertCall& call,
             const Factors& factors, const Format& weight, int tile_rows)
      : dense(context, factors, weight, {}),
        input(call.problem.input),
        scheduler(call.SchedulerFor(tile_rows)),
        terms(call),
        follows_product(call.follows_product) {}

  // The block's, which has no routes past the last.
  __device__ GroupedTile FindTile() const {
    const int row = scheduler.RowOf(blockIdx.x);
    // An earlier call's routes may have had the same addresses.
    follows_product ? ptx::InvalidateL1() : cuda::AwaitEarlierGrids();
    const GroupedTile tile =
        scheduler.At(blockIdx.x, scheduler.routes.BandOf(row));
    if (tile.routes == 0) cuda::AwaitEarlierGrids();
    return tile;
  }

  // Its weight is still the first expert's. A lane reads only the token `own`,
  // and the one `kStep` later, so to it the tokens may as well lie evenly.
  template <int kStep>
  __device__ Dense DenseFor(const GroupedTile& tile, int own) const {
    const auto row_of = [&](int token) {
      const int route =
          scheduler.routes.RouteAt(tile.first + Min(token, tile.routes - 1));
      return reinterpret_cast<const Input*>(input.data + input.OffsetOf(route));
    };
    Dense task = dense;
    task.input_stride = 0;
    if constexpr (kStep > 0)
      task.input_stride = (row_of(own + kStep) - row_of(own)) / kStep;
    task.input = row_of(own) - own * task.input_stride;
    task.tokens = tile.routes;
    task.depth = tile.expert < 0 ? 0 : dense.depth;
    task.is_weight_settled = true;
    task.epilogue = {terms, scheduler.routes, tile};
    return task;
  }

  Dense dense;
  RouteRows input;
  GroupedScheduler scheduler;
  ExpertTerms<Input> terms;
  bool follows_product;
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_THIN_TILE_CUH_
