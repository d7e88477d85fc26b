// Runs a layer with made-up weights on `cpu` or `cuda`, and prints the last
// token's hidden state.

#include <cmath>
#include <cstdio>
#include <numeric>
#include <string_view>

#include "layer.h"
#include "memory.h"

namespace {

using ops::DataType;
using Shape = ops::Tensor::Shape;

constexpr size_t kTokens = 24;
constexpr size_t kHidden = 256;
constexpr size_t kMlp = 512;
constexpr size_t kHeads = 4;
constexpr size_t kKvHeads = 2;
constexpr size_t kHead = 64;
constexpr size_t kPage = 16;
constexpr size_t kWorkspaceBytes = 32 << 20;

class Tensors {
 public:
  explicit Tensors(Memory& memory) : memory_(memory) {}

  ops::Tensor Empty(const Shape& shape, DataType dtype = DataType::kBFloat16) {
    const ops::Tensor layout(nullptr, shape, dtype);
    return {memory_.Allocate(layout.numel() * layout.element_size()), shape,
            dtype, memory_.device()};
  }

  template <typename T>
  ops::Tensor Upload(const std::vector<T>& values, const Shape& shape,
                     DataType dtype) {
    const ops::Tensor tensor = Empty(shape, dtype);
    memory_.Copy(tensor.data(), values.data(), values.size() * sizeof(T));
    return tensor;
  }

  // In place of a checkpoint: element i is scale * sin(i * i).
  ops::Tensor MadeUp(const Shape& shape, double scale) {
    std::vector<float> wide(ops::Tensor(nullptr, shape).numel());
    for (size_t i = 0; i < wide.size(); ++i)
      wide[i] =
          static_cast<float>(scale * std::sin(static_cast<double>(i * i)));
    std::vector<uint16_t> narrow(wide.size());
    ops::Cast::Call(ops::Tensor(wide.data(), shape),
                    ops::Tensor(narrow.data(), shape, DataType::kBFloat16));
    return Upload(narrow, shape, DataType::kBFloat16);
  }

 private:
  Memory& memory_;
};

Prompt MakePrompt(Tensors& tensors) {
  std::vector<int64_t> counting(kTokens);
  std::iota(counting.begin(), counting.end(), 0);
  std::vector<float> cos_sin(kTokens * kHead);
  for (size_t token = 0; token < kTokens; ++token) {
    for (size_t i = 0; i < kHead / 2; ++i) {
      const double angle = static_cast<double>(token) *
                           std::pow(1e4, -2.0 * static_cast<double>(i) / kHead);
      cos_sin[token * kHead + i] = static_cast<float>(std::cos(angle));
      cos_sin[token * kHead + kHead / 2 + i] =
          static_cast<float>(std::sin(angle));
    }
  }
  const ops::Tensor positions =
      tensors.Upload(counting, {kTokens}, DataType::kInt64);
  return {positions, positions,
          tensors.Upload<int32_t>({0, kTokens}, {2}, DataType::kInt32),
          tensors.Upload<int32_t>({0, 1}, {1, 2}, DataType::kInt32),
          tensors.Upload(cos_sin, {kTokens, kHead}, DataType::kFloat32)};
}

void Run(Memory&& memory) {
  Tensors tensors(memory);
  constexpr size_t kQkv = (kHeads + 2 * kKvHeads) * kHead;
  const Shape cache{2, kPage, kKvHeads, kHead};
  const Layer layer{tensors.MadeUp({kHidden}, 1),
                    tensors.MadeUp({kQkv, kHidden}, 0.1),
                    tensors.MadeUp({kHidden, kHeads * kHead}, 0.1),
                    tensors.MadeUp({kHidden}, 1),
                    tensors.MadeUp({2 * kMlp, kHidden}, 0.1),
                    tensors.MadeUp({kHidden, kMlp}, 0.1),
                    tensors.Empty(cache),
                    tensors.Empty(cache)};
  const Activations x{
      tensors.MadeUp({kTokens, kHidden}, 1), tensors.Empty({kTokens, kQkv}),
      tensors.Empty({kTokens, kHeads * kHead}), tensors.Empty({kTokens, kMlp})};

  ops::Handle handle;
  handle.set_stream(memory.stream());
  handle.set_workspace(memory.Allocate(kWorkspaceBytes));
  handle.set_workspace_size_in_bytes(kWorkspaceBytes);
  Forward(handle, layer, MakePrompt(tensors), x);

  const ops::Tensor last = tensors.Empty({kHidden}, DataType::kFloat32);
  ops::Cast::Call(handle, ops::Config(), x.hidden[kTokens - 1], last);
  float values[kHidden];
  memory.Copy(values, last.data(), sizeof(values));
  for (const float value : values) std::printf("%g\n", value);
}

}  // namespace

int main(int count, char** arguments) try {
  const std::string_view device = count > 1 ? arguments[1] : "cpu";
  if (device == "cpu") {
    Run(Memory());
#ifdef WITH_CUDA
  } else if (device == "cuda") {
    Run(CudaMemory());
#endif
  } else {
    throw std::runtime_error(
        "the device must be cpu or, if built with it, cuda");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
