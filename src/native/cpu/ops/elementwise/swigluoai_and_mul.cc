#include "infini/ops/operators/swigluoai_and_mul.h"

#include "native/cpu/ops/elementwise/activate.h"
#include "ops/elementwise/gate_sides.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// Two vectors of a dense run part into one of gates and one of their partners.
template <typename T>
void GateNeighbours(activation::ClampedGate gate, int64_t length, Run<T> out,
                    Run<T> gates, Run<T> ups) {
  const Run<T> both{gates.data, 1};
  const bool dense = AreDense(out) && gates.stride == 2 && ups.stride == 2 &&
                     ups.data == gates.data + 1;
  ForEachChunk(length, dense, [=](auto chunk) {
    if constexpr (std::is_same_v<decltype(chunk), WholeChunk>) {
      const int64_t first = 2 * chunk.first;
      Store(Apply(gate, Load(both, AlternateChunk<0>{{first}}),
                  Load(both, AlternateChunk<1>{{first + kLanes}})),
            out, chunk);
    } else {
      Store(Apply(gate, Load(gates, chunk), Load(ups, chunk)), out, chunk);
    }
  });
}

}  // namespace

void SwigluoaiAndMul(const Context& /*context*/,
                     const SwigluoaiAndMulArgs& args) {
  const activation::ClampedGate gate{args.alpha, args.limit};
  const GateSides sides = GateSides::Of(args.input, args.interleaved);
  if (!args.interleaved) return Activate(gate, args.out, sides.gate, sides.up);
  VisitType(FloatTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    ForEachRunOf<T, T, T>(
        [=](int64_t length, auto... runs) {
          GateNeighbours(gate, length, runs...);
        },
        args.out, sides.gate, sides.up);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
