// Which weights a thin product would load before it waits, and which kernels
// relay.

#include "launches.h"
#include "native/cuda/last_kernel.h"

namespace testing::fast_paths {

namespace {

void TestRelays() {
  namespace ops = infini::ops;
  ops::Handle handle;
  handle.set_stream(&handle);
  const auto is_settled = [&](const Tensor& tensor) {
    return ops::cuda::IsSettled({kH100, handle.stream()}, tensor);
  };
  const Tensor weight = NewTensor({64, 64}, kHalf);
  const Tensor rows = NewTensor({200, 1, 64}, kHalf);
  const auto project = [&](int row) {
    ops::Linear::Call(handle, {}, rows[row - 1], weight, nullopt, rows[row]);
  };
  testing::dry::capture = 4;
  project(1);
  project(2);
  ops::RmsNorm::Call(handle, {}, rows[2], weight[0], 1e-6F, rows[3]);
  project(4);
  for (int row = 0; row <= 5; ++row)
    Expect(is_settled(rows[row]) == (row == 0 || row == 5));

  // One that waits first ends the chain.
  ops::Silu::Call(handle, {}, rows[4], rows[5]);
  Expect(is_settled(rows[1]) && is_settled(rows[4]) && !is_settled(rows[5]));
  // So does its length.
  for (int row = 6; row < 200; ++row) {
    project(row);
    Expect(is_settled(weight) && !is_settled(rows[row]));
  }
  Expect(is_settled(rows[6]));

  // After another's kernel, which may write anything, ours waits first.
  launches.push_back({"the engine's own kernel"});
  Expect(!ops::cuda::MayRelay({kH100, handle.stream()}));
  project(1);
  Expect(is_settled(rows[199]));
  testing::dry::capture = 0;
  launches.clear();
}

}  // namespace

void TestEarlyLoads() {
  TestRelays();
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
  expect_writes(true);  // It relays.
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

}  // namespace testing::fast_paths
