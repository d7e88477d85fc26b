#include "native/cuda/ops/quantization/quantized_linear.h"

#include "core/trace.h"
#include "native/cuda/ops/elementwise/copy_tensor.h"
#include "native/nvidia/ops/matmul/fits.h"
#include "native/nvidia/ops/quantization/kernels.h"
#include "native/shared/ops/matmul/fused_linear.h"
#include "native/shared/ops/quantization/in_steps.h"
#include "steps.h"

namespace infini::ops::nvidia {

namespace {

// The whole tiles of a call's weight.
class TiledWeight {
 public:
  TiledWeight(const QuantizedLinearArgs& args, const PackedWeight& weight)
      : args_(args),
        tiles_(weight),
        codes_(Narrow(args.codes, 0, 0, weight.rows & -kTileHeight)) {}

  int64_t rows() const { return Extent(codes_, 0); }

  // Returns false, having done nothing, unless one kernel takes all the steps.
  // The input must lie as the codes do.
  bool TryMultiply(const Context& context, const FusedLinearArgs& steps) const {
    const Tensor input = Stacked(steps.input);
    const Tensor residual = Stacked(steps.residual.value_or(steps.out));
    const Tensor out = Stacked(steps.out);
    if (input.ndim() != 2 || residual.ndim() != 2) return false;
    const LinearProblem problem{
        {input, codes_, steps.gated, OrNull(steps.norm_weight), steps.eps,
         &args_.group_scales, &args_.zero_points},
        OrNull(steps.bias),
        steps.residual ? &residual : nullptr,
        out};
    const PackedChoice choice =
        ChoosePackedKernel(GpuOf(context), problem, tiles_);
    if (choice.kernel == PackedKernel::kNone) return false;
    TraceKernel(NameOf(choice.kernel));
    if (choice.kernel == PackedKernel::kThin) {
      MultiplyPackedThin(context, problem, tiles_, choice.stream);
    } else if constexpr (kHasHopperKernels) {
      VisitType(HalfTypes{}, out.dtype(), [&](auto type) {
        sm90::MultiplyPacked<decltype(type)>(context, problem, tiles_, choice);
      });
    }
    return true;
  }

  // For an output or a bias that lies awkwardly. Returns how many of the rows
  // it has multiplied.
  int64_t MultiplyTiles(const Context& context, const LinearArgs& args) const {
    const Tensor out = Narrow(args.out, -1, 0, rows());
    shared::Temporaries temporaries(context);
    std::optional<Tensor> bias;
    if (args.bias) bias = Narrow(*args.bias, 0, 0, rows());
    const auto try_into = [&](const Tensor& product) {
      return TryMultiply(temporaries.context(),
                         {args.input, codes_, bias, std::nullopt, std::nullopt,
                          0, false, 0, product});
    };
    if (bias && !cuda::HasPackedRows(*bias, 4, 8)) {
      const Tensor given = *bias;
      bias = temporaries.Take(given.shape(), given.dtype());
      cuda::CopyTensor(context, given, *bias);
    }
    if (try_into(out)) return rows();
    const Tensor aligned = temporaries.Take(out.shape(), out.dtype());
    if (!try_into(aligned)) return 0;
    cuda::CopyTensor(context, aligned, out);
    return rows();
  }

 private:
  const QuantizedLinearArgs& args_;
  PackedTiles tiles_;
  Tensor codes_;
};

}  // namespace

void QuantizedLinear(const Context& context, const QuantizedLinearArgs& args) {
  const PackedWeight weight(args);
  if (!Contains(HalfTypes{}, args.input.dtype()) || args.out.numel() == 0 ||
      weight.rows < kTileHeight || !PackedTiles::Suit(weight))
    return cuda::QuantizedLinear(context, args);
  const TiledWeight tiled(args, weight);
  const auto try_on = [&](const Context& own, const Tensor& input,
                          const std::optional<Tensor>& norm_weight) {
    return tiled.rows() == weight.rows &&
           tiled.TryMultiply(
               own, {input, args.codes, args.bias, norm_weight, args.residual,
                     args.eps, args.gated, 0, args.out});
  };
  if (weight.is_in_order() && try_on(context, args.input, args.norm_weight))
    return;

  // With a better input, the later steps may still be one kernel.
  shared::Temporaries temporaries(context);
  Tensor input = args.input;
  if (args.norm_weight) {
    input = temporaries.Take(input.shape(), input.dtype());
    shared::Run(temporaries.context(),
                RmsNormArgs{args.input, *args.norm_weight, args.eps, 0, input});
  }
  if (!weight.is_in_order() || Stacked(input).ndim() != 2 || !HasChunks(input))
    input = shared::Arranged(context, input, weight, temporaries);
  if (try_on(temporaries.context(), input, std::nullopt)) return;

  shared::FusedLinearInSteps(
      temporaries.context(),
      {input, args.codes, args.bias, std::nullopt, args.residual, args.eps,
       args.gated, 0, args.out},
      [&](const Context& steps, const LinearArgs& product) {
        const int64_t done = tiled.MultiplyTiles(steps, product);
        if (done < weight.rows)
          cuda::MultiplyDequantized(steps, weight, product, done,
                                    DequantizeTiles);
      });
}

}  // namespace infini::ops::nvidia
