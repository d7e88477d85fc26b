#ifndef INFINI_OPS_OPS_ELEMENTWISE_ACTIVATIONS_H_
#define INFINI_OPS_OPS_ELEMENTWISE_ACTIVATIONS_H_

// The activations, element by element, in float or double.

#include <cmath>
#include <initializer_list>

#include "core/element_types.h"

namespace infini::ops {

using ReluTypes = TypeList<Float16, BFloat16, float, double, int8_t, int16_t,
                           int32_t, int64_t, uint8_t>;

namespace activation {

// numerator / (1 + e^-x).
template <typename T>
INFINI_OPS_HOST_DEVICE T Logistic(T numerator, T x) {
#ifdef INFINI_OPS_ON_GPU
  if constexpr (sizeof(T) == sizeof(float))
    return __fdividef(numerator, 1 + __expf(-x));
#endif
  return numerator / (1 + std::exp(-x));
}

struct Sigmoid {
  template <typename T>
  INFINI_OPS_HOST_DEVICE T operator()(T x) const {
    return Logistic(T{1}, x);
  }
};

struct Silu {
  template <typename T>
  INFINI_OPS_HOST_DEVICE T operator()(T x) const {
    return Logistic(x, x);
  }
};

struct Gate {
  template <typename T>
  INFINI_OPS_HOST_DEVICE T operator()(T gate, T up) const {
    return Logistic(gate, gate) * up;
  }
};

// The chance that a standard normal exceeds a >= 0, in a third of erfc's time.
// It is within 3e-7, and within a thousandth of itself.
INFINI_OPS_HOST_DEVICE float NormalTail(float a) {
  float log2 = -9.41068778e-10F;
  for (const float term :
       {5.11566576e-08F, -1.09464702e-06F, 1.07820479e-05F, -2.41122234e-05F,
        -5.85281872e-04F, 7.71383708e-03F, -5.29793836e-02F, -4.59044904e-01F,
        -1.15112317F, -1.0F})
    log2 = log2 * a + term;
  return exp2f(log2);
}

struct Gelu {
  template <typename T>
  INFINI_OPS_HOST_DEVICE T operator()(T x) const {
#ifdef INFINI_OPS_ON_GPU
    if constexpr (sizeof(T) == sizeof(float)) {
      const float tail = NormalTail(fabsf(x));
      return x * (x < 0 ? tail : 1 - tail);
    }
#endif
    return x / 2 * std::erfc(x * static_cast<T>(-M_SQRT1_2));
  }
};

// (1 + tanh(u)) / 2 is the sigmoid of 2u.
struct TanhGelu {
  static constexpr double kLinear = 2 * M_2_SQRTPI * M_SQRT1_2;
  static constexpr double kCubic = 0.044715 * kLinear;

  template <typename T>
  INFINI_OPS_HOST_DEVICE T operator()(T x) const {
    return Logistic(
        x, x * (static_cast<T>(kLinear) + static_cast<T>(kCubic) * x * x));
  }
};

struct QuickGelu {
  static constexpr double kSlope = 1.702;

  template <typename T>
  INFINI_OPS_HOST_DEVICE T operator()(T x) const {
    return Logistic(x, static_cast<T>(kSlope) * x);
  }
};

struct Softcap {
  template <typename T>
  INFINI_OPS_HOST_DEVICE T operator()(T x) const {
#ifdef INFINI_OPS_ON_GPU
    if constexpr (sizeof(T) == sizeof(float)) return cap * tanhf(x * (1 / cap));
#endif
    return cap * std::tanh(x / cap);
  }

  float cap;
};

template <typename Activation>
struct GatedBy {
  template <typename T>
  INFINI_OPS_HOST_DEVICE T operator()(T gate, T up) const {
    return Activation()(gate) * up;
  }
};

// gpt-oss's SwiGLU, which clamps both sides.
struct ClampedGate {
  template <typename T>
  INFINI_OPS_HOST_DEVICE T operator()(T gate, T up) const {
    gate = Min<T>(gate, limit);
    return Logistic(gate, alpha * gate) * (Clamp<T>(up, -limit, limit) + 1);
  }

  float alpha;
  float limit;
};

// A gate that is chosen at run time, where it is a small part of the work.
struct AnyGate {
  enum class Kind : uint8_t { kSilu, kGelu, kTanhGelu, kClamped };

  INFINI_OPS_HOST_DEVICE float operator()(float gate, float up) const {
    if (kind == Kind::kSilu) return Gate()(gate, up);
    if (kind == Kind::kGelu) return Gelu()(gate) * up;
    if (kind == Kind::kTanhGelu) return TanhGelu()(gate) * up;
    return ClampedGate{alpha, limit}(gate, up);
  }

  Kind kind;
  // Of gpt-oss's clamped gate.
  float alpha;
  float limit;
};

}  // namespace activation

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ELEMENTWISE_ACTIVATIONS_H_
