#ifndef INFINI_OPS_NATIVE_SHARED_OPS_ATTENTION_TOKEN_ANGLES_CUH_
#define INFINI_OPS_NATIVE_SHARED_OPS_ATTENTION_TOKEN_ANGLES_CUH_

// Gathers a table with a row for each token, as `rotary_embedding` takes it,
// from separate cosines and sines.

#include "core/views.h"
#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"

namespace infini::ops::shared {

struct TokenAngles {
  Tensor positions;  // 0, 1, 2 and so on.
  Tensor table;
};

namespace detail {

// A position out of range leaves its pair as it is.
template <typename PositionOf>
struct GatherRow {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t token) const {
    const auto position_of_pair = position_of(token);
    float* const row = table + token * 2 * pairs;
    for (int64_t i = team::Lane(); i < pairs; i += team::kSize) {
      const int64_t position = position_of_pair(i);
      const bool exists = InRange(position, rows);
      row[i] = exists ? cosines(position, i) : 1;
      row[pairs + i] = exists ? sines(position, i) : 0;
    }
    if (team::Lane() == 0) tokens[token] = token;
  }

  PositionOf position_of;
  Floats<2> cosines;
  Floats<2> sines;
  int64_t rows;
  int64_t pairs;
  float* table;
  int64_t* tokens;
};

}  // namespace detail

// `position_of(token)(pair)` is a row of the tables, for tokens of that
// `shape`.
template <typename PositionOf>
TokenAngles GatherAngles(Temporaries& temporaries, const Tensor::Shape& shape,
                         const Tensor& cosines, const Tensor& sines,
                         const PositionOf& position_of) {
  const int64_t pairs = Extent(cosines, 1);
  const Tensor tokens = temporaries.Take(shape, DataType::kInt64);
  const Tensor table =
      temporaries.Take({Numel(tokens), 2 * pairs}, DataType::kFloat32);
  ForEachRow(temporaries.context(), Numel(tokens), 2 * pairs,
             detail::GatherRow<PositionOf>{
                 position_of, cosines, sines, Extent(cosines, 0), pairs,
                 table.data<float>(), tokens.data<int64_t>()});
  return {tokens, table};
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_ATTENTION_TOKEN_ANGLES_CUH_
