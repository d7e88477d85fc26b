// The error bounds of the vector maths, on every float16 and bfloat16 value and
// on a sweep of floats. Compiled once for each instruction set.

#include <cfloat>
#include <cmath>

#include "core/element_types.h"
#include "expect.h"
#include "native/cpu/simd/math.h"
#include "native/cpu/simd/pairs.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {
namespace {

using testing::Expect;

template <typename Check>
bool HoldsEverywhere(Check check) {
  for (uint32_t bits = 0; bits < 1U << 16; ++bits) {
    const auto half = static_cast<uint16_t>(bits);
    // Beside each bfloat16 lie a tie, its neighbours, and arbitrary floats.
    for (const uint32_t low : {0U, 1U, 0x7fffU, 0x8000U, 0x8001U, 0xffffU,
                               bits * 40503U & 0xffffU}) {
      if (!check(BitCast<float>(bits << 16 | low))) return false;
    }
    if (!check(Convert<float>(BitCast<Float16>(half)))) return false;
  }
  return true;
}

bool IsWithin(double relative, float actual, double exact) {
  return std::isnan(exact)
             ? std::isnan(actual)
             : std::abs(actual - exact) <= relative * std::abs(exact);
}

template <typename T>
bool WidensLikeScalarCode() {
  for (int bits = 0; bits < 256; ++bits) {
    T lanes[kLanes] = {};
    lanes[bits % kLanes].bits = static_cast<uint8_t>(bits);
    if (const auto exact = Convert<float>(lanes[bits % kLanes]),
        actual = Load(lanes)[bits % kLanes];
        actual != exact && !(std::isnan(actual) && std::isnan(exact)))
      return false;
  }
  return true;
}

bool ExpHolds(float x) {
  const float actual = Exp(Splat(x))[0];
  const double exact = std::exp(double{x});
  if (exact < FLT_MIN) return 0 <= actual && actual <= FLT_MIN;
  if (x > 88.3F && actual == kInfinity) return true;
  return IsWithin(2.5e-7, actual, exact);
}

bool TanhHolds(float x) {
  return IsWithin(6e-7, Tanh(Splat(x))[0], std::tanh(double{x}));
}

bool NormalDistributionHolds(float x) {
  const float actual = NormalDistribution(Splat(x))[0];
  return std::isnan(x)
             ? std::isnan(actual)
             : std::abs(actual - std::erfc(-x * M_SQRT1_2) / 2) <= 3e-7;
}

// The scalar conversions are held to torch's by the operators' tests.
template <typename T>
bool RoundsLikeScalarCode(float x) {
  T elements[3 * kLanes];
  Store(Splat(x), elements);
  StorePair(Splat(x), Splat(x), elements + kLanes);
  const T expected(x);
  for (const T element : elements) {
    const bool agrees = std::isnan(x) ? std::isnan(Convert<float>(element))
                                      : element.bits == expected.bits;
    if (!agrees) return false;
  }
  return std::isnan(x) || BitCast<uint32_t>(Load(elements)[0]) ==
                              BitCast<uint32_t>(Convert<float>(expected));
}

[[gnu::noinline]] void Run() {
  Expect(HoldsEverywhere(ExpHolds));
  Expect(Exp(Splat(-kInfinity))[0] == 0 && Exp(Vec{})[0] == 1);
  Expect(WidensLikeScalarCode<Float8E4M3>() &&
         WidensLikeScalarCode<Float8E5M2>());
  Expect(HoldsEverywhere(TanhHolds));
  Expect(HoldsEverywhere(NormalDistributionHolds));
  Expect(HoldsEverywhere(RoundsLikeScalarCode<Float16>));
  Expect(HoldsEverywhere(RoundsLikeScalarCode<BFloat16>));
}

}  // namespace
}  // namespace infini::ops::cpu::INFINI_OPS_ISA

int main() {
#ifdef __AVX2__
  constexpr int kSkipped = 77;
  constexpr bool kIsWidest = infini::ops::cpu::INFINI_OPS_ISA::kLanes == 16;
  if (kIsWidest ? !__builtin_cpu_supports("avx512bw")
                : !__builtin_cpu_supports("avx2"))
    return kSkipped;
#endif
  infini::ops::cpu::INFINI_OPS_ISA::Run();
  return testing::failures;
}
