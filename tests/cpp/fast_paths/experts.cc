// Layers of experts.

#include <vector>

#include "launches.h"

namespace testing::fast_paths {

namespace {

constexpr std::string_view kSort = "SortKernel";
constexpr std::string_view kSum = "SumKernel";
constexpr std::string_view kGrouped = "sm90::GroupedKernel";
constexpr std::string_view kPlain = "thin::(anonymous namespace)::PlainExperts";
constexpr std::string_view kPacked =
    "thin::(anonymous namespace)::PackedExperts";

struct Layer {
  Tensor Make(const Tensor::Shape& shape, DataType type = kHalf) const {
    return NewTensor(shape, type, device);
  }

  template <typename Weight>
  void LaunchWith(const Weight& gate_up, const Weight& down) const {
    const std::optional<Tensor> none;
    infini::ops::FusedMoe::Call(Make({tokens, hidden}), gate_up, down,
                                Make({tokens, choices}, DataType::kFloat32),
                                Make({tokens, choices}, DataType::kInt32), none,
                                none, none, none, std::string("silu"), false,
                                false, 1.0F, 1.0F, false,
                                Make({tokens, hidden}));
  }

  void Launch() const {
    LaunchWith(Make({experts, 2 * width, hidden}),
               Make({experts, hidden, width}));
  }

  // With 4-bit codes.
  void LaunchPacked() const {
    const auto pack = [&](size_t n, size_t k) {
      return std::vector<Tensor>{
          Make({experts, k, 0}, DataType::kInt32),
          Make({experts, n, k / 64, 32}, DataType::kUInt8),
          Make({experts, n, k / 64}), Make({experts, n, 0}, DataType::kInt8),
          Make({experts, n, 0}, DataType::kFloat32)};
    };
    LaunchWith(pack(2 * width, hidden), pack(hidden, width));
  }

  size_t tokens;
  Device device = kH100;
  size_t experts = 128;
  size_t choices = 8;
  size_t hidden = 2048;
  size_t width = 768;
};

void TestOneTokenNeedsNoSort() {
  for (const Device device : {kH100, kA100, kB200}) {
    for (const Layer& layer :
         {Layer{1, device}, Layer{1, device, 32, 4, 2880, 2880}}) {
      layer.Launch();
      ExpectKernels({kPlain, "DownAndSum"});
      layer.LaunchPacked();
      ExpectKernels({kPacked, kPacked, kSum});
    }
  }
}

void TestBatchesOnHopper() {
  for (size_t tokens = 8; tokens <= 16384; tokens += 1 + tokens / 16) {
    Layer{tokens}.Launch();
    Expect(launches.at(1).blocks >= 132);
    ExpectKernels({kSort, kGrouped, kGrouped, kSum});
    Layer{tokens}.LaunchPacked();
    const std::string_view product = tokens <= 80 ? kPacked : kGrouped;
    ExpectKernels({kSort, product, product, kSum});
  }
}

void TestTransposedWeights() {
  const Layer layer{1};
  const auto transposed = [&](size_t n, size_t k) {
    return infini::ops::SwapDims(layer.Make({layer.experts, k, n}), 1, 2);
  };
  layer.LaunchWith(transposed(2 * layer.width, layer.hidden),
                   transposed(layer.hidden, layer.width));
  ExpectKernels({kSort, "sm90::Transposed", "sm90::Transposed", kSum});
}

void TestBatchesElsewhere() {
  Layer{64, kA100}.Launch();
  ExpectKernels({kSort, kPlain, kPlain, kSum});
  Layer{64, kB200}.LaunchPacked();
  Expect(launches.at(1).shared_bytes <= 99 << 10);
  ExpectKernels({kSort, kPacked, kPacked, kSum});
  Layer{1024, kA100}.Launch();
  Expect(
      std::count_if(launches.begin(), launches.end(), [](const auto& launch) {
        return launch.kernel.find("moe_tiles") != std::string::npos;
      }) == 2);
  launches.clear();
}

// These routes' results take 1.4 GiB.
void TestScratchIsBounded() {
  Layer{32768}.Launch();
  ExpectKernels(
      {kSort, kGrouped, kGrouped, kSum, kSort, kGrouped, kGrouped, kSum});
}

}  // namespace

void TestExperts() {
  TestOneTokenNeedsNoSort();
  TestBatchesOnHopper();
  TestTransposedWeights();
  TestBatchesElsewhere();
  TestScratchIsBounded();
}

}  // namespace testing::fast_paths
