#include "native/cuda/ops/attention/attend.h"
#include "core/element_types.h"
#include "core/trace.h"
#include "native/cuda/ops/attention/portable/attend.h"
#include "native/nvidia/ops/attention/choice.h"
#include "native/nvidia/ops/attention/decode/attend.h"
#include "native/nvidia/ops/attention/latent/attend.h"
#include "native/nvidia/ops/attention/sm80/attend.h"
#include "native/nvidia/ops/attention/sm90/plan.h"

namespace infini::ops::nvidia {

namespace {

HeadStart HeadStartOf(const Context& context, const Attention& attention) {
  const auto is_settled = [&](const int32_t* indices, int64_t count) {
    return indices == nullptr ||
           cuda::IsSettled(context, Tensor(const_cast<int32_t*>(indices),
                                           {static_cast<size_t>(count)},
                                           DataType::kInt32, context.device));
  };
  const int batches = attention.batches;
  const int64_t last_row = Max(batches, attention.cache_row_count) - 1;
  const int pages = CeilDiv(attention.capacity, attention.page_size);
  const bool are_settled =
      attention.block_table_stride >= 0 &&
      is_settled(attention.block_table,
                 last_row * attention.block_table_stride + pages) &&
      is_settled(attention.query_offsets, batches + 1) &&
      is_settled(attention.key_offsets, batches + 1) &&
      is_settled(attention.key_counts, batches) &&
      is_settled(attention.cache_lengths, batches) &&
      is_settled(attention.cache_rows, batches) &&
      is_settled(attention.left_pads, batches);
  return are_settled ? HeadStart::kSchedule : HeadStart::kNone;
}

void RunInClusters(const Context& context, const Attention& attention,
                   cluster::Team team, cuda::WriteSet writes) {
  TraceKernel(NameOf(DecodeKernel::kCluster));
  const Pass pass{1, kMaxTokens, HeadStartOf(context, attention)};
  if constexpr (kHasHopperKernels)
    cluster::Attend(context, attention, pass, team, writes);
}

// The kernels of one call. In a mixed step, decode's blocks start on each SM
// as soon as prefill has no more for it.
class Step {
 public:
  // Scratch memory is taken first, since clearing counters between two kernels
  // would keep them apart.
  Step(const Context& context, const Attention& attention,
       AttentionKernels kernels, cuda::WriteSet writes)
      : context_(context),
        attention_(attention),
        kernels_(kernels),
        writes_(writes),
        scratch_(context) {
    Pass decode_pass{1, kMaxTokens, HeadStartOf(context, attention)};
    prefill_pass_ = decode_pass;
    if (HasPrefill() && HasDecode()) {
      const int most_decoded = kDecodeRows / attention.group();
      prefill_pass_.fewest_queries = most_decoded + 1;
      decode_pass = {1, most_decoded, HeadStart::kEverything};
    }
    if (kernels.prefill == PrefillKernel::kHopperSplit)
      prefill_sharing_ = Share(prefill_pass_, sm90::SplitKernelFor(attention));
    if (HasDecode()) {
      decode_sharing_ = Share(
          decode_pass, kernels.decode == DecodeKernel::kLatent
                           ? latent::kKernel
                           : decode::KernelFor(GpuOf(context), attention));
      // Split prefill frees the SMs nearly at once, and the first would get
      // two. That slows only long decodes.
      constexpr int kManyKeys = 32768;
      decode_sharing_.is_spread =
          kernels.prefill == PrefillKernel::kHopperSplit &&
          int64_t{attention.batches} * attention.max_keys > kManyKeys;
    }
  }

  void Run() {
    if (HasPrefill()) RunPrefill();
    if (HasDecode()) RunDecode();
    MergeParts(context_, attention_, prefill_sharing_, writes_);
    MergeParts(context_, attention_, decode_sharing_, writes_);
  }

 private:
  bool HasPrefill() const { return kernels_.prefill != PrefillKernel::kNone; }
  bool HasDecode() const { return kernels_.decode != DecodeKernel::kNone; }

  Sharing Share(const Pass& pass, const SplitKernel& kernel) {
    return PlanSharing(context_, attention_, pass, kernel, scratch_);
  }

  void RunPrefill() {
    TraceKernel(NameOf(kernels_.prefill));
    VisitType(HalfTypes{}, attention_.dtype, [&](auto type) {
      using T = decltype(type);
      if (kernels_.prefill == PrefillKernel::kSm80) {
        sm80::Attend<T>(context_, attention_, prefill_pass_, writes_);
      } else if constexpr (kHasHopperKernels) {
        const auto attend = kernels_.prefill == PrefillKernel::kHopper
                                ? sm90::Attend<T, false>
                                : sm90::Attend<T, true>;
        attend(context_, attention_, prefill_pass_, prefill_sharing_, scratch_,
               writes_);
      }
    });
  }

  void RunDecode() const {
    TraceKernel(NameOf(kernels_.decode));
    if (kernels_.decode == DecodeKernel::kGqa) {
      VisitTypes(HalfTypes{}, attention_, [&](auto type, auto cache) {
        decode::Attend<decltype(type), decltype(cache)>(
            context_, attention_, decode_sharing_, writes_);
      });
    } else if constexpr (kHasHopperKernels) {
      latent::Attend(context_, attention_, decode_sharing_, writes_);
    }
  }

  const Context& context_;
  const Attention& attention_;
  const AttentionKernels kernels_;
  const cuda::WriteSet writes_;
  cuda::Scratch scratch_;
  Pass prefill_pass_;
  Sharing prefill_sharing_{};
  Sharing decode_sharing_{};
};

}  // namespace

}  // namespace infini::ops::nvidia

namespace infini::ops::cuda {

void Attend(const Context& context, const Attention& attention,
            WriteSet writes) {
  const nvidia::AttentionKernels kernels =
      nvidia::ChooseAttentionKernels(nvidia::GpuOf(context), attention);
  if (kernels.decode == nvidia::DecodeKernel::kCluster)
    return nvidia::RunInClusters(context, attention, kernels.team, writes);
  if (kernels.prefill != nvidia::PrefillKernel::kNone ||
      kernels.decode != nvidia::DecodeKernel::kNone)
    return nvidia::Step(context, attention, kernels, writes).Run();
  TraceKernel("attention, portable");
  portable::Attend(context, attention, writes);
}

}  // namespace infini::ops::cuda
