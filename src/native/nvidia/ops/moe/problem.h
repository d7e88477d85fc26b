// One product of a layer of experts, as the skeletons take it.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_PROBLEM_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_PROBLEM_H_

#include "native/nvidia/product/factors.h"
#include "native/nvidia/product/packed/tiles.h"
#include "ops/moe/experts.h"

namespace infini::ops::nvidia {

// Where the rows of a gate and its partner lie in the weight.
enum class Sides : uint8_t { kNone, kHalves, kInterleaved };

struct ExpertProblem {
  int OutputsIn(int64_t rows) const {
    return static_cast<int>(sides == Sides::kNone ? rows : rows / 2);
  }
  int outputs() const { return OutputsIn(weights.outputs()); }

  Tensor input;  // [T, K, C].
  const ExpertWeights& weights;
  std::optional<Tensor> scales = std::nullopt;  // Of the routes.
  Sides sides = Sides::kNone;
  activation::AnyGate gate = {};
  std::optional<Tensor> out_scales =
      std::nullopt;  // The same, after the gate. For thin kernels.
};

// The problem as a dense product, with the first weight of its stack.
struct FirstExpert {
  explicit FirstExpert(const ExpertProblem& problem)
      : input(Select(problem.input, 1, 0)),
        weight(Select(problem.weights.stack(), 0, 0)),
        factors{input, weight, problem.sides == Sides::kHalves} {
    const Tensor& stack = problem.weights.stack();
    factors.experts = static_cast<int>(stack.size(0));
    if (factors.experts > 1) factors.expert_stride = stack.stride(0);
  }

  FirstExpert(const FirstExpert&) = delete;

  Tensor input;
  Tensor weight;
  Factors factors;
};

inline bool IsTransposed(const ExpertWeights& weights) {
  return !weights.is_packed && weights.parts[0].stride(2) != 1;
}

inline PackedTiles TilesOf(const ExpertWeights& packed) {
  return PackedTiles(PackedExperts(packed.parts).At(0));
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_PROBLEM_H_
