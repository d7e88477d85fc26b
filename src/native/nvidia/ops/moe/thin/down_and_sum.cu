// A token's second products and their sum are one deep product: its gated rows
// lie end to end, and so, to the thin skeleton, do its experts' rows.

#include "native/nvidia/ops/moe/kernels.h"
#include "native/nvidia/product/thin/kernel.cuh"
#include "native/nvidia/product/thin/plain.cuh"
#include "native/shared/strided.h"

namespace infini::ops::nvidia::thin {

namespace {

// The token's experts, or -1, in shared memory.
using Chosen = int[kMostJoinedChoices];

template <typename T>
struct Joined : Plain<T> {
  explicit Joined(const Factors& factors)
      : Plain<T>(factors.weight),
        expert_stride(factors.expert_stride),
        width(static_cast<int>(factors.weight.size(1))),
        reciprocal(UINT32_MAX / width + 1) {}

  __device__ Chunk Load(const T* row, int depth, uint64_t policy) const {
    const int choice = __umulhi(depth, reciprocal);
    const int expert = experts[choice];
    if (expert < 0) return {};
    return Plain<T>::Load(row + expert * expert_stride, depth - choice * width,
                          policy);
  }

  int64_t expert_stride;
  int width;
  uint32_t reciprocal;
  const int* experts = nullptr;
};

// Adds the experts' biases, and the residual.
template <typename T>
struct SumEpilogue {
  template <int kRun>
  using TokenTerms = float;
  template <int kRun>
  struct OutputTerms {};

  static __device__ bool gated() { return false; }

  template <int kRun>
  __device__ float FetchForToken(int /*token*/, int output) const {
    float sum = residual ? residual(token, output) : 0;
    for (int i = 0; bias && i < choices; ++i) {
      if (experts[i] >= 0)
        sum += bias(experts[i], output) * (weights ? weights(token, i) : 1);
    }
    return sum;
  }

  template <int kRun>
  static __device__ OutputTerms<kRun> FetchForOutputs(int /*output*/) {
    return {};
  }

  template <int kRun>
  __device__ void Store(int /*token*/, int output, const float (&sums)[1],
                        const float (&/*partners*/)[1], float terms,
                        OutputTerms<1> /*none*/) const {
    out.Store(sums[0] + terms, token, output);
  }

  shared::Typed<T, 2> bias;
  shared::Floats<2> weights;
  shared::Typed<T, 2> residual;
  shared::Typed<T, 2> out;
  int choices;
  int token = 0;
  const int* experts = nullptr;
};

template <typename T, typename S>
__global__ void __launch_bounds__(kThreads, Min(S::BlocksAtOnce(false), 3))
    DownAndSumKernel(
        const __grid_constant__ Task<Joined<T>, SumEpilogue<T>> all,
        const __grid_constant__ RouteTable table) {
  using Own = Block<Joined<T>, SumEpilogue<T>, S, /*kNorms=*/false>;
  __shared__ typename Own::Shared shared;
  __shared__ Chosen experts;
  const int token = blockIdx.x % all.tokens;
  // The kernel before writes only the input, so the routes are read early.
  ptx::InvalidateL1();
  if (threadIdx.x < all.epilogue.choices)
    experts[threadIdx.x] = table.ExpertAt(token, threadIdx.x);
  __syncthreads();
  auto task = all;
  task.input += token * task.input_stride;
  task.tokens = 1;
  task.is_weight_settled = true;
  task.epilogue.token = token;
  task.weight.experts = task.epilogue.experts = experts;
  Own(task, {0, static_cast<int>(blockIdx.x / all.tokens * S::kRows)}, shared)
      .Run();
}

}  // namespace

void MultiplyDownAndSum(const Context& context, const ExpertLayer& layer,
                        const Tensor& gated) {
  const ExpertProblem problem{gated, layer.down};
  const FirstExpert first(problem);
  const auto choices = static_cast<int>(layer.routes.choices());
  VisitType(HalfTypes{}, layer.out.dtype(), [&](auto type) {
    using T = decltype(type);
    Task task(context, first.factors, Joined<T>(first.factors),
              SumEpilogue<T>{layer.down.bias, layer.output_weights(),
                             layer.residual, layer.out, choices});
    task.depth *= choices;
    const int64_t blocks =
        int64_t{task.tokens} * CeilDiv(task.outputs, kGroupSize);
    const auto launch = [&](auto shape) {
      using S = decltype(shape);
      cuda::Launch<DownAndSumKernel<T, S>>(context,
                                           ConfigFor(blocks, layer.out), task,
                                           RouteTable(layer.routes));
    };
    // As many loads in flight as leave registers for all the blocks at once.
    const int64_t on_each = CeilDiv(blocks, cuda::MultiprocessorCount(context));
    if (on_each <= 2) return launch(Shape<1, 1, 12, 6>());
    on_each == 3 ? launch(Shape<1, 1, 8, 4>()) : launch(Shape<1, 1, 4, 4>());
  });
}

}  // namespace infini::ops::nvidia::thin
