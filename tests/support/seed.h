#pragma once

#include <gtest/gtest.h>

#include <cstdint>

namespace mendfield::test {

/// A test of learning must hold for any seed. --gtest_random_seed picks another, and scripts/check-seeds
/// tries ten.
inline std::uint64_t seed() { return GTEST_FLAG_GET(random_seed); }

}  // namespace mendfield::test
