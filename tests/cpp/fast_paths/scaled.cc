// 8-bit products, and quantizing their inputs.

#include "launches.h"

namespace testing::fast_paths {

namespace {

struct Bytes {
  DataType dtype;
  size_t columns_per_scale = 0;  // If the scales go by block.
};

constexpr Bytes kInt8{DataType::kInt8};
constexpr Bytes kFloat8{DataType::kFloat8E4M3};
constexpr Bytes kByBlock{DataType::kFloat8E4M3, 128};

void MultiplyBytes(Bytes bytes, size_t m, size_t n, size_t k,
                   Device device = kH100) {
  const size_t width = bytes.columns_per_scale;
  const auto scales = [&](size_t lines) {
    return NewTensor({width > 0 ? lines : 1, width > 0 ? k / 128 : 1},
                     DataType::kFloat32, device);
  };
  infini::ops::CutlassScaledMm::Call(
      NewTensor({m, k}, bytes.dtype, device),
      NewTensor({n, k}, bytes.dtype, device).T(), scales(m),
      scales(n / std::max<size_t>(width, 1)).T(), nullopt, kHalf,
      NewTensor({m, n}, kHalf, device));
}

void Test8BitProducts() {
  constexpr std::string_view kTiles = "tiles::TilesKernel";
  constexpr std::string_view kSquares = "namespace)::ScaledProductKernel";
  for (const Bytes bytes : {kInt8, kFloat8, kByBlock}) {
    for (const size_t m : {9, 17, 64, 129, 4096}) {
      MultiplyBytes(bytes, m, 4096, 4096);
      ExpectKernels({m <= 64 ? kSplit : kTiles});
    }
    MultiplyBytes(bytes, 96, 4096, 14336);
    MultiplyBytes(bytes, 256, 512, 14336);
    ExpectKernels({kSplit, kSplit});
    MultiplyBytes(bytes, 16, 1024, 1024);
    MultiplyBytes(bytes, 32, 28672, 4096, kA100);
    ExpectKernels({kThin, kThin});
  }
  for (const Bytes bytes : {kInt8, kFloat8}) {
    MultiplyBytes(bytes, 1, 4096, 4096);
    MultiplyBytes(bytes, 512, 4100, 4096);
    MultiplyBytes(bytes, 512, 4096, 4096, kA100);
    MultiplyBytes(bytes, 512, 4096, 4096, kB200);
    ExpectKernels({kThin, kSquares, kSquares, kSquares});
    MultiplyBytes(bytes, 512, 512, 520);
    ExpectKernels({"Convert", "Convert", "cuBLASLt", "FinishRow"});
  }
  MultiplyBytes(kByBlock, 512, 4096, 4096, kA100);
  MultiplyBytes({DataType::kFloat8E4M3, 1}, 2048, 4096, 4096);
  ExpectKernels({kThin, kSplit});
}

void TestQuantizing() {
  namespace ops = infini::ops;
  constexpr std::string_view kQuantize = "quantization::QuantizeKernel";
  const std::optional<Tensor> none;
  const Tensor x = NewTensor({64, 4096}, kHalf);
  const Tensor codes = NewTensor(x.shape(), DataType::kFloat8E4M3);
  for (const int64_t group : {0, 128}) {
    const Tensor scales =
        NewTensor({64, group > 0 ? 32U : 1U}, DataType::kFloat32);
    ops::Quantize::Call(x, none, nullopt, group, false, false, codes, scales);
    ops::RmsNormQuantize::Call(x, NewTensor({4096}, kHalf),
                               NewTensor(x.shape(), kHalf), 1e-6F, none,
                               nullopt, group, false, false, codes, scales);
    ops::SiluAndMulQuantize::Call(NewTensor({64, 8192}, kHalf), none, nullopt,
                                  group, false, false, codes, scales);
    ExpectKernels({kQuantize, kQuantize, kQuantize});
  }
  const Tensor one = NewTensor({1}, DataType::kFloat32);
  ops::Quantize::Call(x, one, nullopt, 0, true, false, codes, one);
  ExpectKernels({kQuantize});
  ops::Quantize::Call(x, none, nullopt, 0, true, false, codes, one);
  ExpectKernels({kQuantize, "TensorScaleKernel", kQuantize});
  ops::Quantize::Call(Misaligned(x), none, nullopt, 0, false, false, codes,
                      NewTensor({64, 1}, DataType::kFloat32));
  ExpectKernels({"QuantizeGroup"});
}

void TestTermsThatThe8BitKernelsTake() {
  const auto multiply = [](DataType dtype, size_t groups, const Tensor& bias) {
    infini::ops::I8Gemm::Call(
        NewTensor({16, 512}, kHalf), NewTensor({16, 256}, dtype),
        NewTensor({16, groups}, DataType::kFloat32),
        NewTensor({512, 256}, dtype).T(),
        NewTensor({512, groups}, DataType::kFloat32).T(), bias);
  };
  const Tensor whole = NewTensor({16, 512}, kHalf);
  const Tensor repeated(whole.data(), whole.shape(), kHalf, kH100, {0, 1});
  multiply(DataType::kInt8, 1, repeated);
  multiply(DataType::kInt8, 1, whole);
  multiply(DataType::kFloat8E4M3, 2, whole);
  ExpectKernels({kThin, kThin, kThin});
  multiply(DataType::kInt8, 2, repeated);
  ExpectKernels({"Convert", "ScaleBlocks", "Convert", "ScaleBlocks", "cuBLASLt",
                 "FinishRow"});
}

}  // namespace

void TestScaledProducts() {
  Test8BitProducts();
  TestQuantizing();
  TestTermsThatThe8BitKernelsTake();
}

}  // namespace testing::fast_paths
