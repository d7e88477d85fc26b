// The time of a tiny C++ call on the CPU: checks, dispatch and kernel.

#include <infini/ops.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace {

template <typename Call>
void Report(const char* name, Call call) {
  constexpr int kRounds = 21;
  constexpr int kCalls = 100000;
  double nanoseconds[kRounds];
  for (double& each : nanoseconds) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kCalls; ++i) call();
    const std::chrono::duration<double, std::nano> elapsed =
        std::chrono::steady_clock::now() - start;
    each = elapsed.count() / kCalls;
  }
  std::sort(nanoseconds, nanoseconds + kRounds);
  std::printf("%-16s %5.1f ns\n", name, nanoseconds[kRounds / 2]);
}

}  // namespace

int main() {
  namespace ops = infini::ops;
  float data[3][16] = {};
  const ops::Tensor x(data[0], {16});
  const ops::Tensor y(data[1], {16});
  const ops::Tensor out(data[2], {16});
  const ops::Tensor row(data[0], {1, 16});
  const ops::Tensor out_row(data[2], {1, 16});
  Report("add 16", [&] { ops::Add::Call(x, y, out); });
  Report("rms_norm 1x16", [&] { ops::RmsNorm::Call(row, y, out_row); });
}
