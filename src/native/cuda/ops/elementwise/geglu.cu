#include "infini/ops/operators/geglu.h"
#include "native/cuda/ops/elementwise/activate.cuh"

namespace infini::ops::cuda {

void Geglu(const Context& context, const GegluArgs& args) {
  using activation::GatedBy;
  if (args.approximate == "tanh") {
    return Activate(context, GatedBy<activation::TanhGelu>(), args.out,
                    args.gate, args.input);
  }
  Activate(context, GatedBy<activation::Gelu>(), args.out, args.gate,
           args.input);
}

}  // namespace infini::ops::cuda
