#include "depth/video/scene_motion.h"

#include <bit>
#include <cmath>

#include "camera/intrinsics.h"
#include "camera/pose.h"
#include "compute/vectorise.h"
#include "core/check.h"
#include "depth/video/cell_grid.h"

namespace mendfield::depth {

void require_usable_pose(const std::optional<Pose>& pose, const VideoOptions& options, DepthKind kind) {
  if (!pose) return;
  require(options.temporal && options.intrinsics,
          "a pose needs a completer with temporal and intrinsics set");
  require(kind == DepthKind::depth, "a pose needs depth, and the kind is disparity");
  camera::require_rigid(camera::in_unit(*pose, options.scale));
}

void SceneMotion::push_photo(const ImageView& color, int height, int width) {
  require_image("color", color);
  const bool has_size = color.height == height && color.width == width;
  if (has_size && color.type == ElementType::uint8 && color.pixel_stride == 3 && color.channels == 3 &&
      std::abs(color.channel_stride) == 1) {
    // RGB or BGR as cameras give it, in a third of the time.
    const auto* first = static_cast<const std::uint8_t*>(color.data) - (color.channel_stride < 0 ? 2 : 0);
    return flow_.push(height, width, [&](int y, float* sums, float* /*row*/) {
      with_wide_vectors([sums, width, bytes = first + y * color.row_stride] {
        MENDFIELD_INDEPENDENT
        for (std::ptrdiff_t x = 0; x < width; ++x)
          sums[x] += static_cast<float>(bytes[3 * x] + bytes[3 * x + 1] + bytes[3 * x + 2]) * (1.0F / 3);
      });
    });
  }
  const Photo given("color", color);
  const Photo photo = has_size ? given : Photo::of_levels(resizer_.resize(given, {height, width}));
  flow_.push(height, width, [&](int y, float* sums, float* row) {
    for (int channel = 0; channel < 3; ++channel) {
      photo.read_row(y, channel, row);
      for (int x = 0; x < width; ++x) sums[x] += row[x] * (1.0F / 3);
    }
  });
}

void SceneMotion::push_depth(const Image<float>& depth) {
  // A float's bits grow about as its logarithm does. One percent of depth becomes about one level.
  constexpr float kLevelsPerBit = 70.0F / (1 << 23);
  flow_.push(depth.height(), depth.width(), [&](int y, float* sums, float* /*row*/) {
    const float* row = depth.row(y);
    for (int x = 0; x < depth.width(); ++x)
      sums[x] += kLevelsPerBit * (std::bit_cast<int>(row[x] > 0 ? row[x] : 1.0F) - std::bit_cast<int>(1.0F));
  });
}

void SceneMotion::push(const VideoFrame& frame, const Image<float>& depth, bool follows) {
  if (!follows) to_earlier_.reset();
  if (frame.pose && !to_earlier_) {
    const Intrinsics camera = camera::with_stated_size(options_.intrinsics.value(), depth, frame.depth)
                                  .resized(depth.height(), depth.width());
    to_earlier_.emplace(camera, camera, kIdentityPose);
  }
  frame.color.given() ? push_photo(frame.color, depth.height(), depth.width()) : push_depth(depth);
  has_poses_ = follows && frame.pose && pose_;
  if (has_poses_) {
    to_earlier_->set_pose(
        camera::in_unit(camera::compose(camera::inverse(*pose_), *frame.pose), options_.scale));
  } else if (follows) {
    flow_.estimate();
  }
  pose_ = frame.pose;
}

void SceneMotion::trace_row(int y, std::span<const float> depth, Row row) const {
  const int width = static_cast<int>(depth.size());
  if (!has_poses_) {
    spread_row(flow_.down, flow_.cell(), y, width, row.y);
    spread_row(flow_.right, flow_.cell(), y, width, row.x);
    for (int x = 0; x < width; ++x) row.y[x] += static_cast<float>(y);
    for (int x = 0; x < width; ++x) row.x[x] += static_cast<float>(x);
    std::fill_n(row.gain, width, 1);
    return;
  }
  std::fill_n(row.y, width, static_cast<float>(y));
  for (int x = 0; x < width; ++x) row.x[x] = static_cast<float>(x);
  std::ranges::copy(depth, row.gain);
  (*to_earlier_)({row.x, depth.size()}, {row.y, depth.size()}, {row.gain, depth.size()});
  for (int x = 0; x < width; ++x) row.gain[x] = depth[x] / row.gain[x];
}

}  // namespace mendfield::depth
