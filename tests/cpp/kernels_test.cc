// The CPU kernels against plain loops in double, for machines and emulators
// where the Python tests cannot run.

#include <infini/ops.h>

#include <cmath>
#include <random>
#include <vector>

#include "expect.h"

namespace infini::ops {
namespace {

using testing::Expect;
using Doubles = std::vector<double>;

// A tensor of random values, which owns its memory.
class Array {
 public:
  Array(const Tensor::Shape& shape, DataType dtype)
      : storage_(Tensor(nullptr, shape).numel()),
        view_(storage_.data(), shape, dtype) {
    static std::mt19937 generator;
    std::normal_distribution<float> normal;
    std::vector<float> values(storage_.size());
    for (float& value : values) value = normal(generator);
    Cast::Call(Tensor(values.data(), shape), view_);
  }

  operator const Tensor&() const { return view_; }

  Doubles Values() const {
    Doubles values(storage_.size());
    Cast::Call(view_, Tensor(values.data(), view_.shape(), DataType::kFloat64));
    return values;
  }

  // `absolute` allows for cancellation in float sums.
  bool Matches(const Doubles& expected, double absolute) const {
    const double relative = view_.dtype() == DataType::kBFloat16  ? 0x1p-7
                            : view_.dtype() == DataType::kFloat16 ? 0x1p-10
                                                                  : 2e-6;
    const Doubles actual = Values();
    bool matches = actual.size() == expected.size();
    for (size_t i = 0; matches && i < actual.size(); ++i) {
      matches = std::abs(actual[i] - expected[i]) <=
                relative * std::abs(expected[i]) + absolute;
    }
    return matches;
  }

 private:
  std::vector<float> storage_;
  Tensor view_;
};

double Dot(const double* a, const double* b, size_t length) {
  double sum = 0;
  for (size_t i = 0; i < length; ++i) sum += a[i] * b[i];
  return sum;
}

void LinearMatches(DataType dtype, size_t m) {
  constexpr size_t kN = 77;
  constexpr size_t kK = 301;
  const Array x({m, kK}, dtype);
  const Array weight({kN, kK}, dtype);
  const Array out({m, kN}, dtype);
  Linear::Call(x, weight, std::nullopt, out);
  const Doubles a = x.Values();
  const Doubles b = weight.Values();
  Doubles expected;
  for (size_t i = 0; i < m * kN; ++i)
    expected.push_back(Dot(&a[i / kN * kK], &b[i % kN * kK], kK));
  Expect(out.Matches(expected, 1e-4));
}

void RowsMatch(DataType dtype) {
  constexpr size_t kWidth = 206;
  const Array x({kWidth}, dtype);
  const Array weight({kWidth}, dtype);
  const Array out({kWidth}, dtype);
  const Array gated({kWidth / 2}, dtype);
  const Doubles a = x.Values();
  const Doubles b = weight.Values();
  Doubles expected(kWidth);

  RmsNorm::Call(x, weight, 0.5F, out);
  const double scale =
      1 / std::sqrt(Dot(a.data(), a.data(), kWidth) / kWidth + 0.5);
  for (size_t i = 0; i < kWidth; ++i) expected[i] = a[i] * b[i] * scale;
  Expect(out.Matches(expected, 1e-6));

  Softmax::Call(x, -1, std::nullopt, out);
  double total = 0;
  for (const double value : a) total += std::exp(value);
  for (size_t i = 0; i < kWidth; ++i) expected[i] = std::exp(a[i]) / total;
  Expect(out.Matches(expected, 1e-6));

  SiluAndMul::Call(x, gated);
  expected.resize(kWidth / 2);
  for (size_t i = 0; i < kWidth / 2; ++i)
    expected[i] = a[i] / (1 + std::exp(-a[i])) * a[kWidth / 2 + i];
  Expect(gated.Matches(expected, 1e-6));
}

void AttentionMatches(DataType dtype, size_t queries) {
  constexpr size_t kKeys = 101;
  constexpr size_t kHeads = 2;
  constexpr size_t kSize = 42;
  const Array q({size_t{1}, queries, kHeads, kSize}, dtype);
  const Array k({size_t{1}, kKeys, kHeads, kSize}, dtype);
  const Array v({size_t{1}, kKeys, kHeads, kSize}, dtype);
  const Array out({size_t{1}, queries, kHeads, kSize}, dtype);
  FlashAttnWithKvcache::Call(q, k, v, out);
  const Doubles rows = q.Values();
  const Doubles keys = k.Values();
  const Doubles values = v.Values();
  Doubles expected(rows.size());
  for (size_t row = 0; row < queries * kHeads; ++row) {
    double* const sums = &expected[row * kSize];
    double total = 0;
    for (size_t key = row % kHeads; key < kKeys * kHeads; key += kHeads) {
      const double weight =
          std::exp(Dot(&rows[row * kSize], &keys[key * kSize], kSize) /
                   std::sqrt(kSize));
      total += weight;
      for (size_t i = 0; i < kSize; ++i)
        sums[i] += weight * values[key * kSize + i];
    }
    for (size_t i = 0; i < kSize; ++i) sums[i] /= total;
  }
  Expect(out.Matches(expected, 1e-5));
}

}  // namespace
}  // namespace infini::ops

int main() {
  using infini::ops::DataType;
  for (const DataType dtype :
       {DataType::kFloat32, DataType::kFloat16, DataType::kBFloat16}) {
    infini::ops::RowsMatch(dtype);
    for (const size_t rows : {1, 7, 45}) {
      infini::ops::LinearMatches(dtype, rows);
      infini::ops::AttentionMatches(dtype, rows);
    }
  }
  return testing::failures;
}
