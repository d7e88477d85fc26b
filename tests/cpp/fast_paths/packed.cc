// Products with packed weights.

#include "launches.h"

namespace testing::fast_paths {

namespace {

// With 4-bit codes.
struct PackedProduct {
  void Launch() const {
    const auto make = [&](const Tensor::Shape& shape, DataType type) {
      return NewTensor(shape, type, device);
    };
    const std::optional<Tensor> none;
    const Tensor out = make({m, n}, dtype);
    infini::ops::QuantizedLinear::Call(
        make({m, k}, dtype), make({k, is_permuted ? 1U : 0U}, DataType::kInt32),
        make({n, k / 128, 64}, DataType::kUInt8), make({n, k / 128}, dtype),
        make({n, 0}, DataType::kInt8), make({n, 0}, DataType::kFloat32), none,
        norms ? make({k}, dtype) : none, has_residual ? out : none, 1e-6F,
        false, false, out);
  }

  size_t m;
  size_t n = 4096;
  size_t k = 4096;
  bool norms = false;
  Device device = kH100;
  DataType dtype = kHalf;
  bool is_permuted = false;
  bool has_residual = true;
};

void TestPackedProducts() {
  for (size_t m = 1; m <= 4096; m += 1 + m / 64) {
    PackedProduct{m, 28672}.Launch();
    ExpectKernels({m <= 16 ? kStream : kSplit});
    PackedProduct{m, 2048}.Launch();
    ExpectKernels({m <= 8 ? kStream : kSplit});
    for (const Device device : {kA100, kB200}) {
      PackedProduct{m, 1024, 1024, false, device, DataType::kFloat16}.Launch();
      Expect(launches.at(0).shared_bytes <= 99 << 10);
      m <= 240 ? ExpectKernels({kStream})
               : ExpectKernels({"DequantizeTiles", "cuBLASLt", "Map"});
    }
  }
  PackedProduct{1, 4096, 4096, true}.Launch();
  PackedProduct{1, 57344, 8192, true}.Launch();
  PackedProduct{8, 4096, 1024, true}.Launch();
  ExpectKernels({kStream, kStream, kStream});
  PackedProduct{8, 4096, 4096, true}.Launch();
  PackedProduct{17, 4096, 1024, true}.Launch();
  ExpectKernels({"RmsKernel", kStream, "RmsKernel", kSplit});
  PackedProduct{1, 4096, 4096, false, kH100, kHalf, true}.Launch();
  ExpectKernels({"MoveChannel", kStream});
  PackedProduct{64, 4104}.Launch();
  ExpectKernels({kSplit, "Dequantize", kSplit, "Map"});
}

void TestPackedProductsWithoutAResidual() {
  for (const auto& [m, n] :
       {std::pair<size_t, size_t>{250, 16864}, {1020, 8416}, {64, 8416}}) {
    PackedProduct{m, n, 768, false, kH100, kHalf, false, false}.Launch();
  }
  ExpectKernels({kPersistent, kPersistent, kSplit});
}

// No weight is too narrow to fill half of the SMs.
void TestPackedTilesFillTheGpu() {
  for (const size_t m : {17, 64, 100, 256, 1000}) {
    for (const size_t n : {896, 1024, 4096, 5120, 28672}) {
      PackedProduct{m, n}.Launch();
      Expect(launches.back().blocks >= 66);
    }
  }
  launches.clear();
}

}  // namespace

void TestPackedWeights() {
  TestPackedProducts();
  TestPackedProductsWithoutAResidual();
  TestPackedTilesFillTheGpu();
}

}  // namespace testing::fast_paths
