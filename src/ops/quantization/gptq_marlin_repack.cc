#include "outputs/gptq_marlin_repack.h"

#include "ops/quantization/marlin_rules.h"

namespace infini::ops::rules {

void CheckSizes(const GptqMarlinRepackArgs& args) {
  CheckMarlinSizes(args);
  CheckWords("b_q_weight", args.b_q_weight,
             WordsFor(args.size_k, args.num_bits), args.size_n);
}

void Check(const GptqMarlinRepackArgs& args) {
  CheckSizes(args);
  CheckMarlinOutput(args);
  if (args.perm.numel() == 0) return;
  Require(!args.is_a_8bit, "`perm` must be empty with `is_a_8bit`");
  RequireLike("perm", args.perm,
              Spec({args.size_k}, DataType::kInt32, args.perm));
}

}  // namespace infini::ops::rules
