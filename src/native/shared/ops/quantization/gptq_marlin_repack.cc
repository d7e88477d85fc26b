#include "infini/ops/operators/gptq_marlin_repack.h"

#include "native/shared/ops/quantization/marlin_repack.h"
#include "ops/checks.h"

namespace infini::ops::shared {

void GptqMarlinRepack(const Context& context,
                      const GptqMarlinRepackArgs& args) {
  const std::optional<Tensor> order =
      args.perm.numel() > 0 ? std::optional(args.perm) : std::nullopt;
  if (order && context.device.type() == Device::Type::kCpu)
    rules::RequireIndicesWithin("perm", *order, 0, args.size_k);
  RepackForMarlin(context,
                  {args.b_q_weight.T(), static_cast<int>(args.num_bits), 1},
                  order, args.is_a_8bit, args.out);
}

}  // namespace infini::ops::shared
