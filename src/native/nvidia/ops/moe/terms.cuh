// What the epilogues of an expert's product work with.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TERMS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TERMS_CUH_

#include "native/nvidia/ops/moe/kernels.h"
#include "native/nvidia/product/runs.cuh"
#include "native/shared/strided.h"

namespace infini::ops::nvidia {

template <typename T>
class ExpertTerms {
 public:
  explicit ExpertTerms(const ExpertCall& call)
      : bias_(call.problem.weights.bias),
        scales_(call.problem.scales),
        out_scales_(call.problem.out_scales),
        choices_(call.tiles.choices),
        rows_(static_cast<int>(call.problem.weights.outputs())),
        outputs_(call.problem.outputs()),
        splits_(call.plan.splits),
        sides_(call.problem.sides),
        gate_(call.problem.gate),
        out_(call.out.data<T>()),
        out_stride_(call.out.stride(0)) {}

  INFINI_OPS_HOST_DEVICE int rows() const { return rows_; }
  INFINI_OPS_HOST_DEVICE int outputs() const { return outputs_; }
  __device__ Sides sides() const { return sides_; }
  __device__ const activation::AnyGate& gate() const { return gate_; }
  __device__ bool scales_routes() const { return static_cast<bool>(scales_); }

  __device__ float BiasOf(int expert, int row) const {
    return bias_ ? bias_(expert, row) : 0;
  }

  __device__ float ScaleOf(int route) const { return OfRoute(scales_, route); }
  __device__ float OutScaleOf(int route) const {
    return OfRoute(out_scales_, route);
  }

  __device__ T* OutOf(int route, int split = 0) const {
    return out_ + (route * splits_ + split) * out_stride_;
  }

 private:
  __device__ float OfRoute(const shared::Floats<2>& scales,
                           unsigned route) const {
    return scales ? scales(route / choices_, route % choices_) : 1;
  }

  shared::Typed<T, 2> bias_;
  shared::Floats<2> scales_;
  shared::Floats<2> out_scales_;
  int choices_;
  int rows_;
  int outputs_;
  int splits_;
  Sides sides_;
  activation::AnyGate gate_;
  T* out_;
  int64_t out_stride_;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TERMS_CUH_
