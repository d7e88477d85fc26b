#include <cstring>
#include <functional>
#include <memory>
#include <string_view>

#include "core/fail.h"
#include "native/cuda/devices.h"
#include "native/nvidia/ops/matmul/plan.h"

namespace infini::ops::nvidia {

namespace {

constexpr size_t kSets = 128;
constexpr size_t kWays = 4;
constexpr uint64_t kMostWorkspaceBytes = uint64_t{32} << 20;

template <typename Setter, typename Descriptor, typename Attribute, typename T>
void Set(Setter setter, Descriptor& descriptor, Attribute attribute, T value) {
  CublasLt::Get().Check(setter(&descriptor, attribute, &value, sizeof(value)),
                        "describing a matrix product");
}

void Describe(const BlasProblem& problem, const cuda::blas::Matrix& matrix,
              cublasLtMatrixLayoutOpaque_t& layout) {
  const CublasLt& api = CublasLt::Get();
  api.Check(api.init_layout(&layout, sizeof(layout),
                            static_cast<cudaDataType>(problem.dtype),
                            matrix.rows, matrix.columns, matrix.leading_stride),
            "describing a matrix");
  Set(api.set_layout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
      static_cast<int32_t>(problem.batches));
  Set(api.set_layout, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
      matrix.batch_stride);
}

void Describe(const BlasProblem& problem,
              cublasLtMatmulDescOpaque_t& operation) {
  const CublasLt& api = CublasLt::Get();
  api.Check(
      api.init_operation(&operation, sizeof(operation),
                         static_cast<cublasComputeType_t>(problem.compute_type),
                         CUDA_R_32F),
      "describing a matrix product");
  Set(api.set_operation, operation, CUBLASLT_MATMUL_DESC_TRANSA,
      problem.a.is_transposed != 0 ? CUBLAS_OP_T : CUBLAS_OP_N);
  Set(api.set_operation, operation, CUBLASLT_MATMUL_DESC_TRANSB,
      problem.b.is_transposed != 0 ? CUBLAS_OP_T : CUBLAS_OP_N);
  Set(api.set_operation, operation, CUBLASLT_MATMUL_DESC_EPILOGUE,
      problem.has_bias != 0 ? CUBLASLT_EPILOGUE_BIAS
                            : CUBLASLT_EPILOGUE_DEFAULT);
}

void Describe(const BlasProblem& problem,
              cublasLtMatmulPreferenceOpaque_t& preference) {
  const CublasLt& api = CublasLt::Get();
  api.Check(api.init_preference(&preference, sizeof(preference)),
            "describing a matrix product");
  Set(api.set_preference, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
      kMostWorkspaceBytes);
  const auto prefer = [&](auto attribute, int64_t value) {
    Set(api.set_preference, preference, attribute,
        static_cast<uint32_t>(value));
  };
  // Parts of a split sum stay in float, and are added in a fixed order.
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
         CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, problem.a.alignment);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, problem.b.alignment);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, problem.d.alignment);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, problem.d.alignment);
}

void MakePlan(const Context& context, const BlasProblem& problem,
              BlasPlan& plan) {
  const CublasLt& api = CublasLt::Get();
  const cuda::RelaxedCapture relaxed;
  plan.problem = {};  // It matches nothing unless this succeeds.
  cublasLtMatmulPreferenceOpaque_t preference;
  Describe(problem, preference);
  Describe(problem, plan.operation);
  Describe(problem, problem.a, plan.a);
  Describe(problem, problem.b, plan.b);
  Describe(problem, problem.d, plan.d);
  int found = 0;
  api.Check(api.choose_algorithm(api.HandleOf(context), &plan.operation,
                                 &plan.a, &plan.b, &plan.d, &plan.d,
                                 &preference, 1, &plan.choice, &found),
            "choosing a matrix product's algorithm");
  if (found == 0) FailUnsupported("cuBLASLt has no algorithm for this product");
  plan.problem = problem;
}

}  // namespace

BlasPlan& PlanFor(const Context& context, const BlasProblem& problem) {
  struct Bucket {
    BlasPlan plans[kWays];
    size_t next;
  };
  thread_local const auto kCache = std::make_unique<Bucket[]>(kSets);
  const std::string_view bytes(reinterpret_cast<const char*>(&problem),
                               sizeof(problem));
  Bucket& set = kCache[std::hash<std::string_view>()(bytes) % kSets];
  for (BlasPlan& plan : set.plans) {
    if (std::memcmp(&plan.problem, &problem, sizeof(problem)) == 0) return plan;
  }
  BlasPlan& plan = set.plans[set.next++ % kWays];
  MakePlan(context, problem, plan);
  return plan;
}

}  // namespace infini::ops::nvidia
