#include "depth/registration.h"

#include <algorithm>

#include "core/check.h"
#include "depth/kernels/kernels.h"

namespace mendfield::depth {

namespace {

bool same_aspect(Offset a, Offset b) {
  if (a.y > b.y || a.x > b.x) std::swap(a, b);
  if (a.y > b.y || a.x > b.x) return false;
  const auto ratio = [](int small, int large, double slack) {
    return (small + slack * std::max(1.0, 0.005 * small)) / large;
  };
  return ratio(a.y, b.y, -1) < ratio(a.x, b.x, 1) && ratio(a.x, b.x, -1) < ratio(a.y, b.y, 1);
}

}  // namespace

void require_registered(std::string_view depth_name, Offset depth_size, Offset photo_size) {
  require(same_aspect(depth_size, photo_size),
          "{} is {}x{} pixels and color is {}x{}: the aspect ratios differ, so the pair is not registered; "
          "set same_view if one was only stretched",
          depth_name, depth_size.x, depth_size.y, photo_size.x, photo_size.y);
}

void require_registered(std::string_view depth_name, Offset depth_size, const Photo& photo) {
  require_registered(depth_name, depth_size, Offset{photo.height(), photo.width()});
}

void PhotoResizer::write(const Photo& photo, Pixels<float> resized) {
  const Device device = photo.view().memory;
  const Offset size{resized.size.y, resized.size.x / 3};
  tables_.prepare(device, {photo.height(), photo.width()}, size);
  for_pixels(device, size,
             ResizePhoto{device_image("color", photo.view(), device, aligned_),
                         static_cast<float>(255 / photo.white()), tables_.down(), tables_.across(), resized});
}

const Image<float>& PhotoResizer::resize(const Photo& photo, Offset size) {
  host_.assign(size.y, size.x, 3);
  write(photo, {Address(host_.row(0)), {size.y, 3 * size.x}, std::ptrdiff_t{3} * size.x});
  return host_;
}

Photo PhotoResizer::at_size(const Photo& photo, Offset size) {
  if (!photo.given() || size == Offset{photo.height(), photo.width()}) return photo;
  const Pixels<float> resized = resized_.uninitialised(photo.view().memory, {size.y, 3 * size.x});
  write(photo, resized);
  ImageView view = ImageView::packed(static_cast<const float*>(resized.first.opaque()), size.y, size.x, 3);
  view.memory = photo.view().memory;
  return Photo::of_levels(view);
}

}  // namespace mendfield::depth
