// A thread for each head of each token. The launch bounds the speed.

#include <cmath>

#include "core/loop_nest.h"
#include "core/views.h"
#include "infini/ops/operators/fused_gated_delta_net_gating.h"
#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "ops/elementwise/activations.h"

namespace infini::ops::shared {

namespace {

struct GateHead {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const {
    const Offsets<4> offsets = elements.At(item);
    const int64_t head = item % heads;
    const float x = a.AtOffset(offsets[0]) + dt_bias(head);
    const float sharp = x * sharpness;
    const float softplus = Max(sharp, 0.0F) + log1pf(expf(-fabsf(sharp)));
    g[offsets[2]] =
        -expf(a_log(head)) * (sharp > threshold ? x : softplus / sharpness);
    beta[offsets[3]] = activation::Sigmoid()(b.AtOffset(offsets[1]));
  }

  LoopNest<4> elements;
  AnyVector<float, FloatTypes> a;
  AnyVector<float, FloatTypes> b;
  Floats<1> a_log;
  Floats<1> dt_bias;
  float* g;
  float* beta;
  int64_t heads;
  float sharpness;
  float threshold;
};

}  // namespace

void FusedGatedDeltaNetGating(const Context& context,
                              const FusedGatedDeltaNetGatingArgs& args) {
  const GateHead task{ElementsOf(args.a, args.b, args.g, args.beta_output),
                      AnyVector<float, FloatTypes>(args.a),
                      AnyVector<float, FloatTypes>(args.b),
                      args.A_log,
                      args.dt_bias,
                      args.g.data<float>(),
                      args.beta_output.data<float>(),
                      Extent(args.a, -1),
                      args.beta,
                      args.threshold};
  ForEachItem(context, task.elements.count, task);
}

}  // namespace infini::ops::shared
