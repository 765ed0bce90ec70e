#pragma once

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <string>

#include "mendfield/error.h"

namespace mendfield::test {

/// EXPECT_THAT([&] { call(); }, Refuses("words of the message")).
inline auto Refuses(const std::string& words) {
  return testing::ThrowsMessage<InvalidInput>(testing::HasSubstr(words));
}

/// Runs `check` once with each instruction set that was compiled in and that this CPU has.
template <class Check>
void for_each_simd_target(const Check& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace mendfield::test
