// Products through our kernels, or else cuBLASLt.

#include "core/trace.h"
#include "native/cuda/scratch.h"
#include "native/nvidia/ops/matmul/kernels.h"
#include "native/nvidia/ops/matmul/plan.h"

namespace infini::ops::cuda::blas {

namespace {

cudaDataType BlasType(DataType dtype) {
  if (dtype == DataType::kFloat32) return CUDA_R_32F;
  return dtype == DataType::kFloat16 ? CUDA_R_16F : CUDA_R_16BF;
}

}  // namespace

bool AddsBias() { return true; }

bool TryAnotherWay(const Context& context, const MatrixProduct& product) {
  if (product.alpha != 1 || (product.c && product.beta != 1)) return false;
  const Tensor weight = SwapDims(product.b, -1, -2);
  const Tensor* const c = product.c ? &*product.c : nullptr;
  const bool is_bias = c != nullptr && c->stride(-2) == 0;
  return nvidia::TryMultiply(context, {{product.a, weight},
                                       is_bias ? c : nullptr,
                                       is_bias ? nullptr : c,
                                       product.y});
}

void Run(const Context& context, const Product& product) {
  TraceKernel(NameOf(nvidia::ProductKernel::kCublasLt));
  const bool uses_tf32 =
      product.allows_tf32 && product.dtype == DataType::kFloat32;
  nvidia::BlasPlan& plan = nvidia::PlanFor(
      context, {product.a, product.b, product.d, product.batches,
                BlasType(product.dtype),
                uses_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
                product.bias != nullptr, context.device.index()});

  const nvidia::CublasLt& api = nvidia::CublasLt::Get();
  if (product.bias != nullptr) {
    api.Check(
        api.set_operation(&plan.operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                          static_cast<const void*>(&product.bias),
                          sizeof(product.bias)),
        "setting the bias");
  }
  const size_t workspace_size = plan.choice.workspaceSize;
  Scratch scratch(context);
  api.Check(api.multiply(api.HandleOf(context), &plan.operation, &product.alpha,
                         product.a_data, &plan.a, product.b_data, &plan.b,
                         &product.beta, product.d_data, &plan.d, product.d_data,
                         &plan.d, &plan.choice.algo,
                         scratch.Take<char>(workspace_size), workspace_size,
                         static_cast<cudaStream_t>(context.stream)),
            "the matrix product");
}

}  // namespace infini::ops::cuda::blas
