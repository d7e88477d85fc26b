#include "core/overlap.h"

#include <cstdint>
#include <cstdlib>

#include "core/host_device.h"

namespace infini::ops {
namespace {

constexpr int kSearchSteps = 1 << 16;

// The sums of step * x over several terms, each x within [0, its limit].
class Sums {
 public:
  // Adds a term whose x lies within [low, high].
  void Add(int64_t step, int64_t low, int64_t high) {
    if (step < 0) return Add(-step, -high, -low);
    base_ += step * low;
    if (step == 0 || low == high) return;
    int i = 0;
    while (i < count_ && terms_[i].step > step) ++i;
    if (i == count_ || terms_[i].step != step) {
      for (int j = count_++; j > i; --j) terms_[j] = terms_[j - 1];
      terms_[i] = {step, 0};
    }
    terms_[i].limit += high - low;
    reach_ += step * (high - low);
  }

  // Whether some sum lies within [low, high].
  bool Hits(int64_t low, int64_t high) {
    return Search(0, low - base_, high - base_, reach_);
  }

 private:
  struct Term {
    int64_t step;
    int64_t limit;
  };

  // Largest steps first: the rest can then make up for few values of x.
  bool Search(int i, int64_t low, int64_t high, int64_t reach) {
    if (high < 0 || low > reach) return false;
    if (i == count_) return true;
    const auto [step, limit] = terms_[i];
    const int64_t rest = reach - step * limit;
    const int64_t last = Min(limit, high / step);
    for (int64_t x = CeilDiv(Max<int64_t>(low - rest, 0), step);
         x <= last && --budget_ > 0; ++x) {
      if (Search(i + 1, low - x * step, high - x * step, rest)) return true;
    }
    return false;
  }

  Term terms_[2 * kMaxRank];
  int count_ = 0;
  int budget_ = kSearchSteps;
  int64_t base_ = 0;
  int64_t reach_ = 0;
};

int64_t LastIndex(const Tensor& tensor, size_t dim) {
  return static_cast<int64_t>(tensor.shape()[dim]) - 1;
}

}  // namespace

bool OverlapsItself(const Tensor& tensor) {
  // Two indices that meet first differ in some dimension.
  for (size_t first = 0; first < tensor.ndim(); ++first) {
    if (LastIndex(tensor, first) == 0) continue;
    Sums differences;
    for (size_t dim = first; dim < tensor.ndim(); ++dim) {
      const int64_t last = LastIndex(tensor, dim);
      differences.Add(tensor.strides()[dim], dim == first ? 1 : -last, last);
    }
    if (differences.Hits(0, 0)) return true;
  }
  return false;
}

bool Overlap(const Tensor& a, const Tensor& b) {
  const auto a_size = static_cast<int64_t>(a.element_size());
  const auto b_size = static_cast<int64_t>(b.element_size());
  Sums differences;
  for (size_t dim = 0; dim < a.ndim(); ++dim) {
    differences.Add(a.strides()[dim] * a_size, 0, LastIndex(a, dim));
  }
  for (size_t dim = 0; dim < b.ndim(); ++dim) {
    differences.Add(-b.strides()[dim] * b_size, 0, LastIndex(b, dim));
  }
  const int64_t gap = reinterpret_cast<intptr_t>(b.data()) -
                      reinterpret_cast<intptr_t>(a.data());
  return differences.Hits(gap - a_size + 1, gap + b_size - 1);
}

bool SameElements(const Tensor& a, const Tensor& b) {
  if (a.data() != b.data() || a.element_size() != b.element_size() ||
      a.numel() != b.numel()) {
    return false;
  }
  // Aligned at the back, as broadcasting does.
  const auto rank = static_cast<int64_t>(Min(a.ndim(), b.ndim()));
  for (int64_t dim = -rank; dim < 0; ++dim) {
    if (a.size(dim) != b.size(dim)) return false;
    if (a.size(dim) != 1 && a.stride(dim) != b.stride(dim)) return false;
  }
  return true;
}

}  // namespace infini::ops
