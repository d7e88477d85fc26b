// Attention, on the tensor cores and off them.

#include "launches.h"

namespace testing::fast_paths {

namespace {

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

}  // namespace

void TestAttentionKernels() {
  TestAttention();
  TestPortableAttention();
}

}  // namespace testing::fast_paths
