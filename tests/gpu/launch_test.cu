#include "compute/launch.h"

#include <vector>

#include "compute/device_image.h"
#include "core/scope_exit.h"
#include "gpu/gpu_test.h"

namespace mendfield {
namespace {

using BackEnd = GpuTest;

std::vector<float> read_on_gpu(const ImageView& view) {
  DeviceBuffer<std::byte> copy;
  const DeviceImage image = device_image("the image", view, Device::cuda, copy);
  std::vector<float> values(view.pixel_count() * view.channels);
  DeviceBuffer<float> buffer;
  const Address<float> out = buffer.uninitialised(Device::cuda, values.size());
  launch(static_cast<int>(values.size()), [=] MENDFIELD_LAMBDA(int i) {
    const int pixel = i / image.channels;
    out[i] = image(pixel / image.width, pixel % image.width, i % image.channels);
  });
  buffer.download(values);
  return values;
}

TEST_F(BackEnd, ReadsHostViewsOfAnyLayout) {
  const std::vector<std::int16_t> values{1, -2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  in_gpu_job([&](Job& /*job*/) {
    EXPECT_THAT(read_on_gpu(ImageView::packed(values.data(), 1, 2, 2)), testing::ElementsAre(1, -2, 3, 4));
    const ImageView flipped{&values[2], ElementType::int16, 2, 2, 1, -4, 2, 2};
    EXPECT_THAT(read_on_gpu(flipped), testing::ElementsAre(3, 4, 1, -2));
    const ImageView sparse{values.data(), ElementType::int16, 2, 1, 1, 22, 2, 2};
    EXPECT_THAT(read_on_gpu(sparse), testing::ElementsAre(1, 12));
  });
}

TEST_F(BackEnd, ReadsDeviceViewsInPlaceAndRefusesFalseOnes) {
  const std::vector<double> values{0.5, 2};
  in_gpu_job([&](Job& /*job*/) {
    ImageView view = ImageView::packed(values.data(), 1, 2);
    view.memory = Device::cuda;
    EXPECT_THAT([&] { read_on_gpu(view); }, test::Refuses("is said to be in GPU memory"));
    DeviceBuffer<double> buffer;
    view.data = buffer.upload(Device::cuda, values).opaque();
    EXPECT_THAT(read_on_gpu(view), testing::ElementsAre(0.5, 2));
  });
}

TEST_F(BackEnd, SaysThatMemoryIsFullAndGoesOn) {
  in_gpu_job([&](Job& /*job*/) {
    EXPECT_THAT([] { allocate(Device::cuda, std::size_t{1} << 42U); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("memory is full")));
    const float one = 1;
    EXPECT_THAT(read_on_gpu(ImageView::packed(&one, 1, 1)), testing::ElementsAre(1));
  });
}

TEST_F(BackEnd, WorksWithoutMemoryPools) {
  gpu::use_memory_pools = false;
  const ScopeExit restore([] { gpu::use_memory_pools = true; });
  const std::vector<float> values{1, 2, 3};
  DeviceBuffer<float> outlasting;
  in_gpu_job([&](Job& /*job*/) {
    outlasting.upload(Device::cuda, values);
    EXPECT_EQ(read_on_gpu(ImageView::packed(values.data(), 1, 3)), values);
  });
  outlasting = {};
  in_gpu_job([&](Job& /*job*/) { EXPECT_EQ(read_on_gpu(ImageView::packed(values.data(), 3, 1)), values); });
}

TEST_F(BackEnd, CountsLaunchesAndWaits) {
  const gpu::Activity before = gpu::activity();
  const float one = 1;
  in_gpu_job([&](Job& /*job*/) { read_on_gpu(ImageView::packed(&one, 1, 1)); });
  EXPECT_EQ(gpu::activity().launches - before.launches, 2);  // The upload and the kernel.
  EXPECT_EQ(gpu::activity().waits - before.waits, 1);
}

}  // namespace
}  // namespace mendfield
