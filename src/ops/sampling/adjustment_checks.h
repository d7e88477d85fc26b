#ifndef INFINI_OPS_OPS_SAMPLING_ADJUSTMENT_CHECKS_H_
#define INFINI_OPS_OPS_SAMPLING_ADJUSTMENT_CHECKS_H_

// The rules for the inputs of `adjust_logits`, which `sample_tokens` has too.

#include "ops/sampling/checks.h"

namespace infini::ops::rules {

inline void CheckTokenLists(const char* name,
                            const std::optional<Tensor>& lists, size_t rows) {
  if (!lists) return;
  RequireDtype(name, *lists, IndexTypes{});
  RequireRank(name, *lists, 2);
  RequireShape(name, *lists, {rows, lists->size(1)});
  Require(lists->size(1) <= INT_MAX, "`", name,
          "` must have fewer than 2^31 columns, got shape ", lists->shape());
}

template <typename Args>
void CheckMask(const Args& args) {
  size_t masks = args.logits.size(0);
  if (args.bitmask_rows) {
    Require(args.bitmask.has_value(), "`bitmask_rows` needs `bitmask`");
    RequireDtype("bitmask_rows", *args.bitmask_rows, IndexTypes{});
    RequireRank("bitmask_rows", *args.bitmask_rows, 1);
    masks = args.bitmask_rows->size(0);
  }
  if (!args.bitmask) return;
  RequireDtype("bitmask", *args.bitmask, DataType::kInt32);
  RequireRank("bitmask", *args.bitmask, 2);
  const size_t words = CeilDiv(args.logits.size(1), size_t{32});
  RequireShape("bitmask", *args.bitmask,
               {masks, Max(args.bitmask->size(1), words)});
}

template <typename Args>
void CheckBias(const Args& args) {
  Require(args.bias || !args.bias_tokens, "`bias_tokens` needs `bias`");
  if (!args.bias) return;
  RequireDtype("bias", *args.bias, FloatTypes{});
  CheckTokenLists("bias_tokens", args.bias_tokens, args.logits.size(0));
  if (args.bias_tokens) {
    RequireShape("bias", *args.bias, args.bias_tokens->shape());
  } else if (args.bias->ndim() == 1) {
    RequireShape("bias", *args.bias, {args.logits.size(1)});
  } else {
    RequireShape("bias", *args.bias, args.logits.shape());
  }
}

template <typename Args>
void CheckPenalties(const Args& args) {
  const size_t rows = args.logits.size(0);
  CheckTokenLists("prompt_tokens", args.prompt_tokens, rows);
  CheckTokenLists("output_tokens", args.output_tokens, rows);
  const auto check = [&](const char* name, const TensorOr<double>& penalty,
                         double none, bool counts_prompt) {
    CheckRowValues(name, penalty, rows);
    const double number = penalty.number.value_or(none);
    RequireFinite(name, number);
    RequireFitsFloat(name, number);
    const bool has_history =
        args.output_tokens || (counts_prompt && args.prompt_tokens);
    Require(has_history || (!penalty.tensor && number == none), "`", name,
            "` needs ", counts_prompt ? "`prompt_tokens` or " : "",
            "`output_tokens`");
  };
  check("repetition_penalty", args.repetition_penalty, 1, true);
  check("frequency_penalty", args.frequency_penalty, 0, false);
  check("presence_penalty", args.presence_penalty, 0, false);
  const double repetition = args.repetition_penalty.number.value_or(1);
  Require(repetition > 0, "`repetition_penalty` must be above 0, got ",
          repetition);
}

template <typename Args>
void CheckAdjustments(const Args& args) {
  CheckVocabulary("logits", args.logits);
  CheckMask(args);
  CheckBias(args);
  CheckPenalties(args);
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_SAMPLING_ADJUSTMENT_CHECKS_H_
