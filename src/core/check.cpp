#include "core/check.h"

#include "mendfield/limits.h"

namespace mendfield::inline core {

void require_size(std::string_view name, std::int64_t height, std::int64_t width) {
  require(height > 0 && width > 0, "{} is empty: it is {}x{} pixels", name, width, height);
  require(height <= kMaxPixels / width, "{} is {}x{} pixels, and the limit is {} pixels", name, width, height,
          kMaxPixels);
}

void require_image(std::string_view name, const ImageView& image) {
  require_size(name, image.height, image.width);
  require(image.channels > 0, "{} has no channel", name);
  require(image.data != nullptr, "{} has no data", name);
  require(image.memory == Device::cpu, "{} is in GPU memory, and this job runs on the CPU", name);
}

void require_plane_like(std::string_view name, const ImageView& image, std::string_view other_name,
                        int height, int width) {
  require_image(name, image);
  require(image.channels == 1, "{} has {} channels, and must have one", name, image.channels);
  require(image.height == height && image.width == width, "{} is {}x{} pixels, but {} is {}x{}", name,
          image.width, image.height, other_name, width, height);
}

}  // namespace mendfield::inline core
