// The delta rule's choice between tensor cores and the recurrence.

#include "launches.h"

namespace testing::fast_paths {

namespace {

constexpr std::string_view kChunked = "ChunkedKernel";
constexpr std::string_view kRecurrence = "DeltaRecurrenceKernel";

struct Prompt {
  Device device = kH100;
  DataType dtype = kHalf;
  size_t tokens = 100;
  size_t requests = 1;
  size_t key_size = 128;
  int64_t chunk_size = 64;
  bool is_aligned = true;
};

template <typename Change>
void Advance(Change change) {
  Prompt p;
  change(p);
  const auto tensor = [&](const Tensor::Shape& shape, DataType dtype) {
    return NewTensor(shape, dtype, p.device);
  };
  const Tensor k = tensor({1, p.tokens, 2, p.key_size}, p.dtype);
  const Tensor gates = tensor({1, p.tokens, 4}, DataType::kFloat32);
  const Tensor rows = tensor({p.requests}, DataType::kInt32);
  infini::ops::ChunkGatedDeltaRule::Call(
      p.is_aligned ? k : Misaligned(k), k,
      tensor({1, p.tokens, 4, 128}, p.dtype), gates, gates,
      tensor({p.requests, 4, 128, p.key_size}, DataType::kFloat32),
      tensor({p.requests + 1}, DataType::kInt32), rows, rows, true,
      p.chunk_size, nullopt, nullopt, -1,
      tensor({1, p.tokens, 4, 128}, p.dtype), nullopt);
}

}  // namespace

void TestDeltaRule() {
  Advance([](Prompt&) {});
  Advance([](Prompt& p) { p.dtype = DataType::kFloat16; });
  Advance([](Prompt& p) { p.key_size = 64; });
  Advance([](Prompt& p) { p.requests = 30; });
  ExpectKernels({kChunked, kChunked, kChunked, kChunked});

  Advance([](Prompt& p) { p.tokens = 4; });
  Advance([](Prompt& p) { p.requests = p.tokens; });
  Advance([](Prompt& p) { p.chunk_size = 1; });
  ExpectKernels({kRecurrence, kRecurrence, kRecurrence});

  Advance([](Prompt& p) { p.device = kA100; });
  Advance([](Prompt& p) { p.dtype = DataType::kFloat32; });
  Advance([](Prompt& p) { p.key_size = 96; });
  Advance([](Prompt& p) { p.is_aligned = false; });
  ExpectKernels({kRecurrence, kRecurrence, kRecurrence, kRecurrence});
}

}  // namespace testing::fast_paths
