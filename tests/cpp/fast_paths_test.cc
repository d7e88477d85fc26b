// Calls reach the NVIDIA kernels that docs/operators.md promises.

#include <infini/ops.h>

#include <algorithm>
#include <optional>
#include <string_view>

#include "core/views.h"
#include "dry_gpu.h"
#include "expect.h"
#include "native/cuda/last_kernel.h"

namespace {

using infini::ops::DataType;
using infini::ops::Device;
using infini::ops::Narrow;
using infini::ops::Tensor;
using std::nullopt;
using testing::Expect;
using testing::dry::kA100;
using testing::dry::kB200;
using testing::dry::kH100;
using testing::dry::launches;
using testing::dry::NewTensor;

constexpr DataType kHalf = DataType::kBFloat16;
constexpr std::string_view kThin = "thin::Kernel";
constexpr std::string_view kStream = "thin::StreamKernel";
constexpr std::string_view kSplit = "sm90::SplitKernel";
constexpr std::string_view kPersistent = "sm90::PersistentKernel";

// Expects the launches since the last check to be these, by parts of their
// names.
void ExpectKernels(std::initializer_list<std::string_view> names,
                   const char* file = __builtin_FILE(),
                   int line = __builtin_LINE()) {
  const bool fits =
      std::equal(names.begin(), names.end(), launches.begin(), launches.end(),
                 [](std::string_view name, const auto& launch) {
                   return launch.kernel.find(name) != std::string::npos;
                 });
  for (const auto& launch : launches) {
    if (!fits) std::fprintf(stderr, "launched %s\n", launch.kernel.c_str());
  }
  Expect(fits, file, line);
  launches.clear();
}

// The same shape, one element past an aligned address.
Tensor Misaligned(const Tensor& tensor) {
  return {tensor.data<char>() + tensor.element_size(), tensor.shape(),
          tensor.dtype(), tensor.device()};
}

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

// A batch of two over a paged cache.
struct CachedAttention {
  // Expects one kernel, which is `architecture`'s.
  void Reaches(std::string_view architecture, bool is_decode,
               const char* file = __builtin_FILE(),
               int line = __builtin_LINE()) const {
    const Tensor q =
        NewTensor({2, queries, 2 * group, head_size}, kHalf, device);
    const Tensor cache =
        NewTensor({64, page_size, 2, head_size},
                  is_float8 ? DataType::kUInt8 : kHalf, device);
    const Tensor counts = NewTensor({2}, DataType::kInt32, device);
    const std::optional<Tensor> none;
    infini::ops::FlashAttnWithKvcache::Call(
        is_aligned ? q : Misaligned(q), cache, cache, none, none, none, none,
        counts, none, has_left_pads ? counts : none,
        NewTensor({2, 32}, DataType::kInt32, device), none, nullopt, true,
        {-1, -1}, 0, false, 1, false, none, none, is_float8 ? "fp8" : "auto",
        NewTensor(q.shape(), kHalf, device), none);
    // How a prefill kernel's `Shape` ends.
    const bool is_prefill =
        launches.at(0).kernel.find("128, false>") != std::string::npos;
    Expect(is_prefill != is_decode, file, line);
    ExpectKernels({architecture}, file, line);
  }

  template <typename T, typename Value>
  CachedAttention With(T CachedAttention::*field, Value value) const {
    CachedAttention changed = *this;
    changed.*field = value;
    return changed;
  }

  Device device = kH100;
  size_t queries = 1;
  size_t group = 4;
  size_t head_size = 128;
  size_t page_size = 16;
  bool is_float8 = false;
  bool is_aligned = true;
  bool has_left_pads = false;
};

void TestAttention() {
  using Call = CachedAttention;
  constexpr std::string_view kHopper = "sm90::AttentionKernel";
  constexpr std::string_view kGeneral = "sm80::AttentionKernel";
  const Call call;
  for (size_t size = 8; size <= 256; size += 8) {
    call.With(&Call::head_size, size).Reaches(kHopper, true);
    call.With(&Call::page_size, size).Reaches(kHopper, true);
  }
  call.With(&Call::group, 64).Reaches(kHopper, true);
  call.With(&Call::queries, 16).Reaches(kHopper, true);
  call.With(&Call::queries, 17).Reaches(kHopper, false);

  call.With(&Call::head_size, 100).Reaches(kGeneral, true);
  call.With(&Call::page_size, 12).Reaches(kGeneral, true);
  call.With(&Call::group, 65).Reaches(kGeneral, false);
  call.With(&Call::is_aligned, false).Reaches(kGeneral, true);
  call.With(&Call::has_left_pads, true).Reaches(kGeneral, true);
  call.With(&Call::is_float8, true)
      .With(&Call::queries, 17)
      .Reaches(kGeneral, true);
  call.With(&Call::device, kA100).Reaches(kGeneral, true);
  call.With(&Call::device, kB200)
      .With(&Call::queries, 17)
      .Reaches(kGeneral, false);

  // Slices of one projection's output.
  const Tensor packed = NewTensor({4096, 48, 128}, kHalf);
  const Tensor offsets = NewTensor({3}, DataType::kInt32);
  infini::ops::FlashAttnVarlenFunc::Call(
      Narrow(packed, 1, 0, 32), Narrow(packed, 1, 32, 8),
      Narrow(packed, 1, 40, 8), offsets, offsets, 2048, 2048,
      NewTensor({4096, 32, 128}, kHalf));
  const Tensor heads = NewTensor({2, 8, 512, 64}, kHalf);
  infini::ops::ScaledDotProductAttention::Call(heads, heads, heads,
                                               NewTensor(heads.shape(), kHalf));
  ExpectKernels({kHopper, kHopper});
}

// What the tensor cores' kernels lack must not reach them.
void TestPortableAttention() {
  namespace ops = infini::ops;
  const std::optional<Tensor> none;
  const Tensor q = NewTensor({2, 1, 8, 128}, kHalf);
  const Tensor out = NewTensor(q.shape(), kHalf);
  const Tensor cache = NewTensor({64, 16, 2, 128}, kHalf);
  const Tensor table = NewTensor({2, 4}, DataType::kInt32);
  const Tensor counts = NewTensor({2}, DataType::kInt32);
  const Tensor offsets = NewTensor({3}, DataType::kInt32);
  const Tensor sinks = NewTensor({8}, DataType::kFloat32);
  const auto decode = [&](bool is_invariant,
                          const std::optional<Tensor>& given_sinks,
                          const std::optional<Tensor>& mask) {
    ops::FlashAttnWithKvcache::Call(
        q, cache, cache, none, none, none, none, counts, none, none, table,
        none, nullopt, true, {-1, -1}, 0, false, 1, false, none, none, "auto",
        is_invariant, given_sinks, mask, out, none);
  };
  const auto step = [&](const Tensor& keys, const char* dtype,
                        const std::optional<Tensor>& used) {
    ops::FlashAttnVarlenFunc::Call(
        ops::Select(q, 1, 0), keys, keys, offsets, offsets, none, table, 1, 64,
        0, nullopt, true, {-1, -1}, 0, false, false, dtype, none, none, used,
        false, none, none, ops::Select(out, 1, 0), none, none);
  };
  decode(false, none, none);
  step(cache, "auto", none);
  ExpectKernels({"sm90::AttentionKernel", "sm90::AttentionKernel"});

  constexpr std::string_view kPortable = "portable::";
  decode(true, none, none);
  decode(false, sinks, none);
  decode(false, none, NewTensor({2, 1, 4}, DataType::kBool));
  step(cache, "auto", counts);
  step(NewTensor(cache.shape(), DataType::kUInt8), "fp8", none);
  ExpectKernels({kPortable, kPortable, kPortable, kPortable, kPortable});
  for (const size_t size : {128, 576}) {
    ops::FlashMlaWithKvcache::Call(NewTensor({2, 1, 8, size}, kHalf),
                                   NewTensor({64, 16, size}, kHalf), table,
                                   counts, 128, nullopt, true, 0, false, none,
                                   "auto", none, false, out, none);
    ExpectKernels({size == 576 ? "LatentCoverage" : "FullCoverage"});
  }
}

// Which weights a thin product would load before it waits.
void TestEarlyLoads() {
  infini::ops::Handle handle;
  handle.set_stream(&handle);
  const infini::ops::Config config;
  const auto is_settled = [&](const Tensor& tensor) {
    return infini::ops::cuda::IsSettled({kH100, handle.stream()}, tensor);
  };
  const Tensor weight = NewTensor({64, 64}, kHalf);
  const Tensor x = NewTensor({8, 64}, kHalf);
  const Tensor y = NewTensor({8, 64}, kHalf);
  const auto expect_writes = [&](bool writes_x, int line = __builtin_LINE()) {
    Expect(is_settled(weight) && !is_settled(y[7]) && is_settled(x) != writes_x,
           __FILE__, line);
  };

  infini::ops::Silu::Call(handle, config, x, y);
  Expect(!is_settled(weight));
  testing::dry::capture = 1;
  infini::ops::Silu::Call(handle, config, x, y);
  expect_writes(false);
  infini::ops::FusedAddRmsNorm::Call(handle, config, x, y, weight[0], 1e-6F);
  expect_writes(true);
  infini::ops::Linear::Call(handle, config, x, weight, nullopt, y);
  expect_writes(false);
  // Long keys of few heads: the sm_80 kernel splits them, and a second merges.
  for (const Device device : {kH100, kA100}) {
    const Tensor cache = NewTensor({1, 8192, 1, 64}, kHalf, device);
    const auto as_heads = [&](const Tensor& rows) {
      return Tensor(rows.data(), Tensor::Shape{1, 1, 8, 64}, kHalf, device);
    };
    infini::ops::FlashAttnWithKvcache::Call(handle, config, as_heads(x), cache,
                                            cache, as_heads(y));
    expect_writes(false);
  }

  testing::dry::capture = 2;
  Expect(!is_settled(weight));
  testing::dry::capture = 1;
  launches.push_back({"the engine's own kernel"});
  Expect(!is_settled(weight));
}

}  // namespace

int main() {
  TestThinProducts();
  TestHopperProducts();
  TestFusedProducts();
  TestSingleSteps();
  TestSharingOfMultiprocessors();
  TestLeadingDimensions();
  Test8BitProducts();
  TestQuantizing();
  TestTermsThatThe8BitKernelsTake();
  TestPackedProducts();
  TestPackedProductsWithoutAResidual();
  TestPackedTilesFillTheGpu();
  TestAttention();
  TestPortableAttention();
  TestEarlyLoads();
  return testing::failures;
}
