#ifndef INFINI_OPS_NATIVE_CPU_OPS_ELEMENTWISE_ACTIVATE_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ELEMENTWISE_ACTIVATE_H_

// Threads share the elements. Bound by memory, or on few cores by the
// exponential.

#include "core/context.h"
#include "native/cpu/simd/math.h"
#include "native/cpu/simd/writer.h"
#include "ops/elementwise/activations.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

INFINI_OPS_INLINE Vec Apply(activation::Sigmoid /*kind*/, Vec x) {
  return Logistic(Splat(1), x);
}

INFINI_OPS_INLINE Vec Apply(activation::Silu /*kind*/, Vec x) {
  return Logistic(x, x);
}

INFINI_OPS_INLINE Vec Apply(activation::Gate /*kind*/, Vec gate, Vec up) {
  return Logistic(gate, gate) * up;
}

INFINI_OPS_INLINE Vec Apply(activation::Gelu /*kind*/, Vec x) {
  return x * NormalDistribution(x);
}

INFINI_OPS_INLINE Vec Apply(activation::TanhGelu /*kind*/, Vec x) {
  return Logistic(x, x * MulAdd(x * x, Splat(activation::TanhGelu::kCubic),
                                Splat(activation::TanhGelu::kLinear)));
}

INFINI_OPS_INLINE Vec Apply(activation::QuickGelu /*kind*/, Vec x) {
  return Logistic(x, x * Splat(activation::QuickGelu::kSlope));
}

INFINI_OPS_INLINE Vec Apply(activation::Softcap kind, Vec x) {
  return kind.cap * Tanh(x / kind.cap);
}

template <typename Activation>
INFINI_OPS_INLINE Vec Apply(activation::GatedBy<Activation> /*kind*/, Vec gate,
                            Vec up) {
  return Apply(Activation(), gate) * up;
}

INFINI_OPS_INLINE Vec Apply(activation::ClampedGate kind, Vec gate, Vec up) {
  const Vec limit = Splat(kind.limit);  // First, so that NaN passes.
  gate = Smaller(limit, gate);
  return Logistic(gate, kind.alpha * gate) *
         (Larger(-limit, Smaller(limit, up)) + 1);
}

INFINI_OPS_INLINE Vec Apply(activation::AnyGate any, Vec gate, Vec up) {
  using Kind = activation::AnyGate::Kind;
  if (any.kind == Kind::kSilu) return Apply(activation::Gate(), gate, up);
  if (any.kind == Kind::kGelu) return Apply(activation::Gelu(), gate) * up;
  if (any.kind == Kind::kTanhGelu)
    return Apply(activation::TanhGelu(), gate) * up;
  return Apply(activation::ClampedGate{any.alpha, any.limit}, gate, up);
}

template <typename Kind, typename... Tensors>
void Activate(Kind kind, const Tensor& out, const Tensors&... inputs) {
  VisitType(FloatAndDoubleTypes{}, out.dtype(), [&](auto type) {
    using T = decltype(type);
    if constexpr (kIsOneOf<T, FloatTypes>) {
      MapVectors<T, Repeated<T, Tensors>...>(
          [=](auto... x) { return Apply(kind, x...); }, out, inputs...);
    } else {
      MapElements<T, Repeated<T, Tensors>...>(kind, out, inputs...);
    }
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ELEMENTWISE_ACTIVATE_H_
