#include "infini/ops/operators/swigluoai_and_mul.h"
#include "native/cuda/ops/elementwise/activate.cuh"
#include "ops/elementwise/gate_sides.h"

namespace infini::ops::cuda {

namespace {

// Of two 16-bit neighbours. Apart, neither side would have packs.
template <typename T>
struct GateOfPair {
  __device__ float operator()(uint32_t word) const {
    const auto pair = BitCast<Pack<T, 2>>(word);
    return gate(pair[0], pair[1]);
  }

  activation::ClampedGate gate;
};

Tensor PairsOf(const Tensor& gates) {
  Tensor::Strides strides(gates.strides().begin(), gates.strides().end());
  for (auto& stride : strides) stride /= 2;
  return {gates.data(), gates.shape(), DataType::kUInt32, gates.device(),
          strides};
}

}  // namespace

void SwigluoaiAndMul(const Context& context, const SwigluoaiAndMulArgs& args) {
  const GateSides sides = GateSides::Of(args.input, args.interleaved);
  const activation::ClampedGate gate{args.alpha, args.limit};
  if (!args.interleaved || !Contains(HalfTypes{}, args.out.dtype()) ||
      !HasPackedRows(args.input, 2, sizeof(uint32_t)))
    return Activate(context, gate, args.out, sides.gate, sides.up);
  VisitType(HalfTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    Map<T, uint32_t>(context, GateOfPair<T>{gate}, args.out,
                     PairsOf(sides.gate));
  });
}

}  // namespace infini::ops::cuda
