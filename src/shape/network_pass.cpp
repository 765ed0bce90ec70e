#include "shape/network_pass.h"

#include <algorithm>
#include <cmath>

#include "crf/softmax.h"

namespace mendfield::shape {
namespace {

/// The cells of 2 x 2 that cover the box.
Box covering_cells(const Box& box) {
  const int top = box.top / 2;
  const int left = box.left / 2;
  return {top, left, (box.bottom() + 1) / 2 - top, (box.right() + 1) / 2 - left};
}

Box doubled(const Box& box) { return {2 * box.top, 2 * box.left, 2 * box.height, 2 * box.width}; }

/// Grows `box`, which may be empty, to hold `other`.
void cover(Box& box, const Box& other) {
  if (box.height == 0) box = other;
  const int top = std::min(box.top, other.top);
  const int left = std::min(box.left, other.left);
  box = {top, left, std::max(box.bottom(), other.bottom()) - top,
         std::max(box.right(), other.right()) - left};
}

void add_floats(float* sums, const float* values, int count) {
  for (int i = 0; i < count; ++i) sums[i] += values[i];
}

}  // namespace

template <class Run>
void NetworkPass::Activation::for_each_run(const Run& run) const {
  for (int crop = 0; crop < std::ssize(needed); ++crop) {
    const Box& box = needed[crop];
    for (int y = box.top; y < box.bottom(); ++y)
      run(shape.offset(crop, y, box.left), box.width * shape.channels);
  }
}

NetworkPass::NetworkPass(const Network& network, int crop_count)
    : network_(network), cells_(network.products.size()) {
  const auto add = [&](ActivationShape shape) {
    activations_.push_back({shape, AlignedVector<float>(shape.offset(crop_count, -1, -1))});
  };
  add(network.products[0].input);
  for (const LayerProduct& product : network.products) add(product.output);
}

void NetworkPass::forward(std::span<const Crop> crops) {
  crops_ = crops;
  for (Activation& activation : activations_) activation.needed.assign(crops.size(), {});
  std::ranges::transform(crops, activations_.back().needed.begin(), [](const Crop& crop) {
    const Box box = Box::round(crop.wanted);
    return covering_cells({box.top - crop.corner.y, box.left - crop.corner.x, box.height, box.width});
  });
  for (std::size_t k = cells_.size(); k-- > 0;) plan_layer(k);
  for (int crop = 0; crop < std::ssize(crops); ++crop) read_crop(crop);
  for (std::size_t k = 0; k < cells_.size(); ++k) run_layer(k);
}

void NetworkPass::plan_layer(std::size_t k) {
  using enum nn::Scaling;
  const nn::Layer& layer = network_.layers()[k];
  const LayerProduct& product = network_.products[k];
  const int input_step = layer.scaling == down ? 2 : 1;
  const int output_step = layer.scaling == up ? 2 : 1;
  auto& [inputs, outputs] = cells_[k];
  inputs.clear();
  outputs.clear();
  for (int crop = 0; crop < std::ssize(crops_); ++crop) {
    Box& written = activations_[k + 1].needed[crop];
    const Box cells = layer.scaling == up ? covering_cells(written) : written;
    if (layer.scaling == up) written = doubled(cells);
    const Box read = layer.scaling == down ? doubled(cells) : cells.grown(layer.reach());
    cover(activations_[k].needed[crop], read.within({0, 0, product.input.side, product.input.side}));
    if (layer.skip) cover(activations_[layer.skip->activation].needed[crop], written);
    for (int y = cells.top; y < cells.bottom(); ++y) {
      for (int x = cells.left; x < cells.right(); ++x) {
        inputs.push_back(product.input.offset(crop, input_step * y, input_step * x));
        outputs.push_back(product.output.offset(crop, output_step * y, output_step * x));
      }
    }
  }
}

/// A pixel has a channel per class and one for "unknown". Outside the canvas all are 0.
void NetworkPass::read_crop(int crop) {
  const ActivationShape shape = activations_[0].shape;
  float* values = activations_[0].values.data();
  const int unknown = network_.class_count;
  const auto& [canvas, corner, wanted] = crops_[crop];
  std::fill(values + shape.offset(crop, -1, -1), values + shape.offset(crop + 1, -1, -1), 0.0F);
  const Box inside =
      Box{-corner.y, -corner.x, canvas->height(), canvas->width()}.within({0, 0, kCropSide, kCropSide});
  for (int y = inside.top; y < inside.bottom(); ++y) {
    const std::uint8_t* labels = canvas->row(corner.y + y);
    float* row = values + shape.offset(crop, y / 2, 0) + y % 2 * 2 * (unknown + 1);
    for (int x = inside.left; x < inside.right(); ++x) {
      const int label = labels[corner.x + x];
      if (label != kOutside)
        row[x / 2 * shape.channels + x % 2 * (unknown + 1) + std::min(label, unknown)] = 1;
    }
  }
}

void NetworkPass::run_layer(std::size_t k) {
  const nn::Layer& layer = network_.layers()[k];
  const LayerProduct& product = network_.products[k];
  const float* weights = &network_.weights[layer.first_weight];
  const float* biases = &network_.weights[layer.first_bias()];
  Activation& output = activations_[k + 1];
  float* values = output.values.data();
  output.for_each_run([&](int at, int count) {
    for (int cell = at; cell < at + count; cell += layer.outputs)
      std::copy_n(biases, layer.outputs, values + cell);
    if (layer.skip) add_floats(values + at, &activations_[layer.skip->activation].values[at], count);
  });
  nn::add_product({activations_[k].values.data(), cells_[k].inputs, product.input_offsets},
                  product.weights.read(weights), {values, cells_[k].outputs, product.output_offsets});
  if (!layer.rectified) return;
  output.for_each_run([&](int at, int count) {
    const float leak = network_.layer_list.leak(layer);
    for (float& value : std::span(values + at, count)) value = std::max(value, leak * value);
  });
}

int NetworkPass::first_logit(int crop, Pixel pixel) const {
  const int y = pixel.y - crops_[crop].corner.y;
  const int x = pixel.x - crops_[crop].corner.x;
  return activations_.back().shape.offset(crop, y / 2, x / 2) + (y % 2 * 2 + x % 2) * network_.class_count;
}

void NetworkPass::predict(int crop, Pixel pixel, float* probabilities) const {
  const std::span logits(&activations_.back().values[first_logit(crop, pixel)], network_.class_count);
  std::ranges::copy(logits, probabilities);
  crf::softmax_in_place({probabilities, logits.size()});
}

double NetworkPass::backward(std::span<const Canvas> truths, std::span<const float> transposed,
                             std::span<float> gradient) {
  for (Activation& activation : std::span(activations_).subspan(1)) {
    activation.slopes.resize(activation.values.size());
    activation.for_each_run([&](int at, int count) { std::fill_n(&activation.slopes[at], count, 0.0F); });
  }
  double loss = 0;
  for (int crop = 0; crop < std::ssize(crops_); ++crop) {
    const float weight = 1 / std::sqrt(static_cast<float>(crops_[crop].wanted.size()));
    for (const Pixel pixel : crops_[crop].wanted) {
      const std::span slope(&activations_.back().slopes[first_logit(crop, pixel)], network_.class_count);
      predict(crop, pixel, slope.data());
      float& right = slope[truths[crop](pixel.y, pixel.x)];
      loss -= weight * std::log(std::max(right, 1e-30F));
      right -= 1;
      for (float& value : slope) value *= weight;
    }
  }
  for (std::size_t k = cells_.size(); k-- > 0;) run_layer_backwards(k, transposed, gradient);
  return loss;
}

void NetworkPass::run_layer_backwards(std::size_t k, std::span<const float> transposed,
                                      std::span<float> gradient) {
  const nn::Layer& layer = network_.layers()[k];
  const LayerProduct& product = network_.products[k];
  Activation& output = activations_[k + 1];
  output.for_each_run([&](int at, int count) {
    float* slopes = &output.slopes[at];
    const float* values = &output.values[at];
    if (layer.rectified) {
      const float leak = network_.layer_list.leak(layer);
      // 1 or the leak by the sign, in a form that compilers vectorise.
      for (int i = 0; i < count; ++i) slopes[i] *= (1 + leak) / 2 + std::copysign((1 - leak) / 2, values[i]);
    }
    if (layer.skip) add_floats(&activations_[layer.skip->activation].slopes[at], slopes, count);
    for (int cell = 0; cell < count; cell += layer.outputs) {
      add_floats(&gradient[layer.first_bias()], slopes + cell, layer.outputs);
    }
  });
  const nn::MatrixRef<const float> slopes{output.slopes.data(), cells_[k].outputs, product.output_offsets};
  nn::add_product({activations_[k].values.data(), product.input_offsets, cells_[k].inputs}, slopes,
                  product.weights.write(&gradient[layer.first_weight]));
  if (k == 0) return;
  nn::add_product(slopes, product.transposed_weights.read(&transposed[layer.first_weight]),
                  {activations_[k].slopes.data(), cells_[k].inputs, product.input_offsets});
}

}  // namespace mendfield::shape
