// Scalars in C++.

#include <infini/ops/operators/add.h>

#include <cstdint>
#include <limits>
#include <optional>

#include "expect.h"

namespace infini::ops {
namespace {

using testing::Expect;
using testing::ExpectError;

constexpr int64_t kLarge = (int64_t{1} << 62) - 1;

template <typename T>
Tensor ViewOf(T& value, DataType dtype = DataType::kInt64) {
  return {&value, {1}, dtype};
}

void IntegersStayExact() {
  int64_t one = 1;
  int64_t out = 0;
  Add::Call(ViewOf(one), ViewOf(one), kLarge, ViewOf(out));
  Expect(out == kLarge + 1);

  const auto add = Add::Make(ViewOf(one), ViewOf(one), kLarge, ViewOf(out));
  (*add)(ViewOf(one), ViewOf(one), kLarge - 2, ViewOf(out));
  Expect(out == kLarge - 1);
  (*add)(Handle(), ViewOf(one), ViewOf(one), -kLarge, ViewOf(out));
  Expect(out == 1 - kLarge);
  (*add)(ViewOf(one), ViewOf(one), 2, ViewOf(out));
  Expect(out == 3);

  constexpr uint64_t kLargest = std::numeric_limits<uint64_t>::max();
  uint64_t bits = 1;
  const Tensor wide = ViewOf(bits, DataType::kUInt64);
  Add::Call(wide, wide, kLargest - 1, wide);
  Expect(bits == kLargest);
}

void FloatsMustHoldTheScalar() {
  float value = 1;
  const Tensor x = ViewOf(value, DataType::kFloat32);
  ExpectError(Error::Code::kInvalidValue, "`alpha` must fit float32",
              [&] { Add::Call(x, x, 1e39, x); });
}

class OwnAdd : public Add {
 public:
  void operator()(Tensor /*input*/, Tensor /*other*/, double alpha,
                  Tensor out) const override {
    *out.data<int64_t>() = -static_cast<int64_t>(alpha);
  }
  using Add::operator();
};

void AnOverrideThatTakesADoubleGetsIntegersToo() {
  int64_t out = 0;
  const OwnAdd own;
  const Add& add = own;
  add(ViewOf(out), ViewOf(out), int64_t{7}, ViewOf(out));
  Expect(out == -7);
  own(ViewOf(out), ViewOf(out), 8.0, ViewOf(out));
  Expect(out == -8);
}

void WhatConvertsToDoubleIsAScalar() {
  struct Half {
    operator float() const { return 0.5F; }
  };
  const std::optional<Scalar> half = std::optional<double>(Scalar(Half()));
  Expect(half && *half == 0.5 && !half->is_integer());
}

}  // namespace
}  // namespace infini::ops

int main() {
  infini::ops::IntegersStayExact();
  infini::ops::FloatsMustHoldTheScalar();
  infini::ops::AnOverrideThatTakesADoubleGetsIntegersToo();
  infini::ops::WhatConvertsToDoubleIsAScalar();
  return testing::failures;
}
