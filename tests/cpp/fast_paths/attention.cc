// Attention, on the tensor cores and off them.

#include "launches.h"

namespace testing::fast_paths {

namespace {

namespace ops = infini::ops;

constexpr std::string_view kDecode = "decode::GqaKernel";
constexpr std::string_view kCluster = "ClusterKernel";
// How the plain and the general kernel's `Shape` end.
constexpr std::string_view kHopper = "2, false>";
constexpr std::string_view kTallHopper = "3, false>";
constexpr std::string_view kGeneral = "2, true>";
constexpr std::string_view kSm80 = "sm80::AttentionKernel";
constexpr std::string_view kLatent = "LatentKernel";
constexpr std::string_view kMerge = "MergePartsKernel";
constexpr std::string_view kPortable = "portable::";

// A batch over a paged cache of two KV heads.
struct Call {
  template <typename T, typename Value>
  Call With(T Call::*field, Value value) const {
    Call changed = *this;
    changed.*field = value;
    return changed;
  }

  Tensor Indices(size_t count) const {
    return NewTensor({count}, DataType::kInt32, device);
  }

  Tensor Table() const {
    return NewTensor({batch, (keys + page_size - 1) / page_size},
                     DataType::kInt32, device);
  }

  Tensor Cache() const {
    return NewTensor({64, page_size, 2, head_size},
                     is_float8 ? DataType::kUInt8 : kHalf, device);
  }

  std::optional<Tensor> Sinks() const {
    if (!has_sinks) return nullopt;
    return NewTensor({2 * group}, DataType::kFloat32, device);
  }

  void Reaches(std::initializer_list<std::string_view> kernels,
               const char* file = __builtin_FILE(),
               int line = __builtin_LINE()) const {
    const Tensor q =
        NewTensor({batch, queries, 2 * group, head_size}, kHalf, device);
    const std::optional<Tensor> none;
    ops::FlashAttnWithKvcache::Call(
        is_aligned ? q : Misaligned(q), Cache(), Cache(), none, none, none,
        none, Indices(batch), none, has_left_pads ? Indices(batch) : none,
        Table(), none, nullopt, true, {-1, -1}, softcap, false, splits, false,
        none, none, is_float8 ? "fp8" : "auto", is_invariant, Sinks(),
        has_tree ? NewTensor({batch, queries, 4}, DataType::kBool, device)
                 : none,
        NewTensor(q.shape(), kHalf, device), none);
    ExpectKernels(kernels, file, line);
  }

  // As packed sequences of up to `queries`, and `total` in all.
  void PackedReaches(size_t total,
                     std::initializer_list<std::string_view> kernels,
                     const char* file = __builtin_FILE(),
                     int line = __builtin_LINE()) const {
    const Tensor q = NewTensor({total, 2 * group, head_size}, kHalf, device);
    const std::optional<Tensor> none;
    ops::FlashAttnVarlenFunc::Call(
        q, Cache(), Cache(), Indices(batch + 1), Indices(batch + 1), none,
        Table(), static_cast<int64_t>(queries), static_cast<int64_t>(keys), 0,
        nullopt, true, {-1, -1}, 0, false, false, is_float8 ? "fp8" : "auto",
        none, none, Indices(batch), false, Sinks(), none,
        NewTensor(q.shape(), kHalf, device), none, none);
    ExpectKernels(kernels, file, line);
  }

  void LatentReaches(std::initializer_list<std::string_view> kernels,
                     const char* file = __builtin_FILE(),
                     int line = __builtin_LINE()) const {
    const std::optional<Tensor> none;
    ops::FlashMlaWithKvcache::Call(
        NewTensor({batch, queries, group, head_size}, kHalf, device),
        ops::Select(Cache(), 2, 0), Table(), Indices(batch), 128, nullopt, true,
        splits, false, none, is_float8 ? "fp8" : "auto", none, is_invariant,
        NewTensor({batch, queries, group, 128}, kHalf, device), none);
    ExpectKernels(kernels, file, line);
  }

  Device device = kH100;
  size_t batch = 2;
  size_t queries = 1;
  size_t keys = 1024;
  size_t group = 4;
  size_t head_size = 128;
  size_t page_size = 16;
  double softcap = 0;
  int64_t splits = 1;
  bool is_float8 = false;
  bool is_aligned = true;
  bool is_invariant = false;
  bool has_left_pads = false;
  bool has_sinks = false;
  bool has_tree = false;
};

void TestDecode() {
  const Call call;
  for (size_t size = 4; size <= 256; size += 4) {
    call.With(&Call::head_size, size).Reaches({kDecode});
    call.With(&Call::page_size, size).Reaches({kDecode});
  }
  for (const auto option : {&Call::is_float8, &Call::has_left_pads,
                            &Call::has_sinks, &Call::has_tree})
    call.With(option, true).Reaches({kDecode});
  call.With(&Call::group, 64).Reaches({kDecode});
  call.With(&Call::queries, 16).Reaches({kDecode});
  call.With(&Call::device, kA100).Reaches({kDecode});
  call.With(&Call::is_invariant, true).Reaches({kGeneral});
  call.With(&Call::is_aligned, false).Reaches({kPortable});

  // Only many parts of many rows need a kernel to merge them.
  const Call split = call.With(&Call::splits, 0).With(&Call::keys, 32768);
  split.Reaches({kDecode});
  split.With(&Call::group, 32).Reaches({kDecode, kMerge});
}

void TestDecodeOfFewTiles() {
  const Call call = Call().With(&Call::splits, 0);
  call.Reaches({kCluster});
  call.With(&Call::head_size, 64).Reaches({kCluster});
  call.With(&Call::queries, 2).Reaches({kCluster});
  call.With(&Call::has_sinks, true)
      .With(&Call::softcap, 30)
      .Reaches({kCluster});
  call.With(&Call::batch, 1).With(&Call::keys, 1 << 20).Reaches({kCluster});
  call.With(&Call::batch, 66).With(&Call::keys, 512).Reaches({kCluster});
  call.PackedReaches(2, {kCluster});

  call.With(&Call::head_size, 96).Reaches({kDecode});
  call.With(&Call::group, 9).Reaches({kDecode});
  call.With(&Call::is_float8, true).Reaches({kDecode});
  call.With(&Call::has_tree, true).Reaches({kDecode});
  call.With(&Call::device, kA100).Reaches({kDecode});
  call.With(&Call::keys, 4096).Reaches({kDecode});
  call.With(&Call::batch, 67).With(&Call::keys, 128).Reaches({kDecode});
  call.With(&Call::batch, 33)
      .With(&Call::keys, 128)
      .PackedReaches(33, {kDecode});
}

void TestPrefill() {
  const Call call = Call().With(&Call::queries, 17);
  for (size_t size = 8; size <= 256; size += 8) {
    call.With(&Call::head_size, size).Reaches({kHopper});
    call.With(&Call::page_size, size).Reaches({kHopper});
  }
  call.With(&Call::has_sinks, true).Reaches({kHopper});
  call.With(&Call::head_size, 64)
      .With(&Call::queries, 8192)
      .With(&Call::keys, 8192)
      .Reaches({kTallHopper});

  for (const auto option : {&Call::is_float8, &Call::has_left_pads,
                            &Call::has_tree, &Call::is_invariant})
    call.With(option, true).Reaches({kGeneral});
  call.With(&Call::softcap, 30).Reaches({kGeneral});
  call.With(&Call::page_size, 12).Reaches({kGeneral});

  call.With(&Call::head_size, 100).Reaches({kSm80});
  call.With(&Call::group, 65).Reaches({kSm80});
  call.With(&Call::is_aligned, false).Reaches({kSm80});
  call.With(&Call::device, kB200).Reaches({kSm80});
  call.With(&Call::device, kA100)
      .With(&Call::is_float8, true)
      .Reaches({kDecode});

  const Call chunk = call.With(&Call::splits, 0).With(&Call::keys, 4096);
  chunk.Reaches({kGeneral, kMerge});
  chunk.With(&Call::batch, 64).Reaches({kHopper});
  chunk.With(&Call::device, kA100).Reaches({kDecode, kMerge});

  // Slices of one projection's output.
  const Tensor packed = NewTensor({4096, 48, 128}, kHalf);
  const Tensor offsets = NewTensor({3}, DataType::kInt32);
  ops::FlashAttnVarlenFunc::Call(Narrow(packed, 1, 0, 32),
                                 Narrow(packed, 1, 32, 8),
                                 Narrow(packed, 1, 40, 8), offsets, offsets,
                                 2048, 2048, NewTensor({4096, 32, 128}, kHalf));
  const Tensor heads = NewTensor({2, 8, 512, 64}, kHalf);
  ops::ScaledDotProductAttention::Call(heads, heads, heads,
                                       NewTensor(heads.shape(), kHalf));
  ExpectKernels({kHopper, kHopper});
}

void TestSteps() {
  Call().With(&Call::keys, 4096).PackedReaches(2, {kDecode});
  const Call call = Call().With(&Call::queries, 100);
  call.PackedReaches(200, {kHopper});
  call.PackedReaches(117, {kHopper});
  call.PackedReaches(116, {kHopper, kDecode});
  call.With(&Call::is_float8, true).PackedReaches(101, {kGeneral, kDecode});
  call.With(&Call::device, kA100).PackedReaches(101, {kSm80, kDecode});
  call.With(&Call::keys, 4096).PackedReaches(101, {kGeneral, kDecode, kMerge});
}

void TestLatents() {
  Call().LatentReaches({kDecode});
  const Call call = Call().With(&Call::head_size, 576).With(&Call::group, 128);
  call.LatentReaches({kLatent});
  call.With(&Call::page_size, 1)
      .With(&Call::is_float8, true)
      .LatentReaches({kLatent});
  call.With(&Call::splits, 0).LatentReaches({kLatent, kMerge});
  call.With(&Call::splits, 0)
      .With(&Call::is_invariant, true)
      .LatentReaches({kLatent});
  call.With(&Call::device, kA100).LatentReaches({"LatentCoverage"});
}

}  // namespace

void TestAttentionKernels() {
  TestDecode();
  TestDecodeOfFewTiles();
  TestPrefill();
  TestSteps();
  TestLatents();
}

}  // namespace testing::fast_paths
