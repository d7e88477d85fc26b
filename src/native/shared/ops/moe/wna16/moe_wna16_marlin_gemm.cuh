// Marlin's layouts of weights, scales and zero points, for every device.

#ifndef INFINI_OPS_NATIVE_SHARED_OPS_MOE_WNA16_MOE_WNA16_MARLIN_GEMM_CUH_
#define INFINI_OPS_NATIVE_SHARED_OPS_MOE_WNA16_MOE_WNA16_MARLIN_GEMM_CUH_

#include "infini/ops/operators/moe_wna16_marlin_gemm.h"
#include "native/shared/ops/moe/wna16/aligned_product.cuh"
#include "ops/moe/marlin_types.h"

namespace infini::ops::shared {

// Marlin's two orders for the terms of columns. Each is its own inverse.
INFINI_OPS_HOST_DEVICE int64_t WidePlace(int64_t n) {
  return (n & ~63) | (n & 7) << 3 | (n >> 3 & 7);
}
INFINI_OPS_HOST_DEVICE int64_t NarrowPlace(int64_t n) {
  return (n & ~30) | (n & 6) << 2 | (n >> 2 & 6);
}

class MarlinFactors {
 public:
  explicit MarlinFactors(const MoeWna16MarlinGemmArgs& args)
      : type_(MarlinType::OfId(args.b_type_id)),
        is_int8_(args.a_scales.has_value()),
        outputs_(args.size_n),
        depth_(args.size_k),
        groups_(Extent(args.b_scales, 1)),
        group_size_(depth_ / Max<int64_t>(groups_, 1)),
        words_(args.b_q_weight.data<uint32_t>()),
        input_(args.a),
        input_scales_(args.a_scales),
        scales_(args.b_scales),
        bias_(args.b_bias_or_none) {
    // With int8 inputs, groups' scales are integers; `a_scales` holds the rest.
    if (is_int8_ && groups_ > 1) scales_.elements.dtype = DataType::kInt16;
    // Marlin reads e4m3 with the output's exponent bias, and its callers make
    // up for that in the scales.
    if (type_.is_e4m3)
      scale_factor_ =
          args.out.dtype() == DataType::kFloat16 ? 0x1p-8F : 0x1p-120F;
    if (HasElements(args.perm_or_none)) {
      order_ = args.perm_or_none;
      if (!args.is_full_k) group_of_ = args.g_idx_or_none;
    }
    if (!HasElements(args.b_zeros_or_none)) return;
    if (args.is_zp_float) {
      float_zeros_ = args.b_zeros_or_none;
    } else {
      zeros_ = args.b_zeros_or_none;
    }
  }

  INFINI_OPS_HOST_DEVICE bool is_in_order() const { return !order_; }

  INFINI_OPS_HOST_DEVICE int64_t Channel(int expert, int64_t k) const {
    return order_ ? order_(expert, k) : k;
  }

  INFINI_OPS_HOST_DEVICE float Input(int64_t token, int64_t channel) const {
    return input_(token, channel);
  }

  INFINI_OPS_HOST_DEVICE float Code(int expert, int64_t k, int64_t n) const {
    const int bits = BitsAt(expert, k, n);
    return type_.is_e4m3
               ? Convert<float>(BitCast<Float8E4M3>(static_cast<uint8_t>(bits)))
               : static_cast<float>(bits);
  }

  INFINI_OPS_HOST_DEVICE int64_t GroupOf(int expert, int64_t k) const {
    return group_of_ ? group_of_(expert, k) : k / group_size_;
  }

  INFINI_OPS_HOST_DEVICE int64_t EndOfGroup(int expert, int64_t k,
                                            int64_t limit) const {
    const int64_t group = GroupOf(expert, k);
    if (!group_of_) return Min((group + 1) * group_size_, limit);
    while (k < limit && group_of_(expert, k) == group) ++k;
    return k;
  }

  INFINI_OPS_HOST_DEVICE CodeTerms TermsOf(int expert, int64_t group,
                                           int64_t n) const {
    if (!InRange(group, groups_)) return {0, 0};
    const int64_t place =
        groups_ > 1 && !is_int8_ ? WidePlace(n) : NarrowPlace(n);
    return {float_zeros_ ? float_zeros_(expert, group, place)
                         : static_cast<float>(ZeroAt(expert, group, n)),
            scales_(expert, group, place) * scale_factor_};
  }

  INFINI_OPS_HOST_DEVICE float Finish(float sum, int64_t token, int expert,
                                      int64_t n) const {
    return sum * (is_int8_ ? input_scales_(token) : 1) +
           (bias_ ? bias_(expert, NarrowPlace(n)) : 0);
  }

 private:
  INFINI_OPS_HOST_DEVICE int codes_in_word() const {
    return type_.bits == 4 ? 8 : 4;
  }

  INFINI_OPS_HOST_DEVICE int FieldOf(uint32_t word, int field) const {
    return static_cast<int>(word >> field * type_.bits) &
           ((1 << type_.bits) - 1);
  }

  // For 16-bit inputs, a word's even codes come before its odd ones.
  INFINI_OPS_HOST_DEVICE int EvensFirst(int i) const {
    return i / 2 + i % 2 * (codes_in_word() / 2);
  }

  // The inverse of the order in which marlin_repack.cu writes.
  INFINI_OPS_HOST_DEVICE int BitsAt(int expert, int64_t k, int64_t n) const {
    // A run is the inputs in one of mma's registers.
    const int run_shift = is_int8_ ? 2 : 1;
    const int run = 1 << run_shift;
    const int depth = 8 * run;
    const int width = 128 >> run_shift;
    const auto down = static_cast<int>(k & (depth - 1));
    const auto across = static_cast<int>(n & (width - 1));
    const int runs = down >> run_shift;
    const int lane = across % 8 * 4 + runs % 4;
    const int own = (across / 8 * 2 + runs / 4) * run + (down & (run - 1));
    const int64_t tile =
        (expert * depth_ + k - down) * outputs_ + (n - across) * depth;
    const int i = own & (codes_in_word() - 1);
    const int field = !is_int8_         ? EvensFirst(i)
                      : type_.bits == 4 ? i % 4 * 2 + i / 4
                                        : i;
    return FieldOf(words_[(tile + lane * 32 + own) * type_.bits / 32], field);
  }

  INFINI_OPS_HOST_DEVICE int ZeroAt(int expert, int64_t group,
                                    int64_t n) const {
    if (!zeros_) return type_.zero_point;
    const int64_t place = WidePlace(n);
    const auto i = static_cast<int>(place & (codes_in_word() - 1));
    return FieldOf(zeros_(expert, group, place * type_.bits / 32),
                   is_int8_ ? i : EvensFirst(i));
  }

  MarlinType type_;
  bool is_int8_;
  float scale_factor_ = 1;
  int64_t outputs_;
  int64_t depth_;
  int64_t groups_;
  int64_t group_size_;
  const uint32_t* words_;
  Strided<float, TypeList<Float16, BFloat16, int8_t>, 2> input_;
  Typed<float, 1> input_scales_;
  Strided<float, TypeList<Float16, BFloat16, int16_t>, 3> scales_;
  Floats<2> bias_;
  Integers<2> order_;
  Integers<2> group_of_;
  Typed<uint32_t, 3, uint32_t> zeros_;
  Floats<3> float_zeros_;
};

inline AlignedProduct<MarlinFactors> ProductOf(
    const MoeWna16MarlinGemmArgs& args) {
  return {RoutesOf(args), MarlinFactors(args), Extent(args.b_q_weight, 0),
          args.size_k, args.out};
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_MOE_WNA16_MOE_WNA16_MARLIN_GEMM_CUH_
