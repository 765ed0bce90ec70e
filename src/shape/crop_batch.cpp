#include "shape/crop_batch.h"

#include <algorithm>
#include <cmath>

#include "crf/softmax.h"

namespace mendfield::shape {

void CropBatch::forward(std::span<const Crop> crops) {
  const auto count = static_cast<int>(crops.size());
  crops_ = crops;
  wanted_cells_.clear();
  for (int crop = 0; crop < count; ++crop) {
    const Rect box = Rect::round(crops[crop].wanted);
    const Offset begin{box.top - crops[crop].corner.y, box.left - crops[crop].corner.x};
    wanted_cells_.push_back(nn::PixelTile{begin, begin + Offset{box.height, box.width}, crop}.coarser(2));
  }
  const PlaneView input = runner_.prepare(Device::cpu, {count, kCropSide / 2, kCropSide / 2}, wanted_cells_);
  std::fill_n(input.host_row(0, 0, 0), input.channels * input.channel_stride, 0.0F);
  for (int crop = 0; crop < count; ++crop) write_crop(crop, input);
  logits_ = runner_.forward(network_.loaded);
}

/// Each of a cell's pixels has a channel per class and one for "unknown". Outside the canvas all are 0.
void CropBatch::write_crop(int crop, const PlaneView& input) const {
  const int unknown = network_.class_count;
  const auto& [canvas, corner, wanted] = crops_[crop];
  const Rect inside =
      Rect{-corner.y, -corner.x, canvas->height(), canvas->width()}.within({0, 0, kCropSide, kCropSide});
  for (int y = inside.top; y < inside.bottom(); ++y) {
    const std::uint8_t* labels = canvas->row(corner.y + y);
    float* row = input.host_row(y % 2 * 2 * (unknown + 1), crop, y / 2);
    for (int x = inside.left; x < inside.right(); ++x) {
      const int label = labels[corner.x + x];
      if (label != kOutside)
        row[(x % 2 * (unknown + 1) + std::min(label, unknown)) * input.channel_stride + x / 2] = 1;
    }
  }
}

float* CropBatch::first_class(const PlaneView& planes, int crop, Pixel pixel) const {
  const int y = pixel.y - crops_[crop].corner.y;
  const int x = pixel.x - crops_[crop].corner.x;
  return planes.host_row((y % 2 * 2 + x % 2) * network_.class_count, crop, y / 2) + x / 2;
}

void CropBatch::predict(int crop, Pixel pixel, float* probabilities) const {
  const float* logits = first_class(logits_, crop, pixel);
  const std::span classes(probabilities, network_.class_count);
  for (int label = 0; label < network_.class_count; ++label)
    classes[label] = logits[label * logits_.channel_stride];
  crf::softmax_in_place(classes);
}

double CropBatch::backward(std::span<const Canvas> truths, std::span<float> gradient) {
  const PlaneView by_logits = runner_.zeroed_by_output();
  std::vector<float> slope(network_.class_count);
  double loss = 0;
  for (int crop = 0; crop < std::ssize(crops_); ++crop) {
    const float weight = 1 / std::sqrt(static_cast<float>(crops_[crop].wanted.size()));
    for (const Pixel pixel : crops_[crop].wanted) {
      predict(crop, pixel, slope.data());
      float& right = slope[truths[crop](pixel.y, pixel.x)];
      loss -= weight * std::log(std::max(right, 1e-30F));
      right -= 1;
      float* own = first_class(by_logits, crop, pixel);
      for (int label = 0; label < network_.class_count; ++label)
        own[label * by_logits.channel_stride] = slope[label] * weight;
    }
  }
  runner_.backward(network_.loaded, Address(gradient.data()));
  return loss;
}

}  // namespace mendfield::shape
