// Products through the part of cuBLAS's interface that every vendor has.

#include <climits>
#include <memory>

#include "core/small_float.h"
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
#ifdef INFINI_OPS_BLAS_MATH_MODE
    // Where there is a choice, partial sums must not be rounded to a half type.
    Check(cublasSetMathMode(made, INFINI_OPS_BLAS_MATH_MODE),
          "configuring the BLAS");
#endif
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

auto SumType([[maybe_unused]] DataType dtype) {
#ifdef INFINI_OPS_BLAS_FLOAT16_SUM_TYPE
  if (dtype == DataType::kFloat16) return INFINI_OPS_BLAS_FLOAT16_SUM_TYPE;
#endif
  return kBlasSumType;
}

bool HasHalfScalars(DataType dtype) { return SumType(dtype) != kBlasSumType; }

// A BLAS that has half scalars also writes no wider type than it reads.
bool WidensOutputs() { return !HasHalfScalars(DataType::kFloat16); }

Tensor FloatsLike(Scratch& scratch, const Tensor& like) {
  return {scratch.Take<float>(like.numel()), like.shape(), DataType::kFloat32,
          like.device()};
}

void MultiplyWidened(const Context& context, const MatrixProduct& product) {
  Scratch scratch(context);
  MatrixProduct wide = product;
  wide.y = FloatsLike(scratch, product.y);
  if (product.c) {
    wide.c = wide.y;
    CastTensor(context, *product.c, wide.y);
  }
  if (!WidensOutputs()) {
    wide.a = FloatsLike(scratch, product.a);
    wide.b = FloatsLike(scratch, product.b);
    CastTensor(context, product.a, wide.a);
    CastTensor(context, product.b, wide.b);
  }
  Multiply(scratch.Remainder(), wide);
  CastTensor(context, wide.y, product.y);
}

bool NeedsWidening(const MatrixProduct& product) {
  const DataType dtype = product.a.dtype();
  if (product.y.dtype() == DataType::kFloat32)
    return dtype != DataType::kFloat32 && !WidensOutputs();
  // A BLAS may round the product before it adds `c`.
  return product.c || (HasHalfScalars(dtype) && product.alpha != 1);
}

}  // namespace

bool AddsBias() { return false; }

bool TryAnotherWay(const Context& context, const MatrixProduct& product) {
  if (!NeedsWidening(product)) return false;
  MultiplyWidened(context, product);
  return true;
}

void Run(const Context& context, const Product& product) {
  const auto type = BlasType(product.dtype);
  const auto operation = [](const Matrix& matrix) {
    return matrix.is_transposed != 0 ? CUBLAS_OP_T : CUBLAS_OP_N;
  };
  const Float16 halves[] = {Float16(product.alpha), Float16(product.beta)};
  const float floats[] = {product.alpha, product.beta};
  const auto scalar = [&](int i) -> const void* {
    if (HasHalfScalars(product.dtype)) return &halves[i];
    return &floats[i];
  };
  // The algorithm for half types may round float32 factors.
  const auto algorithm = product.dtype == DataType::kFloat32
                             ? CUBLAS_GEMM_DEFAULT
                             : kBlasHalfAlgorithm;
  const Matrix& a = product.a;
  const Matrix& b = product.b;
  const Matrix& d = product.d;
  Check(cublasGemmStridedBatchedEx(
            HandleOf(context), operation(a), operation(b), AsInt(d.rows),
            AsInt(d.columns), AsInt(a.is_transposed != 0 ? a.rows : a.columns),
            scalar(0), product.a_data, type, AsInt(a.leading_stride),
            a.batch_stride, product.b_data, type, AsInt(b.leading_stride),
            b.batch_stride, scalar(1), product.d_data,
            BlasType(product.d_dtype), AsInt(d.leading_stride), d.batch_stride,
            AsInt(product.batches), SumType(product.dtype), algorithm),
        "the matrix product");
}

}  // namespace infini::ops::cuda::blas
