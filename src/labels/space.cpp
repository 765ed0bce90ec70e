#include "labels/space.h"

#include "core/check.h"
#include "mendfield/labels.h"

namespace mendfield::labels {

GridBox GridBox::grown(const Triple& margin, const PointGrid& outer) const {
  GridBox box = whole(outer);
  for (int axis = 0; axis < 3; ++axis) {
    box.first[axis] = std::max(first[axis] - margin[axis], 0);
    box.size[axis] = std::min(first[axis] + size[axis] + margin[axis], box.size[axis]) - box.first[axis];
  }
  return box;
}

void require_label_array(std::string_view name, const ImageView& view) {
  require(view.pixel_count() <= kMaxLabelPixels, "{} is {}x{} pixels, and the limit is {} pixels", name,
          view.width, view.height, kMaxLabelPixels);
  require_image(name, view.height > 0 ? part_of(view, 0, 0, 1, view.width) : view);
}

std::string describe_pixel(const PointGrid& grid, int row, int column) {
  if (grid.slices == 1) return fmt::format("row {}, column {}", row, column);
  return fmt::format("slice {}, row {}, column {}", row / grid.height, row % grid.height, column);
}

}  // namespace mendfield::labels
