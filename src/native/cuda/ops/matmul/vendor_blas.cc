// Products through the part of cuBLAS's interface that every vendor has.

#include <climits>
#include <memory>

#include "native/cuda/devices.h"
#include "native/cuda/ops/elementwise/cast_tensor.h"
#include "native/cuda/ops/matmul/blas.h"
#include "native/cuda/ops/matmul/multiply.h"
#include "native/cuda/scratch.h"
#include "native/cuda/vendor.h"

namespace infini::ops::cuda::blas {

namespace {

void Check(cublasStatus_t status, const char* action) {
  if (status != CUBLAS_STATUS_SUCCESS)
    FailBackend(action, " failed: BLAS status ", static_cast<int>(status));
}

struct Destroy {
  void operator()(cublasHandle_t handle) const { cublasDestroy(handle); }
};

// A handle holds its stream, so each thread has its own.
cublasHandle_t HandleOf(const Context& context) {
  thread_local std::unique_ptr<std::remove_pointer_t<cublasHandle_t>, Destroy>
      handles[kMaxDevices];
  auto& handle = handles[context.device.index()];
  if (!handle) {
    const RelaxedCapture relaxed;
    cublasHandle_t made = nullptr;
    Check(cublasCreate(&made), "starting the BLAS");
    handle.reset(made);
    // Where there is a choice, partial sums must not be rounded to a half type.
    Check(cublasSetMathMode(made, kBlasMathMode), "configuring the BLAS");
  }
  Check(
      cublasSetStream(handle.get(), static_cast<cudaStream_t>(context.stream)),
      "setting the stream");
  return handle.get();
}

int AsInt(int64_t size) {
  if (size > INT_MAX)
    FailUnsupported("this BLAS takes sizes and strides below 2^31, got ", size);
  return static_cast<int>(size);
}

auto BlasType(DataType dtype) {
  if (dtype == DataType::kFloat32) return INFINI_OPS_BLAS_TYPE(32F);
  return dtype == DataType::kFloat16 ? INFINI_OPS_BLAS_TYPE(16F)
                                     : INFINI_OPS_BLAS_TYPE(16BF);
}

// A BLAS may round the product before it adds `c`, so that sum is made in
// float.
void MultiplyWidened(const Context& context, const MatrixProduct& product) {
  Scratch scratch(context);
  MatrixProduct wide = product;
  wide.y = Tensor(scratch.Take<float>(product.y.numel()), product.y.shape(),
                  DataType::kFloat32, context.device);
  wide.c = wide.y;
  CastTensor(context, *product.c, wide.y);
  Multiply(scratch.Remainder(), wide);
  CastTensor(context, wide.y, product.y);
}

}  // namespace

bool AddsBias() { return false; }

bool TryAnotherWay(const Context& context, const MatrixProduct& product) {
  if (product.c && product.y.dtype() != DataType::kFloat32) {
    MultiplyWidened(context, product);
    return true;
  }
  return false;
}

void Run(const Context& context, const Product& product) {
  const auto type = BlasType(product.dtype);
  const auto operation = [](const Matrix& matrix) {
    return matrix.is_transposed != 0 ? CUBLAS_OP_T : CUBLAS_OP_N;
  };
  const Matrix& a = product.a;
  const Matrix& b = product.b;
  const Matrix& d = product.d;
  Check(cublasGemmStridedBatchedEx(
            HandleOf(context), operation(a), operation(b), AsInt(d.rows),
            AsInt(d.columns), AsInt(a.is_transposed != 0 ? a.rows : a.columns),
            &product.alpha, product.a_data, type, AsInt(a.leading_stride),
            a.batch_stride, product.b_data, type, AsInt(b.leading_stride),
            b.batch_stride, &product.beta, product.d_data,
            BlasType(product.d_dtype), AsInt(d.leading_stride), d.batch_stride,
            AsInt(product.batches), kBlasSumType, CUBLAS_GEMM_DEFAULT),
        "the matrix product");
}

}  // namespace infini::ops::cuda::blas
