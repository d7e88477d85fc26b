#include "infini/ops/operators/moe_wna16_gemm.h"

#include "native/shared/ops/moe/aligned_product.cuh"
#include "steps.h"

namespace infini::ops::shared {

namespace {

struct PlainFactors {
  INFINI_OPS_HOST_DEVICE int64_t Channel(int /*expert*/, int64_t k) const {
    return k;
  }

  INFINI_OPS_HOST_DEVICE float Input(int64_t token, int64_t channel) const {
    return input(token, channel);
  }

  INFINI_OPS_HOST_DEVICE float Weight(int expert, int64_t k, int64_t n) const {
    const auto field = [&](int byte, int64_t i) {
      return byte >> (i * bits & 7) & ((1 << bits) - 1);
    };
    const int64_t group = k / group_size;
    const int zero =
        zeros ? field(zeros(expert, n * bits / 8, group), n) : 1 << (bits - 1);
    const int code = field(codes(expert, n, k * bits / 8), k);
    return static_cast<float>(code - zero) * scales(expert, n, group);
  }

  INFINI_OPS_HOST_DEVICE float Finish(float sum, int64_t /*token*/,
                                      int /*expert*/, int64_t /*n*/) const {
    return sum;
  }

  Floats<2> input;
  Typed<uint8_t, 3, int> codes;
  Typed<uint8_t, 3, int> zeros;
  Floats<3> scales;
  int bits;
  int64_t group_size;
};

}  // namespace

void MoeWna16Gemm(const Context& context, const MoeWna16GemmArgs& args) {
  const int64_t depth = Extent(args.input, 1);
  Run(context, FillArgs2{args.output, 0, args.output});
  MultiplyAligned(context, RoutesOf(args),
                  PlainFactors{args.input, args.b_qweight, args.b_qzeros,
                               args.b_scales, static_cast<int>(args.bit),
                               depth / Extent(args.b_scales, 2)},
                  Extent(args.b_qweight, 0), depth, args.output);
}

}  // namespace infini::ops::shared
