// Plain experts with a few routes each, on the thin skeleton.

#include "native/nvidia/product/thin/plain.cuh"

#include "native/nvidia/ops/moe/thin/tile.cuh"
#include "native/nvidia/product/thin/kernel.cuh"

namespace infini::ops::nvidia::thin {

namespace {

using LightExpertShape = Shape<1, 2, 2, 2>;
using WideExpertShape = Shape<1, 3, 4, 2>;

// One of a stack of weights, whose partners follow its gates, however they lie.
template <typename T>
struct Stacked : Plain<T> {
  Stacked(const Factors& factors, const ExpertProblem& problem)
      : Plain<T>(factors.weight),
        expert_stride(factors.expert_stride),
        pairs(problem.sides == Sides::kInterleaved ? problem.outputs() : 0) {}

  __device__ const T* RowAt(int64_t row) const {
    if (pairs > 0) row = row < pairs ? 2 * row : 2 * (row - pairs) + 1;
    return Plain<T>::RowAt(row);
  }

  int64_t expert_stride;
  int pairs;  // Of interleaved rows.
};

template <typename T>
using PlainTask = ExpertTask<Stacked<T>, TileEpilogue<T, /*kPairsRows=*/false>>;

template <typename T, typename S>
__global__ void __launch_bounds__(kThreads, S::kSteps > 2 ? 2 : 4)
    PlainExpertsKernel(const __grid_constant__ PlainTask<T> experts) {
  using Own = Block<Stacked<T>, TileEpilogue<T, false>, S, /*kNorms=*/false>;
  __shared__ typename Own::Shared shared;
  const GroupedTile tile = experts.FindTile();
  if (tile.routes == 0) return;
  auto task = experts.template DenseFor<0>(tile, Own::OwnRow());
  task.weight.data += tile.expert * task.weight.expert_stride;
  Own(task, {0, tile.first_output}, shared).Run();
}

}  // namespace

void MultiplyPlainExperts(const Context& context, const ExpertCall& call) {
  const FirstExpert first(call.problem);
  VisitType(HalfTypes{}, call.out.dtype(), [&](auto type) {
    using T = decltype(type);
    const auto launch = [&](auto shape) {
      using S = decltype(shape);
      PlainTask<T> task(context, call, first.factors,
                        {first.factors, call.problem}, S::kRows);
      task.dense.outputs = call.problem.outputs();
      cuda::Launch<PlainExpertsKernel<T, S>>(
          context, ConfigFor(task.scheduler.count(), call.out), task);
    };
    // Short rows in one wave of light blocks need no more loads in flight.
    const bool is_light = call.problem.weights.inputs() <= 2 * kStepBytes &&
                          call.SchedulerFor(LightExpertShape::kRows).count() <=
                              4 * cuda::MultiprocessorCount(context);
    is_light ? launch(LightExpertShape()) : launch(WideExpertShape());
  });
}

}  // namespace infini::ops::nvidia::thin
