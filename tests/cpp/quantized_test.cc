// The CPU's quantized products against plain loops in double, for machines and
// emulators where the Python tests cannot run. The weights come from
// `quantized_embedding`, which shares no vector code with them.

#include <infini/ops.h>

#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "expect.h"

namespace infini::ops {
namespace {

using testing::Expect;

constexpr size_t kRows = 37;
constexpr size_t kChannels = 768;

struct Format {
  const char* type;
  size_t block_bytes;
  size_t block_weights;
  size_t scale_byte;
};

constexpr Format kFormats[] = {{"Q4_0", 18, 32, 0},
                               {"Q5_1", 24, 32, 0},
                               {"Q8_0", 34, 32, 0},
                               {"Q4_K", 144, 256, 0},
                               {"Q6_K", 210, 256, 208}};

class Weight {
 public:
  explicit Weight(const Format& format) : values(kRows * kChannels) {
    const size_t row = kChannels / format.block_weights * format.block_bytes;
    std::vector<uint8_t> bytes(kRows * row);
    std::mt19937 generator;
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(generator());
    // The upper bytes of a scale, and of a minimum if one follows it.
    for (size_t block = 0; block < bytes.size(); block += format.block_bytes) {
      bytes[block + format.scale_byte + 1] = 0x20;
      bytes[block + 3] = 0xa0;
    }
    const Tensor stored(bytes.data(), Tensor::Shape{kRows, row},
                        DataType::kUInt8);
    const Tensor& none = stored;
    for (const auto& spec :
         PackGguf::Infer({stored, format.type, none, none, none, none, none})) {
      auto& memory =
          storage_.emplace_back(spec->numel() * spec->element_size());
      packed.emplace_back(memory.data(), spec->shape(), spec->dtype());
    }
    PackGguf::Call(stored, format.type, packed[0], packed[1], packed[2],
                   packed[3], packed[4]);
    std::vector<int64_t> rows(kRows);
    std::iota(rows.begin(), rows.end(), 0);
    QuantizedEmbedding::Call(
        Tensor(rows.data(), Tensor::Shape{kRows}, DataType::kInt64), packed[0],
        packed[1], packed[2], packed[3], packed[4],
        Tensor(values.data(), Tensor::Shape{kRows, kChannels}));
  }

  std::vector<Tensor> packed;
  std::vector<float> values;

 private:
  std::vector<std::vector<char>> storage_;
};

void ProductMatches(const Weight& weight, size_t tokens, bool int8_input) {
  // Whole numbers that reach 127 in each block, which int8 holds.
  std::mt19937 generator;
  std::uniform_int_distribution<int> steps(-127, 127);
  std::vector<float> x(tokens * kChannels);
  for (size_t i = 0; i < x.size(); ++i)
    x[i] = i % 16 == 5 ? -127 : steps(generator);
  std::vector<float> out(tokens * kRows);
  const std::vector<Tensor>& packed = weight.packed;
  QuantizedLinear::Call(Tensor(x.data(), Tensor::Shape{tokens, kChannels}),
                        packed[0], packed[1], packed[2], packed[3], packed[4],
                        std::nullopt, std::nullopt, std::nullopt, 0.0F, false,
                        int8_input,
                        Tensor(out.data(), Tensor::Shape{tokens, kRows}));
  bool matches = true;
  for (size_t i = 0; i < out.size(); ++i) {
    double sum = 0;
    double magnitude = 0;
    for (size_t k = 0; k < kChannels; ++k) {
      const double term = double{x[i / kRows * kChannels + k]} *
                          weight.values[i % kRows * kChannels + k];
      sum += term;
      magnitude += std::abs(term);
    }
    matches &= magnitude > 0 && std::abs(out[i] - sum) <= 0x1p-21 * magnitude;
  }
  Expect(matches);
}

}  // namespace
}  // namespace infini::ops

int main() {
  for (const infini::ops::Format& format : infini::ops::kFormats) {
    const infini::ops::Weight weight(format);
    for (const size_t tokens : {1, 7, 30}) {
      infini::ops::ProductMatches(weight, tokens, false);
      infini::ops::ProductMatches(weight, tokens, true);
    }
  }
  return testing::failures;
}
