#ifndef INFINI_OPS_COMPAT_DATA_TYPES_H_
#define INFINI_OPS_COMPAT_DATA_TYPES_H_

// The 16-bit floats as the host stores them, and lists of dtypes.

#include "infini/ops/compat/half_float.h"
#include "infini/ops/data_type.h"

namespace infini::ops {

using Float16 = detail::HalfFloat<DataType::kFloat16>;
using BFloat16 = detail::HalfFloat<DataType::kBFloat16>;

template <DataType... kDtypes>
struct DataTypeList {};

using FloatTypes = DataTypeList<DataType::kFloat32, DataType::kFloat64>;
using ReducedFloatTypes = DataTypeList<DataType::kFloat16, DataType::kBFloat16>;
using IntTypes = DataTypeList<DataType::kInt8, DataType::kInt16,
                              DataType::kInt32, DataType::kInt64>;
using UIntTypes = DataTypeList<DataType::kUInt8, DataType::kUInt16,
                               DataType::kUInt32, DataType::kUInt64>;
using AllTypes =
    DataTypeList<DataType::kFloat32, DataType::kFloat64, DataType::kFloat16,
                 DataType::kBFloat16, DataType::kInt8, DataType::kInt16,
                 DataType::kInt32, DataType::kInt64, DataType::kUInt8,
                 DataType::kUInt16, DataType::kUInt32, DataType::kUInt64>;

}  // namespace infini::ops

#endif  // INFINI_OPS_COMPAT_DATA_TYPES_H_
