// What the library does with files and with the machine's cores.
#include <atomic>
#include <fstream>
#include <future>

#include "compute/cpu_quota.h"
#include "core/file.h"
#include "core/file_notes.h"
#include "support/expect.h"

namespace mendfield {
namespace {

namespace fs = std::filesystem;

class InAFolder : public testing::Test {
 protected:
  InAFolder() { create_directories(folder); }
  ~InAFolder() override { remove_all(folder); }

  void put(const fs::path& name, const std::string& text) const {
    create_directories((folder / name).parent_path());
    write_file(folder / name, std::as_bytes(std::span(text)));
  }

  [[nodiscard]] std::string text_of(const fs::path& name) const {
    std::string text;
    std::ifstream(folder / name) >> text;
    return text;
  }

  fs::path folder =
      fs::path(testing::TempDir()) / testing::UnitTest::GetInstance()->current_test_info()->name();
};

using CpuQuota = InAFolder;
using WrittenFile = InAFolder;

TEST(Kernels, UseThisMachinesVectors) {
#if HWY_ARCH_X86_64 || HWY_ARCH_ARM_A64
  const std::int64_t best = hwy::SupportedAndGeneratedTargets().front();
  EXPECT_THAT(hwy::TargetName(best), testing::ContainsRegex("AVX|SSE4|NEON"));
#endif
}

TEST_F(CpuQuota, IsTheLeastOfTheGroupAndItsParents) {
  EXPECT_EQ(cpu_quota(folder), std::nullopt);
  put("proc/self/cgroup", "0::/pods/one\n");
  put("sys/fs/cgroup/pods/one/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota(folder), std::nullopt);
  put("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu_quota(folder), 2.5);
  put("sys/fs/cgroup/pods/one/cpu.max", "25000 50000\n");
  EXPECT_EQ(cpu_quota(folder), 0.5);
}

TEST_F(CpuQuota, IsFoundInAContainerOfVersionOne) {
  put("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f2e\n0::/\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpu_quota(folder), std::nullopt);
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
  EXPECT_EQ(cpu_quota(folder), 4);
}

TEST_F(WrittenFile, KeepsItsModeAndItsLinks) {
  put("store/file", "old");
  for (const auto mode : {fs::perms(0600), fs::perms(0664)}) {
    permissions(folder / "store/file", mode);
    put("store/file", "new");
    EXPECT_EQ(status(folder / "store/file").permissions(), mode);
  }
  fs::create_symlink("store/file", folder / "link");
  fs::create_symlink("store/absent", folder / "dangling");
  put("link", "through");
  put("dangling", "made");
  EXPECT_TRUE(is_symlink(folder / "link") && is_symlink(folder / "dangling"));
  EXPECT_EQ(text_of("store/file"), "through");
  EXPECT_EQ(text_of("store/absent"), "made");
  fs::create_symlink("loop", folder / "loop");
  EXPECT_THROW(put("loop", ""), FileError);
}

TEST_F(WrittenFile, ArrivesThoughAnotherRunRemovesItsUnfinishedCopy) {
  std::atomic<int> removed = 0;
  auto other_run = std::async(std::launch::async, [&] {
    while (removed < 3) {
      for (const fs::path& path : fs::directory_iterator(folder)) {
        if (target_of_unfinished(path) && fs::remove(path)) ++removed;
      }
    }
  });
  while (removed < 3) EXPECT_NO_THROW(put("file", "whole"));
  other_run.get();
  EXPECT_EQ(text_of("file"), "whole");
}

TEST_F(WrittenFile, HasANoteEvenIfNoAttributeCanHoldIt) {
  for (const std::string& note : {std::string("short"), std::string(100'000, 'x')}) {
    put("file", "content");
    EXPECT_EQ(read_note(folder / "other"), std::nullopt);
    write_note(folder / "file", note);
    EXPECT_EQ(read_note(folder / "file"), note);
    const fs::path longest = folder / std::string(255, 'n');
    write_noted_file(longest, std::as_bytes(std::span(note)), note);
    EXPECT_EQ(read_note(longest), note);
    EXPECT_EQ(file_size(longest), note.size());
  }
}

}  // namespace
}  // namespace mendfield
