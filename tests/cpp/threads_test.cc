// The CPU's threads on a machine that they do not have to themselves.

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <thread>
#include <vector>

#include "expect.h"
#include "native/cpu/crowding.h"
#include "native/cpu/pool.h"
#include "native/cpu/quota.h"

namespace {

namespace cpu = infini::ops::cpu;
namespace fs = std::filesystem;
using std::chrono::milliseconds;
using testing::Expect;

// `files` lie under /sys/fs/cgroup.
std::optional<int> QuotaOf(const char* groups,
                           const std::map<std::string, std::string>& files) {
  std::string root = fs::temp_directory_path() / "quota-XXXXXX";
  Expect(mkdtemp(root.data()) != nullptr);
  const auto write = [](const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  };
  write(fs::path(root) / "proc/self/cgroup", groups);
  for (const auto& [name, text] : files)
    write(fs::path(root) / "sys/fs/cgroup" / name, text);
  const std::optional<int> quota = cpu::CoreQuota(root);
  fs::remove_all(root);
  return quota;
}

void TestQuotas() {
  Expect(!cpu::CoreQuota("/no/such/folder"));
  Expect(!QuotaOf("0::/", {{"cpu.max", "max 100000"}}));
  Expect(QuotaOf("0::/", {{"cpu.max", "400000 100000"}}) == 4);
  Expect(QuotaOf("0::/", {{"cpu.max", "150000 100000"}}) == 2);
  Expect(QuotaOf("0::/", {{"cpu.max", "1000 100000"}}) == 1);
  Expect(QuotaOf("0::/a b/c:d", {{"a b/c:d/cpu.max", "30000 10000"}}) == 3);
  Expect(QuotaOf("0::/pod/box", {{"pod/cpu.max", "200000 100000"},
                                 {"pod/box/cpu.max", "800000 100000"}}) == 2);

  const auto v1 = [](const char* groups, const char* quota) {
    return QuotaOf(groups, {{"cpu/cpu.cfs_quota_us", quota},
                            {"cpu/cpu.cfs_period_us", "100000"}});
  };
  Expect(v1("5:memory:/x\n4:cpu,cpuacct:/docker/x\n0::/", "300000") == 3);
  Expect(!v1("4:cpu:/", "-1"));
  Expect(!v1("4:cpuset:/\n3:cpuacct:/", "300000"));
}

void TestBackoff() {
  cpu::Crowding crowding;
  auto now = cpu::Crowding::Clock::now();
  int preemptions = 1;
  // A stall, after `gap` of calm; gives how long it keeps teams away.
  const auto stall = [&](int gap, int new_preemptions) {
    now += milliseconds(gap);
    crowding.NoteStall(now, preemptions += new_preemptions);
    int held = 0;
    for (; crowding.HoldsAt(now); now += milliseconds(1)) ++held;
    return held;
  };
  Expect(!crowding.HoldsAt(now));
  for (int i = 0; i < 3; ++i) Expect(stall(5, 0) == 0);    // Uneven work.
  for (int i = 0; i < 3; ++i) Expect(stall(500, 1) == 0);  // Rare hiccups.
  for (const int held : {25, 100, 400, 1600, 2000, 2000})
    Expect(stall(5, 1) == held);
  Expect(stall(500, 1) == 0);
}

template <typename Work>
void InPool(int workers, Work work) {
  cpu::RunInPool(
      workers, [](void* erased) { (*static_cast<Work*>(erased))(); }, &work);
}

sem_t frozen;
sem_t thawed;

// Hangs if it fails.
void TestACallDoesNotWaitForAnAbsentWorker() {
  std::atomic<pid_t> worker{0};
  InPool(1, [&] {
    if (gettid() != getpid()) worker = gettid();
    while (worker == 0) std::this_thread::yield();
  });
  for (std::string state; state != "S"; std::this_thread::yield()) {
    std::ifstream("/proc/self/task/" + std::to_string(worker) + "/stat") >>
        state >> state >> state;
  }
  sem_init(&frozen, 0, 0);
  sem_init(&thawed, 0, 0);
  std::signal(SIGUSR1, [](int) {
    sem_post(&frozen);
    sem_wait(&thawed);
  });
  tgkill(getpid(), worker, SIGUSR1);
  sem_wait(&frozen);
  int calls = 0;
  for (int i = 0; i < 100; ++i) InPool(1, [&] { ++calls; });
  Expect(calls == 100);
  sem_post(&thawed);
}

void TestCallersAtOnceGetAllTheirWorkDone() {
  std::atomic<int> faults{0};
  const auto call_often = [&](int seed) {
    std::minstd_rand random(seed);
    for (int call = 0; call < 2000; ++call) {
      const int workers = static_cast<int>(random() % 6);
      std::vector<int> visits(random() % 2000);
      std::atomic<size_t> next{0};
      std::atomic<int> threads{0};
      InPool(workers, [&] {
        ++threads;
        for (size_t i = next++; i < visits.size(); i = next++) ++visits[i];
      });
      if (visits != std::vector<int>(visits.size(), 1) || threads > workers + 1)
        ++faults;
    }
  };
  std::thread other(call_often, 1);
  call_often(2);
  other.join();
  Expect(faults == 0);
}

}  // namespace

int main() {
  TestQuotas();
  TestBackoff();
  TestACallDoesNotWaitForAnAbsentWorker();
  TestCallersAtOnceGetAllTheirWorkDone();
  return testing::failures;
}
