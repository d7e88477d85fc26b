#ifndef INFINI_OPS_OPS_CHECKS_H_
#define INFINI_OPS_OPS_CHECKS_H_

// The vocabulary of operators' rules. Each check names the argument, what was
// expected and what came.

#include <cstdint>
#include <optional>

#include "core/element_types.h"
#include "core/fail.h"
#include "core/views.h"
#include "infini/ops/operator.h"
#include "infini/ops/scalar.h"

namespace infini::ops::rules {

void RequireRank(const char* name, const Tensor& tensor, size_t rank);
void RequireRank(const char* name, const Tensor& tensor, size_t lowest,
                 size_t highest);
void RequireShape(const char* name, const Tensor& tensor,
                  Span<Tensor::Size> shape);
void RequireBroadcastsTo(const char* name, const Tensor& tensor,
                         Span<Tensor::Size> shape,
                         const char* whose = "the output's");
void RequireUnitLastStride(const char* name, const Tensor& tensor);
void RequireContiguous(const char* name, const Tensor& tensor);
// For a gate and its up projection, side by side in each row.
void RequireTwoHalves(const char* name, const Tensor& tensor);
// For floats of any dtype, one for each element of a row of `rows`.
void RequireRowParameter(const char* name, const Tensor& tensor,
                         const Tensor& rows);
void RequireSingleFloat(const char* name, const Tensor& tensor);
void RequireDtype(const char* name, const Tensor& tensor,
                  Span<DataType> dtypes);

inline void RequireDtype(const char* name, const Tensor& tensor,
                         DataType dtype) {
  if (tensor.dtype() != dtype)
    RequireDtype(name, tensor, Span<DataType>(&dtype, 1));
}

template <typename... Types>
void RequireDtype(const char* name, const Tensor& tensor,
                  TypeList<Types...> types) {
  if (Contains(types, tensor.dtype())) return;
  RequireDtype(name, tensor, {kDataTypeOf<Types>...});
}

// Requires the dtype and shape of `model`.
inline void RequireLike(const char* name, const Tensor& tensor,
                        const Tensor& model) {
  RequireDtype(name, tensor, model.dtype());
  RequireShape(name, tensor, model.shape());
}

// Requires an optional output exactly when `flag` asks for it.
void RequireGivenIf(const char* name, const std::optional<Tensor>& tensor,
                    const char* flag, bool wanted);

void RequireFinite(const char* name, double number);

// For a number that kernels compute with in float32.
void RequireFitsFloat(const char* name, Scalar number);

// For what a norm adds under its root.
void RequireEps(float eps);

// `dim` counted from the front. A 0-d tensor counts as a vector.
int64_t WrapDim(int64_t dim, const Tensor& tensor);

Tensor::Shape BroadcastShapes(Span<Tensor::Size> a, Span<Tensor::Size> b);

// An output with no data yet, on the device of `beside`, for `Infer` to return.
inline Tensor Spec(const Tensor::Shape& shape, DataType dtype,
                   const Tensor& beside) {
  return {nullptr, shape, dtype, beside.device()};
}

inline Tensor Spec(const Tensor::Shape& shape, const Tensor& like) {
  return Spec(shape, like.dtype(), like);
}

// Reads the indices, so it is for CPU kernels, before they write anything.
void RequireIndicesWithin(const char* name, const Tensor& indices,
                          int64_t lowest, int64_t end);

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_CHECKS_H_
