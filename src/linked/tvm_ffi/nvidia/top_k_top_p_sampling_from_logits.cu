// FlashInfer's sampler. It checks few dtypes and no strides, so one kernel
// first gathers each output's row and parameters in the form that it assumes.

#include "infini/ops/operators/top_k_top_p_sampling_from_logits.h"
#include "linked/tvm_ffi/call.h"
#include "native/cuda/ops/sampling/parameters.cuh"

namespace infini::ops::linked::flashinfer {

extern "C" {
tvm_ffi::Function __tvm_ffi_softmax;
tvm_ffi::Function __tvm_ffi_top_k_mask_logits;
tvm_ffi::Function __tvm_ffi_top_k_top_p_sampling_from_probs;
tvm_ffi::Function __tvm_ffi_top_p_sampling_from_probs;
}

namespace {

constexpr size_t kWorkspaceBytes = 1 << 20;
// A row takes one random number for each round of rejection.
constexpr int64_t kNumbersPerDraw = 32;

struct Gathered {
  float* logits;
  int32_t* k;
  float* p;
  int64_t* seed_and_offset;
};

__global__ void GatherKernel(const Sampling sampling,
                             AnyVector<float, FloatAndDoubleTypes> logits,
                             const Gathered gathered) {
  cuda::AwaitEarlierKernels();
  const int64_t output = cuda::ThreadIndex() / sampling.vocabulary;
  const int64_t token = cuda::ThreadIndex() % sampling.vocabulary;
  if (output >= sampling.outputs) return;
  const int64_t row =
      Clamp<int64_t>(sampling.RowOf(output), 0, sampling.rows - 1);
  const Filter filter = sampling.FilterOf(row);
  const float logit = logits.AtOffset(row * sampling.row_stride +
                                      token * sampling.token_stride);
  gathered.logits[cuda::ThreadIndex()] =
      CleanLogit(logit) * (filter.sharpness / kLog2E);
  if (token != 0) return;
  gathered.k[output] = static_cast<int32_t>(filter.k);
  gathered.p[output] = filter.has_top_p() ? static_cast<float>(filter.p) : 1;
  if (output != 0) return;
  gathered.seed_and_offset[0] = sampling.draws.seed[0];
  gathered.seed_and_offset[1] = sampling.draws.offset[0] * kNumbersPerDraw;
}

__global__ void StoreKernel(const Sampling sampling, const int32_t* tokens) {
  cuda::AwaitEarlierKernels();
  const int64_t output = cuda::ThreadIndex();
  if (output >= sampling.outputs) return;
  sampling.Store(output, InRange(sampling.RowOf(output), sampling.rows)
                             ? tokens[output]
                             : -1);
}

}  // namespace

void TopKTopPSamplingFromLogits(const Context& context,
                                const TopKTopPSamplingFromLogitsArgs& args) {
  if (args.check_nan)
    FailUnsupported("FlashInfer's kernels have no `check_nan`");
  if (args.logits.numel() == 0)
    FailUnsupported("FlashInfer takes no empty `logits`");
  cuda::Scratch scratch(context);
  const Sampling sampling = cuda::SamplingOnDevice(context, scratch, args);
  const size_t outputs = sampling.outputs;
  const Tensor::Shape rows{outputs, args.logits.size(1)};
  const size_t elements = RoundUp(rows[0] * rows[1], 4);
  auto* const matrices = scratch.Take<float>(2 * elements);
  auto* const words = scratch.Take<int32_t>(4 + 4 * outputs);
  auto* const bytes = scratch.Take<uint8_t>(2 * kWorkspaceBytes);
  const auto vector = [&](void* data, size_t size, DataType dtype) {
    return Tensor(data, {size}, dtype, context.device);
  };
  Tensor logits(matrices, rows, context.device);
  Tensor probabilities(matrices + elements, rows, context.device);
  const Tensor seed = vector(words, 1, DataType::kInt64);
  const Tensor offset = vector(words + 2, 1, DataType::kInt64);
  const Tensor k = vector(words + 4, outputs, DataType::kInt32);
  const Tensor p = vector(words + 4 + outputs, outputs, DataType::kFloat32);
  const Tensor tokens =
      vector(words + 4 + 2 * outputs, outputs, DataType::kInt32);
  const Tensor valid =
      vector(words + 4 + 3 * outputs, outputs, DataType::kBool);
  const Tensor workspace = vector(bytes, kWorkspaceBytes, DataType::kUInt8);
  const Tensor row_states =
      vector(bytes + kWorkspaceBytes, kWorkspaceBytes, DataType::kUInt8);

  cuda::Launch<GatherKernel>(
      context, cuda::ThreadsFor(sampling.outputs * sampling.vocabulary),
      sampling, AnyVector<float, FloatAndDoubleTypes>(args.logits),
      Gathered{matrices, k.data<int32_t>(), p.data<float>(),
               seed.data<int64_t>()});
  constexpr auto kNone = std::nullopt;
  constexpr int64_t kUnused = 0;
  if (!sampling.joint) {
    cuda::CheckStatus(
        cudaMemsetAsync(row_states.data(), 0, kWorkspaceBytes,
                        static_cast<cudaStream_t>(context.stream)),
        "clearing scratch memory");
    tvm_ffi::Call(context, __tvm_ffi_top_k_mask_logits,
                  {logits, probabilities, k, kUnused, row_states});
    std::swap(logits, probabilities);
  }
  tvm_ffi::Call(context, __tvm_ffi_softmax,
                {workspace, logits, probabilities, kNone, 1.0, false});
  if (sampling.joint) {
    tvm_ffi::Call(context, __tvm_ffi_top_k_top_p_sampling_from_probs,
                  {probabilities, tokens, valid, kNone, k, 0.0, p, 0.0,
                   args.deterministic, seed, kUnused, offset, kUnused});
  } else {
    tvm_ffi::Call(context, __tvm_ffi_top_p_sampling_from_probs,
                  {probabilities, tokens, valid, kNone, p, 0.0,
                   args.deterministic, seed, kUnused, offset, kUnused});
  }
  cuda::Launch<StoreKernel>(context, cuda::ThreadsFor(sampling.outputs),
                            sampling, tokens.data<int32_t>());
}

}  // namespace infini::ops::linked::flashinfer
