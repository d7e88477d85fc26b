// 16-bit products, and the steps that they fuse.

#include "launches.h"

namespace testing::fast_paths {

namespace {

void Project(size_t m, size_t n, size_t k, DataType dtype = kHalf,
             Device device = kH100) {
  infini::ops::Linear::Call(
      NewTensor({m, k}, dtype, device), NewTensor({n, k}, dtype, device),
      NewTensor({n}, dtype, device), NewTensor({m, n}, dtype, device));
}

void TestThinProducts() {
  for (const Device device : {kH100, kA100, kB200}) {
    for (size_t m = 1; m <= 16; ++m) {
      for (const size_t n : {1, 896, 4096, 151936}) {
        Project(m, n, 1032, m % 2 == 0 ? kHalf : DataType::kFloat16, device);
        ExpectKernels({kThin});
      }
    }
  }
  Project(1, 4096, 4096, DataType::kFloat32);
  ExpectKernels({"cuBLASLt"});
  Project(1, 4096, 4092);
  ExpectKernels({"Map", "cuBLASLt"});  // The bias goes first.

  const Tensor input = NewTensor({4, 64}, kHalf);
  const Tensor weight = NewTensor({64, 64}, kHalf);
  const Tensor out = NewTensor({4, 64}, kHalf);
  infini::ops::Linear::Call(NewTensor({2, 2, 64}, kHalf), weight, nullopt,
                            NewTensor({2, 2, 64}, kHalf));
  infini::ops::Matmul::Call(input, weight.T(), out);
  ExpectKernels({kThin, kThin});
  infini::ops::Matmul::Call(input, weight, out);
  infini::ops::Linear::Call(Misaligned(input), weight, nullopt, out);
  infini::ops::Matmul::Call(NewTensor({3, 4, 64}, kHalf),
                            NewTensor({3, 64, 64}, kHalf),
                            NewTensor({3, 4, 64}, kHalf));
  ExpectKernels({"cuBLASLt", "cuBLASLt", "cuBLASLt"});
}

void TestShapesForFewTokens() {
  Project(1, 2047, 2040);
  Project(1, 1000, 2312);
  Project(1, 999, 4000);
  Project(1, 3001, 4104);
  Project(1, 4096, 4096);
  ExpectKernels({"Shape<1, 1, 8, 8>", "Shape<1, 1, 12, 12>",
                 "Shape<1, 1, 16, 8>", "Shape<1, 1, 8, 4>",
                 "Shape<1, 1, 4, 4>"});
  const auto project_normed = [](size_t n, size_t k) {
    infini::ops::FusedLinear::Call(
        NewTensor({1, k}, kHalf), NewTensor({n, k}, kHalf), nullopt,
        NewTensor({k}, kHalf), nullopt, 0.0F, false, NewTensor({1, n}, kHalf));
  };
  project_normed(6001, 1000);
  project_normed(9001, 2568);
  ExpectKernels({"Shape<1, 4, 4, 4>", "Shape<1, 3, 4, 2>"});
}

void TestHopperProducts() {
  for (size_t m = 17; m <= 128; ++m) {
    const auto expect_up_to = [&](size_t most_rows, size_t n, size_t k) {
      Project(m, n, k, m % 2 == 0 ? kHalf : DataType::kFloat16);
      ExpectKernels({m <= most_rows ? kSplit : "cuBLASLt"});
    };
    expect_up_to(96, 8, 8960);
    expect_up_to(96, 1536, 1536);
    expect_up_to(96, 4096, 8192);
    expect_up_to(64, 4096, 4096);
    expect_up_to(64, 128256, 4096);
  }
  Project(129, 896, 4096);
  Project(17, 896, 4096, kHalf, kA100);
  Project(17, 896, 4096, kHalf, kB200);
  ExpectKernels({"cuBLASLt", "cuBLASLt", "cuBLASLt"});
  Project(17, 898, 4096);
  ExpectKernels({"Map", "cuBLASLt"});
}

void ProjectWithAllSteps(size_t m, DataType dtype, size_t k = 1024) {
  infini::ops::FusedLinear::Call(
      NewTensor({m, 1, k}, dtype), NewTensor({6144, k}, dtype),
      NewTensor({6144}, dtype), NewTensor({k}, dtype),
      NewTensor({m, 1, 3072}, dtype), 1e-6F, true,
      NewTensor({m, 1, 3072}, dtype));
}

void TestFusedProducts() {
  for (size_t m = 1; m <= 16; ++m) {
    ProjectWithAllSteps(m, kHalf);
    ExpectKernels({kThin});
  }
  for (size_t m = 17; m <= 128; ++m) {
    ProjectWithAllSteps(m, kHalf);
    m <= 64 ? ExpectKernels({kSplit}) : ExpectKernels({"RmsKernel", kSplit});
  }
  ProjectWithAllSteps(1, DataType::kFloat16);
  ProjectWithAllSteps(17, DataType::kFloat16);
  ProjectWithAllSteps(64, kHalf, 16384);
  ExpectKernels({"RmsKernel", kThin, "RmsKernel", kSplit, "RmsKernel", kSplit});
  ProjectWithAllSteps(129, kHalf);
  ExpectKernels({"RmsKernel", "cuBLASLt", "Map", "Map"});
}

void TestSingleSteps() {
  const Tensor weight = NewTensor({4096, 4096}, kHalf);
  for (const size_t m : {64, 128, 129}) {
    const Tensor input = NewTensor({m, 4096}, kHalf);
    const Tensor out = NewTensor({m, 4096}, kHalf);
    infini::ops::FusedLinear::Call(input, weight, nullopt, nullopt, out, 0.0F,
                                   false, out);
    ExpectKernels({m <= 128 ? kSplit : "cuBLASLt"});
    infini::ops::FusedLinear::Call(input, weight, nullopt, weight[0], nullopt,
                                   0.0F, false, out);
    m <= 64 ? ExpectKernels({kSplit})
            : ExpectKernels({"RmsKernel", "cuBLASLt"});
  }
}

// Two blocks of one wave must not land on one SM.
void TestSharingOfMultiprocessors() {
  infini::ops::Handle handle;
  handle.set_stream(&handle);
  const auto fits_twice = [&](size_t n, size_t k) {
    infini::ops::Linear::Call(handle, {}, NewTensor({64, k}, kHalf),
                              NewTensor({n, k}, kHalf), nullopt,
                              NewTensor({64, n}, kHalf));
    return launches.back().shared_bytes <= 113 << 10;
  };
  Expect(!fits_twice(1024, 1024) && !fits_twice(1024, 1024));
  testing::dry::capture = 3;
  Expect(!fits_twice(1024, 1024) && fits_twice(1024, 1024));
  Expect(!fits_twice(8192, 8192));
  Expect(fits_twice(28672, 4096) && !fits_twice(1024, 1024));
  testing::dry::capture = 0;
  launches.clear();
}

void TestLeadingDimensions() {
  const auto project = [](const Tensor& input) {
    infini::ops::FusedLinear::Call(input, NewTensor({64, 64}, kHalf), nullopt,
                                   nullopt, input, 0.0F, false,
                                   NewTensor(input.shape(), kHalf));
  };
  project(NewTensor({64}, kHalf));
  project(Narrow(NewTensor({4, 25, 64}, kHalf), 1, 0, 1));
  project(NewTensor({4, 25, 64}, kHalf));
  ExpectKernels({kThin, kThin, kSplit});
  project(Narrow(NewTensor({4, 25, 64}, kHalf), 1, 0, 20));
  ExpectKernels({"Map", "cuBLASLt"});
}

}  // namespace

void TestDenseProducts() {
  TestThinProducts();
  TestShapesForFewTokens();
  TestHopperProducts();
  TestFusedProducts();
  TestSingleSteps();
  TestSharingOfMultiprocessors();
  TestLeadingDimensions();
}

}  // namespace testing::fast_paths
