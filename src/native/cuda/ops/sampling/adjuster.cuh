// `adjust_logits` on a slice of a row that is in registers. While the logits
// load, the block scans the row's lists, and notes in shared memory what they
// say of its own tokens. Every logit then takes the same few instructions,
// however many have a note.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_ADJUSTER_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_ADJUSTER_CUH_

#include "native/cuda/ops/sampling/parameters.cuh"
#include "native/cuda/ops/sampling/slices.cuh"
#include "ops/sampling/adjustments.h"

namespace infini::ops::cuda {

class Adjuster {
 public:
  Adjuster(const Context& context, Scratch& scratch,
           const AdjustLogitsArgs& args)
      : call_(args),
        lists_{call_.output_tokens, call_.prompt_tokens, call_.bias_tokens},
        out_(args.out) {
    BringToDevice(context, scratch, args.repetition_penalty, call_.repetition);
    BringToDevice(context, scratch, args.frequency_penalty, call_.frequency);
    BringToDevice(context, scratch, args.presence_penalty, call_.presence);
    const int64_t outputs = call_.output_tokens.length;
    const int64_t biases = call_.bias_tokens.length;
    if ((outputs + 1) * (biases + 1) > 1 << 30) {
      FailUnsupported(
          "on a GPU, the columns of `bias_tokens` times those of "
          "`output_tokens` must stay below about 2^30, got ",
          biases, " and ", outputs);
    }
    while (mention_mask_ < 2 * outputs + 1) mention_mask_ += mention_mask_ + 1;
  }

  __device__ const LogitRows& rows() const { return call_; }

  // It need not wait for earlier kernels.
  static __device__ void ClearNotes() {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      StorePack(NoteQuad{},
                Shared().notes + (step * kSliceThreads + threadIdx.x) * kQuad);
    }
    __syncthreads();
  }

  // A barrier must come before `Apply`.
  __device__ void TakeNotes(const Slice& slice) const {
    const unsigned allowed = AllowedOf(slice);
    ScanLists(slice);
    if (threadIdx.x < kWords) Shared().is_allowed[threadIdx.x] = allowed;
    // Different warps fetch these, so that their waits overlap.
    if (Lane() != 0) return;
    if (Warp() == 7) Shared().repetition = call_.repetition[slice.row];
    if (Warp() == 6) Shared().frequency = call_.frequency[slice.row];
    if (Warp() == 5) Shared().presence = call_.presence[slice.row];
  }

  // Adjusts this thread's logits, and stores them too.
  __device__ void Apply(const Slice& slice, Quad (&quads)[kSteps]) const {
    if (call_.has_dense_bias) AddDenseBias(slice, quads);
    const Memory& memory = Shared();
    const Penalties penalties(memory.repetition, memory.frequency,
                              memory.presence);
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int own = Warp() * kStretch + step * kWarpStep + Lane() * kQuad;
      NoteQuad notes = LoadPack<kQuad>(memory.notes + own);
      Quad& quad = quads[step];
      if ((notes[0] | notes[1] | notes[2] | notes[3]) > mention_mask_) {
        quad = WithListedBias(slice.row, quad, notes);
#pragma unroll
        for (int i = 0; i < kQuad; ++i) notes.items[i] &= mention_mask_;
      }
      const unsigned is_allowed = memory.is_allowed[own / 32] >> own % 32;
#pragma unroll
      for (int i = 0; i < kQuad; ++i) {
        // As `CleanLogit`, in fewer instructions.
        const float logit = penalties.Apply(quad[i], notes[i]);
        quad.Set(i, is_allowed & 1 << i ? fmaxf(logit + 0.0F, -kInfinity)
                                        : -kInfinity);
      }
    }
    out_.StoreStretch(quads, slice.row, slice.stretch());
  }

 private:
  static constexpr int kWords = kSlice / 32;
  // The lists' places that a warp reads at once.
  static constexpr int kLanePlaces = 12;
  static constexpr int kChunk = kLanePlaces * kWarpSize;

  enum List { kOutput, kPrompt, kBias, kLists };

  // A note has a token's `Mentions`, and above them its place in `bias_tokens`,
  // from 1.
  using NoteQuad = Pack<unsigned, kQuad>;

  struct Memory {
    alignas(NoteQuad) unsigned notes[kSlice];
    unsigned is_allowed[kWords];
    float repetition;
    float frequency;
    float presence;
  };

  static __device__ Memory& Shared() {
    __shared__ Memory memory;
    return memory;
  }

  // `call_.MaskOf(row)`, searched for by each warp.
  __device__ int64_t FindMask(int64_t row) const {
    if (!call_.bitmask_rows.elements) return call_.MaskOf(row);
    unsigned end = 0;
    for (unsigned i = Lane(); i < call_.mask_count; i += kWarpSize) {
      if (call_.bitmask_rows(0, i) == row) end = i + 1;
    }
    return int64_t{LargestOfWarp(end)} - 1;
  }

  // This thread's word of the mask.
  __device__ unsigned AllowedOf(const Slice& slice) const {
    const int64_t mask = FindMask(slice.row);
    const int word = slice.index * kWords + threadIdx.x;
    return mask >= 0 && 32 * word < call_.vocabulary ? call_.bitmask(mask, word)
                                                     : ~0U;
  }

  __device__ void Note(int list, unsigned place, unsigned& note) const {
    if (list == kOutput) {
      atomicAdd(&note, 2);
    } else if (list == kPrompt) {
      atomicOr(&note, 1);
    } else {
      // Raises the place, and leaves the mentions.
      const unsigned own = (place + 1) * (mention_mask_ + 1);
      for (unsigned seen = 0; seen < own;) {
        const unsigned old =
            atomicCAS(&note, seen, own | (seen & mention_mask_));
        if (old == seen) break;
        seen = old;
      }
    }
  }

  // The tokens' low words show which few are worth a second look.
  __device__ void ScanChunk(int list, int start, const Slice& slice) const {
    const TokenLists& lists = lists_[list];
    const unsigned first = slice.index * kSlice;
    const int own_start = start + Lane();
    const int left = static_cast<int>(lists.length) - own_start;
    const int words = lists.elements.dtype == DataType::kInt32 ? 1 : 2;
    const int64_t step = kWarpSize * lists.stride * words;
    const auto* const tokens =
        static_cast<const unsigned*>(lists.elements.data) +
        (slice.row * lists.row_stride + own_start * lists.stride) * words;
    unsigned listed[kLanePlaces];
    const unsigned* next = tokens;
#pragma unroll
    for (int i = 0; i < kLanePlaces; ++i, next += step)
      listed[i] = i * kWarpSize < left ? *next : ~0U;
    unsigned hits = 0;
#pragma unroll
    for (int i = 0; i < kLanePlaces; ++i)
      hits += listed[i] - first < kSlice ? 1 << i : 0;
#pragma unroll 1
    for (; hits != 0; hits &= hits - 1) {
      const int i = __ffs(hits) - 1;
      const unsigned* const token = tokens + i * step;
      if (token[0] < call_.vocabulary && (words == 1 || token[1] == 0))
        Note(list, own_start + i * kWarpSize, Shared().notes[token[0] - first]);
    }
  }

  // The warps take the chunks of all three lists in turn.
  __device__ void ScanLists(const Slice& slice) const {
    unsigned chunk = Warp();
#pragma unroll 1
    for (int list = 0; list < kLists; ++list) {
      const unsigned chunks =
          CeilDiv(static_cast<unsigned>(lists_[list].length), kChunk);
#pragma unroll 1
      for (; chunk < chunks; chunk += kSliceStretches)
        ScanChunk(list, chunk * kChunk, slice);
      chunk -= chunks;
    }
  }

  __device__ void AddDenseBias(const Slice& slice,
                               Quad (&quads)[kSteps]) const {
    constexpr int kAtOnce = 2;
    const auto& rows = call_.bias;
    const FloatRun bias(rows.elements.data, rows.elements.dtype,
                        slice.row * rows.row_stride, rows.stride, rows.length);
    const int first = slice.stretch() * kStretch + Lane() * kQuad;
#pragma unroll
    for (int step = 0; step < kSteps; step += kAtOnce) {
      Quad terms[kAtOnce];
      bias.Fetch(terms, [&](int i) { return first + (step + i) * kWarpStep; });
      ForEachOf(terms, [&](float term, int i, int j) {
        quads[step + i].items[j] += term;
      });
    }
  }

  __device__ __noinline__ Quad WithListedBias(int64_t row, Quad quad,
                                              NoteQuad notes) const {
#pragma unroll
    for (int i = 0; i < kQuad; ++i) {
      if (notes[i] > mention_mask_)
        quad.items[i] +=
            call_.bias(row, (notes[i] >> __popc(mention_mask_)) - 1);
    }
    return quad;
  }

  Adjustments call_;
  TokenLists lists_[kLists];
  FloatOutput out_;
  unsigned mention_mask_ = 1;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_ADJUSTER_CUH_
