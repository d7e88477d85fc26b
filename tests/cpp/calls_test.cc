// The calling conventions in C++.

#include <infini/ops.h>

#include <vector>

#include "expect.h"

namespace infini::ops {
namespace {

using testing::Expect;
using testing::ExpectError;
using Floats = std::vector<float>;

Tensor ViewOf(Floats& values) { return {values.data(), {values.size()}}; }

void CallsRunEveryOverload() {
  Floats x{1, 2};
  Floats out(2);
  Add::Call(ViewOf(x), ViewOf(x), ViewOf(out));
  Expect(out == Floats{2, 4});
  Add::Call(Handle(), Config(), ViewOf(x), ViewOf(x), -3.0, ViewOf(out));
  Expect(out == Floats{-2, -4});
}

void OptionalsTakeValuesAndNullopt() {
  Floats a{1, 2, 3, 4};
  Floats y(4);
  const Tensor matrix(a.data(), {2, 2});
  Gemm::Call(matrix, matrix, std::nullopt, 2.0F, std::nullopt, 0, 1,
             Tensor(y.data(), {2, 2}));
  Expect(y == Floats{10, 22, 22, 50});
}

void ListsMayBeVectors() {
  Floats q{1, 1};
  Floats v{2, 4};
  Floats out(2);
  std::vector<int32_t> ends{0, 2};
  const auto heads = [](Floats& values) {
    return Tensor(values.data(), {2, 1, 1});
  };
  const Tensor offsets(ends.data(), {2}, DataType::kInt32);
  FlashAttnVarlenFunc::Call(heads(q), heads(q), heads(v), offsets, offsets, {},
                            {}, 2, 2, 0.0, {}, true,
                            std::vector<int64_t>{-1, -1}, 0.0, false, false,
                            heads(out), {}, {});
  Expect(out == Floats{2, 3});
}

void PreparedOperatorsRunLater() {
  Floats x{1, 2};
  Floats y{5, 6};
  Floats out(2);
  const auto mul = Mul::Make(Config(), ViewOf(x), ViewOf(x), ViewOf(out));
  Expect(out == Floats{0, 0} && mul->workspace_size_in_bytes() == 0);
  (*mul)(ViewOf(x), ViewOf(y), ViewOf(out));
  Expect(out == Floats{5, 12});
  Mul::clear_cache();
  (*mul)(Handle(), ViewOf(y), ViewOf(y), ViewOf(out));
  Expect(out == Floats{25, 36});
}

void BadCallsThrowAndWriteNothing() {
  Floats x{1, 2};
  Floats out{7, 7, 7};
  ExpectError(Error::Code::kInvalidValue, "add: `input` must broadcast",
              [&] { Add::Call(ViewOf(x), ViewOf(x), ViewOf(out)); });
  ExpectError(Error::Code::kInvalidType,
              "`out` must have dtype float32, got int32", [&] {
                Add::Make(ViewOf(x), ViewOf(x),
                          Tensor(out.data(), {2}, DataType::kInt32));
              });
  ExpectError(Error::Code::kInvalidValue, "null data pointer", [&] {
    Add::Call(Tensor(nullptr, {3}), ViewOf(out), ViewOf(out));
  });

  Config config;
  config.set_implementation_index(31);
  ExpectError(Error::Code::kInvalidValue, "got 31", [&] {
    Add::Call(Handle(), config, ViewOf(out), ViewOf(out), ViewOf(out));
  });
  Expect(out == Floats{7, 7, 7});
}

// A caller's own tensor type.
class Owning {
 public:
  static Owning Empty(const std::vector<size_t>& shape, DataType dtype,
                      Device device) {
    return Owning(Tensor(nullptr, shape, dtype, device));
  }

  const float* data() const { return values.data(); }
  Span<size_t> shape() const { return layout_.shape(); }
  Span<ptrdiff_t> strides() const { return layout_.strides(); }
  DataType dtype() const { return layout_.dtype(); }
  Device device() const { return layout_.device(); }

  Floats values;

 private:
  explicit Owning(const Tensor& layout)
      : values(layout.numel()), layout_(layout) {}

  Tensor layout_;
};

void CallsWithoutAnOutputReturnOne() {
  Owning x = Owning::Empty({2, 2}, DataType::kFloat32, Device());
  x.values = {1, 2, 3, 4};
  Expect(Add::Call(x, x).values == Floats{2, 4, 6, 8});
  Expect(Add::Call(Handle(), Config(), x, x, 2.0).values ==
         Floats{3, 6, 9, 12});
  Expect(Gemm::Call(x, x).values == Floats{7, 10, 15, 22});
  Expect(SiluAndMul::MakeReturnValue(x).values == Floats{0, 0});
  const Tensor first_row(x.values.data(), {1, 2});
  Expect(ScaledDotProductAttention::Call(x, first_row, first_row).values ==
         Floats{1, 2, 1, 2});
  Owning ids = Owning::Empty({3}, DataType::kInt32, Device());
  Expect(Embedding::Call(ids, x).values == Floats{1, 2, 1, 2, 1, 2});

  const Owning out = Add::MakeReturnValue(x, x);
  Add::Call(x, x, out);
  Expect(out.values == Floats{2, 4, 6, 8});
}

void CallsHaveAddresses() {
  void (*const add)(const Tensor&, const Tensor&, double, const Tensor&) =
      &Add::Call;
  Floats x{1};
  add(ViewOf(x), ViewOf(x), 2, ViewOf(x));
  const auto slots = &Add::active_implementation_indices;
  Expect(x == Floats{3} && slots(Device::Type::kCpu).at(0) == 0);
}

void SlotsAreListed() {
  Expect(RmsNorm::active_implementation_indices(Device::Type::kCpu).at(0) == 0);
  Expect(RmsNorm::active_implementation_indices(Device::Type::kMars).empty());
}

}  // namespace
}  // namespace infini::ops

int main() {
  infini::ops::CallsRunEveryOverload();
  infini::ops::OptionalsTakeValuesAndNullopt();
  infini::ops::ListsMayBeVectors();
  infini::ops::PreparedOperatorsRunLater();
  infini::ops::BadCallsThrowAndWriteNothing();
  infini::ops::CallsWithoutAnOutputReturnOne();
  infini::ops::CallsHaveAddresses();
  infini::ops::SlotsAreListed();
  return testing::failures;
}
