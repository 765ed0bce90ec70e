#pragma once

#include "compute/device.h"
#include "compute/job.h"
#include "support/expect.h"

namespace mendfield {

inline const RunOptions kOnGpu{.device = Device::cuda};

/// Skips its tests in a CUDA build on a machine that has no GPU.
class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    try {
      require_device(Device::cuda);
    } catch (const InvalidInput&) {
      throw;
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static void in_gpu_job(FunctionRef<void(Job&)> work) {
    Summary summary;
    Job::run_anywhere(kOnGpu, summary, work);
  }
};

}  // namespace mendfield
