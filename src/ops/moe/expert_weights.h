#ifndef INFINI_OPS_OPS_MOE_EXPERT_WEIGHTS_H_
#define INFINI_OPS_OPS_MOE_EXPERT_WEIGHTS_H_

#include <optional>

#include "core/views.h"
#include "ops/quantization/packed_weight.h"

namespace infini::ops {

// One expert's part of stacked tensors, by the names that `PackedWeight` reads.
struct PackedParts {
  static constexpr size_t kCount = 5;

  PackedParts(Span<Tensor> stacked, int64_t expert)
      : order(Select(stacked[0], 0, expert)),
        codes(Select(stacked[1], 0, expert)),
        group_scales(Select(stacked[2], 0, expert)),
        zero_points(Select(stacked[3], 0, expert)),
        row_scales(Select(stacked[4], 0, expert)) {}

  Tensor order;
  Tensor codes;
  Tensor group_scales;
  Tensor zero_points;
  Tensor row_scales;
};

// The experts' packed weights, which have one format and one shape.
class PackedExperts {
 public:
  explicit PackedExperts(Span<Tensor> stacked)
      : first_(PackedParts(stacked, 0)) {
    for (size_t i = 0; i < PackedParts::kCount; ++i) {
      const Tensor& part = stacked[i];
      const auto size = static_cast<int64_t>(part.element_size());
      const int64_t row =
          Numel(Select(part, 0, 0)) / Max<int64_t>(first_.rows, 1);
      steps_[i] = {part.numel() > 0 ? part.stride(0) * size : 0, row * size};
    }
  }

  // With its rows from `row` on, which starts a tile.
  INFINI_OPS_HOST_DEVICE PackedWeight At(int64_t expert,
                                         int64_t row = 0) const {
    const auto moved = [&](void* data, int part) {
      return static_cast<uint8_t*>(data) + expert * steps_[part].expert +
             row * steps_[part].row;
    };
    PackedWeight weight = first_;
    weight.rows -= row;
    if (weight.order != nullptr)
      weight.order += expert * steps_[0].expert / int64_t{sizeof(int32_t)};
    weight.codes = moved(weight.codes, 1);
    weight.scales.floats.data = moved(weight.scales.floats.data, 2);
    weight.shifts = moved(weight.shifts, 3);
    weight.row_scales = moved(weight.row_scales, 4);
    return weight;
  }

 private:
  struct ByteSteps {
    int64_t expert;
    int64_t row;
  };

  PackedWeight first_;
  ByteSteps steps_[PackedParts::kCount] = {};
};

// A matrix for each expert, plain or packed, and maybe a bias.
struct ExpertWeights {
  ExpertWeights(const Tensor& plain, const std::optional<Tensor>& bias)
      : parts(&plain, 1), bias(bias), is_packed(false) {}

  ExpertWeights(Span<Tensor> packed, const std::optional<Tensor>& bias)
      : parts(packed), bias(bias), is_packed(true) {}

  // Of the weights, or of their codes.
  const Tensor& stack() const { return parts[is_packed ? 1 : 0]; }
  int64_t experts() const { return Extent(parts[0], 0); }
  int64_t outputs() const { return Extent(stack(), 1); }
  int64_t inputs() const { return Extent(parts[0], is_packed ? 1 : 2); }

  Span<Tensor> parts;
  const std::optional<Tensor>& bias;
  bool is_packed;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MOE_EXPERT_WEIGHTS_H_
