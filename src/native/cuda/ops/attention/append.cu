// A warp for each new key or turning query. Few bytes move, so the launch
// bounds the speed.

#include "core/element_types.h"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/attention/append.h"

namespace infini::ops::cuda {

namespace {

template <typename T, typename Cache>
__global__ void AppendKernel(const Attention attention,
                             const CacheAppend append) {
  AwaitEarlierKernels();
  const int64_t vectors = append.VectorCount(attention);
  const int64_t batch = RowIndex() / vectors;
  if (batch >= attention.batches) return;
  append.Move<T, Cache>(attention, static_cast<int>(batch),
                        RowIndex() - batch * vectors, threadIdx.x, blockDim.x);
}

}  // namespace

void RunAppend(const Context& context, const Attention& attention,
               const CacheAppend& append) {
  const int64_t vectors = attention.batches * append.VectorCount(attention);
  VisitTypes(HalfTypes{}, attention, [&](auto type, auto cache) {
    Launch<AppendKernel<decltype(type), decltype(cache)>>(
        context, TeamsFor(vectors, kWarpSize), attention, append);
  });
}

}  // namespace infini::ops::cuda
