// The layout of `moe_wna16_gemm`'s weights, for every device.

#ifndef INFINI_OPS_NATIVE_SHARED_OPS_MOE_WNA16_MOE_WNA16_GEMM_CUH_
#define INFINI_OPS_NATIVE_SHARED_OPS_MOE_WNA16_MOE_WNA16_GEMM_CUH_

#include "infini/ops/operators/moe_wna16_gemm.h"
#include "native/shared/ops/moe/wna16/aligned_product.cuh"

namespace infini::ops::shared {

class PlainFactors {
 public:
  explicit PlainFactors(const MoeWna16GemmArgs& args)
      : input_(args.input),
        codes_(args.b_qweight),
        zeros_(args.b_qzeros),
        scales_(args.b_scales),
        bits_(static_cast<int>(args.bit)),
        group_size_(Extent(args.input, 1) / Extent(args.b_scales, 2)) {}

  INFINI_OPS_HOST_DEVICE bool is_in_order() const { return true; }

  INFINI_OPS_HOST_DEVICE int64_t Channel(int /*expert*/, int64_t k) const {
    return k;
  }

  INFINI_OPS_HOST_DEVICE float Input(int64_t token, int64_t channel) const {
    return input_(token, channel);
  }

  INFINI_OPS_HOST_DEVICE float Code(int expert, int64_t k, int64_t n) const {
    return FieldOf(codes_(expert, n, ByteOf(k)), k);
  }

  INFINI_OPS_HOST_DEVICE int64_t GroupOf(int /*expert*/, int64_t k) const {
    return k / group_size_;
  }

  INFINI_OPS_HOST_DEVICE int64_t EndOfGroup(int expert, int64_t k,
                                            int64_t limit) const {
    return Min((GroupOf(expert, k) + 1) * group_size_, limit);
  }

  INFINI_OPS_HOST_DEVICE CodeTerms TermsOf(int expert, int64_t group,
                                           int64_t n) const {
    return {zeros_ ? FieldOf(zeros_(expert, ByteOf(n), group), n)
                   : static_cast<float>(1 << (bits_ - 1)),
            scales_(expert, n, group)};
  }

  INFINI_OPS_HOST_DEVICE float Finish(float sum, int64_t /*token*/,
                                      int /*expert*/, int64_t /*n*/) const {
    return sum;
  }

 private:
  INFINI_OPS_HOST_DEVICE int64_t ByteOf(int64_t i) const {
    return i * bits_ >> 3;
  }

  INFINI_OPS_HOST_DEVICE float FieldOf(int byte, int64_t i) const {
    return static_cast<float>(byte >> (i * bits_ & 7) & ((1 << bits_) - 1));
  }

  Floats<2> input_;
  Typed<uint8_t, 3, int> codes_;
  Typed<uint8_t, 3, int> zeros_;
  Floats<3> scales_;
  int bits_;
  int64_t group_size_;
};

// It leaves the rows of unlisted routes as they are.
inline AlignedProduct<PlainFactors> ProductOf(const MoeWna16GemmArgs& args) {
  return {RoutesOf(args), PlainFactors(args), Extent(args.b_qweight, 0),
          Extent(args.input, 1), args.output};
}

// For any device and dtype.
void MoeWna16Gemm(const Context& context, const MoeWna16GemmArgs& args);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_MOE_WNA16_MOE_WNA16_GEMM_CUH_
