// A thread for each head of each token. The launch bounds the speed.

#include <cmath>

#include "core/views.h"
#include "infini/ops/operators/fused_gated_delta_net_gating.h"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/shared/strided.h"
#include "ops/elementwise/activations.h"

namespace infini::ops::cuda {

namespace {

template <typename T>
struct Gating {
  LoopNest<4> elements;
  const T* a;
  const T* b;
  float* g;
  float* beta;
  shared::Floats<1> a_log;
  shared::Floats<1> dt_bias;
  int64_t heads;
  float sharpness;
  float inverse_sharpness;
  float threshold;
  bool has_settled_weights;
};

template <typename T>
__global__ void GatingKernel(const Gating<T> task) {
  const int64_t item = ThreadIndex();
  if (item >= task.elements.count) return;
  const Offsets<4> offsets = task.elements.At(item);
  const int64_t head = item % task.heads;
  float rate = 0;
  float bias = 0;
  ReadAroundAwait(task.has_settled_weights, [&] {
    rate = task.a_log(head);
    bias = task.dt_bias(head);
  });
  const float x = Widen(task.a[offsets[0]]) + bias;
  const float b = Widen(task.b[offsets[1]]);
  const float sharp = x * task.sharpness;
  const float softplus = Max(sharp, 0.0F) + log1pf(expf(-fabsf(sharp)));
  task.g[offsets[2]] =
      -expf(rate) *
      (sharp > task.threshold ? x : softplus * task.inverse_sharpness);
  task.beta[offsets[3]] = activation::Sigmoid()(b);
}

}  // namespace

void FusedGatedDeltaNetGating(const Context& context,
                              const FusedGatedDeltaNetGatingArgs& args) {
  VisitType(FloatTypes{}, args.a.dtype(), [&](auto type) {
    using T = decltype(type);
    const Gating<T> task{ElementsOf(args.a, args.b, args.g, args.beta_output),
                         args.a.data<T>(),
                         args.b.data<T>(),
                         args.g.data<float>(),
                         args.beta_output.data<float>(),
                         args.A_log,
                         args.dt_bias,
                         Extent(args.a, -1),
                         args.beta,
                         1 / args.beta,
                         args.threshold,
                         AreSettled(context, args.A_log, args.dt_bias)};
    Launch<GatingKernel<T>>(
        context,
        ThreadsFor(task.elements.count).Writing({&args.g, &args.beta_output}),
        task);
  });
}

}  // namespace infini::ops::cuda
