// The integer conversions of `Float64`, against the processor's.

#include "core/float64.h"

#include <cmath>
#include <random>

#include "expect.h"

namespace infini::ops {
namespace {

using testing::Expect;

void ExpectNarrows(double value) {
  const auto narrow = static_cast<float>(BitCast<Float64>(value));
  Expect(std::isnan(value) ? std::isnan(narrow)
                           : BitCast<uint32_t>(narrow) ==
                                 BitCast<uint32_t>(static_cast<float>(value)));
  Expect(BitCast<Float64>(value).is_fraction() == (value > 0 && value < 1));
}

void ExpectConvertsAround(float value) {
  const double wide = value;
  const Float64 stored(value);
  Expect(std::isnan(value) ? std::isnan(BitCast<double>(stored))
                           : stored == BitCast<Float64>(wide));
  const double tie = (wide + std::nextafter(value, kInfinity)) / 2;
  for (const double each :
       {wide, tie, std::nextafter(tie, 0.0), std::nextafter(tie, 2 * tie)})
    ExpectNarrows(each);
}

void ConversionsAreTheProcessors() {
  for (const float edge :
       {0.0F, 0x1p-149F, 0x1p-126F, 1.0F, 0x1.fffffep127F, kInfinity, NAN}) {
    ExpectConvertsAround(edge);
    ExpectConvertsAround(-edge);
  }
  std::mt19937_64 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int i = 0; i < 100000; ++i) {
    ExpectConvertsAround(BitCast<float>(static_cast<uint32_t>(random())));
    ExpectNarrows(BitCast<double>(random()));
  }
}

}  // namespace
}  // namespace infini::ops

int main() {
  infini::ops::ConversionsAreTheProcessors();
  return testing::failures == 0 ? 0 : 1;
}
