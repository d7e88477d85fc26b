// Adds up each token's results in float32, in the order of its choices. A warp
// takes 256 channels of a token, and its lanes look up a route each. Bound by
// memory.

#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/moe/kernels.h"
#include "native/nvidia/product/runs.cuh"
#include "native/nvidia/ptx/cache.cuh"
#include "native/shared/strided.h"

namespace infini::ops::nvidia {

namespace {

constexpr int kRun = 8;
constexpr int kWarpWidth = 32 * kRun;
constexpr int kBatch = 8;  // Of loads in flight.

template <typename T>
struct SumTask {
  RouteTable table;
  shared::Floats<2> weights;
  const T* results;
  const T* residual;
  T* out;
  int64_t residual_stride;
  int64_t out_stride;
  int tokens;
  int terms;  // Of a token.
  int splits;
  int width;
};

template <typename T>
__global__ void SumKernel(const __grid_constant__ SumTask<T> task) {
  const unsigned across = CeilDiv(task.width, kWarpWidth);
  const unsigned warp = cuda::RowIndex();
  const int64_t token = warp / across;
  const int channel = warp % across * kWarpWidth + threadIdx.x * kRun;
  if (token >= task.tokens) return;
  const bool has_channels = channel < task.width;
  const T* const results =
      task.results + token * task.terms * task.width + channel;
  // The kernel before writes only the results, so the routes are read early.
  ptx::InvalidateL1();
  float sums[kRun] = {};
  for (int first = 0; first < task.terms; first += kBatch) {
    const int own = first + threadIdx.x % kBatch;
    const bool is_routed =
        own < task.terms && task.table.ExpertAt(token, own / task.splits) >= 0;
    const float weight = !is_routed     ? 0
                         : task.weights ? task.weights(token, own / task.splits)
                                        : 1;
    const unsigned routed = __ballot_sync(~0U, is_routed);
    if (first == 0) cuda::AwaitEarlierKernels();
    uint4 runs[kBatch] = {};
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (has_channels && (routed >> i & 1) != 0)
        runs[i] = __ldcs(reinterpret_cast<const uint4*>(
            results + int64_t{first + i} * task.width));
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const float factor = __shfl_sync(~0U, weight, i);
      const auto run = BitCast<cuda::Pack<T, kRun>>(runs[i]);
#pragma unroll
      for (int j = 0; j < kRun; ++j) sums[j] += run[j] * factor;
    }
  }
  if (!has_channels) return;
  if (task.residual != nullptr) {
    const auto residual = cuda::LoadPack<kRun>(
        task.residual + token * task.residual_stride + channel);
#pragma unroll
    for (int j = 0; j < kRun; ++j) sums[j] += residual[j];
  }
  StoreRun(sums, task.out + token * task.out_stride + channel);
}

}  // namespace

void AddUpRoutes(const Context& context, const ExpertLayer& layer,
                 const Tensor& results, int splits) {
  const Routes& routes = layer.routes;
  const int64_t width = Extent(layer.out, 1);
  VisitType(HalfTypes{}, layer.out.dtype(), [&](auto type) {
    using T = decltype(type);
    const SumTask<T> task{RouteTable(routes),
                          layer.output_weights(),
                          results.data<T>(),
                          layer.residual ? layer.residual->data<T>() : nullptr,
                          layer.out.data<T>(),
                          layer.residual ? layer.residual->stride(0) : 0,
                          layer.out.stride(0),
                          static_cast<int>(routes.tokens()),
                          static_cast<int>(routes.choices() * splits),
                          splits,
                          static_cast<int>(width)};
    cuda::Launch<SumKernel<T>>(
        context,
        cuda::TeamsFor(routes.tokens() * CeilDiv(width, kWarpWidth), 32)
            .Writing({&layer.out}),
        task);
  });
}

}  // namespace infini::ops::nvidia
