#include "outputs/awq_marlin_repack.h"

#include "ops/quantization/marlin_rules.h"

namespace infini::ops::rules {

void CheckSizes(const AwqMarlinRepackArgs& args) {
  CheckMarlinSizes(args);
  CheckWords("b_q_weight", args.b_q_weight, args.size_k,
             WordsFor(args.size_n, args.num_bits));
}

void Check(const AwqMarlinRepackArgs& args) {
  CheckSizes(args);
  CheckMarlinOutput(args);
}

}  // namespace infini::ops::rules
