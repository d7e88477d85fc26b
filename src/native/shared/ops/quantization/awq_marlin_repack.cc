#include "infini/ops/operators/awq_marlin_repack.h"

#include "native/shared/ops/quantization/marlin_repack.h"

namespace infini::ops::shared {

void AwqMarlinRepack(const Context& context, const AwqMarlinRepackArgs& args) {
  Fields codes(args.b_q_weight.T(), static_cast<int>(args.num_bits), 0);
  codes.is_interleaved = true;
  RepackForMarlin(context, codes, std::nullopt, args.is_a_8bit, args.out);
}

}  // namespace infini::ops::shared
