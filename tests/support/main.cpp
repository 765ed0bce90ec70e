// The start of every test program. Beside GoogleTest's flags it takes --list-simd, which names the
// instruction sets that were compiled in and that this CPU has, and --simd=NAME, which runs with one of them.
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <algorithm>
#include <iostream>
#include <span>
#include <string>

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  const auto targets = hwy::SupportedAndGeneratedTargets();
  for (const std::string_view flag : std::span(argv, argc).subspan(1)) {
    if (flag == "--list-simd") {
      for (const std::int64_t target : targets) std::cout << hwy::TargetName(target) << '\n';
      return 0;
    }
    if (!flag.starts_with("--simd=")) continue;
    const std::string_view name = flag.substr(flag.find('=') + 1);
    const auto chosen = std::ranges::find(targets, name, hwy::TargetName);
    if (chosen == targets.end()) {
      std::cerr << name << " is none of the instruction sets that --list-simd names\n";
      return 2;
    }
    hwy::SetSupportedTargetsForTest(*chosen);
  }
  return RUN_ALL_TESTS();
}
