// The grids that split attention's keys, on devices of every size.

#include "native/nvidia/ops/attention/split/teams.h"

#include <random>

#include "expect.h"
#include "native/nvidia/ops/attention/cluster/occupancy.h"

namespace {

using testing::Expect;

void TestClustersFitHoweverGpcsAreFilled() {
  std::mt19937 random(0);
  for (int trial = 0; trial < 10000; ++trial) {
    const int blocks = 1 << trial % 4;
    const unsigned most_pairs = 1 + random() % 9;
    int multiprocessors = 0;
    int clusters = 0;
    for (int gpc = 0; gpc < 8; ++gpc) {
      const auto own = static_cast<int>(2 * (random() % (most_pairs + 1)));
      multiprocessors += own;
      clusters += own / blocks;
    }
    Expect(infini::ops::nvidia::ClustersAtOnce(multiprocessors, blocks) <=
           clusters);
  }
}

}  // namespace

int main() {
  TestClustersFitHoweverGpcsAreFilled();
  using infini::ops::nvidia::TeamsFor;
  for (int multiprocessors = 1; multiprocessors <= 144; ++multiprocessors) {
    for (int kv_heads = 1; kv_heads <= 128; ++kv_heads) {
      const auto [size, count] = TeamsFor(kv_heads, multiprocessors);
      Expect(count >= 1 && kv_heads % size == 0);
      Expect(size * count <= multiprocessors);
      Expect(size * (count + 1) > multiprocessors);
    }
  }
  Expect(TeamsFor(8, 132).size == 8 && TeamsFor(8, 6).size == 4);
  return testing::failures;
}
