#include "labels/network/cascade.h"

#include <cmath>
#include <exception>

#include "compute/parallel.h"
#include "labels/network/border_tiles.h"

namespace mendfield::labels {
namespace {

/// Beyond these, a pixel is sure of its side, and a pass leaves it alone unless a border is near.
constexpr float kSureLead = 0.97F;
constexpr float kSureLogit = 4;

/// Of pixels that no pass visits.
float logit_of(float lead) {
  constexpr float kLargest = 8;
  return std::abs(lead) > 0.9993F ? std::copysign(kLargest, lead) : std::log((1 + lead) / (1 - lead));
}

/// Calls `visit` for strips of the tiles, on all threads.
void for_strips(std::span<const nn::PixelTile> tiles, FunctionRef<void(const nn::PixelTile&)> visit) {
  constexpr int kRows = 8;
  constexpr int kStripsPerTask = 4;
  std::vector<nn::PixelTile> strips;
  for (const nn::PixelTile& tile : tiles) {
    for (int y = tile.begin.y; y < tile.end.y; y += kRows)
      strips.push_back({{y, tile.begin.x}, {std::min(y + kRows, tile.end.y), tile.end.x}});
  }
  parallel_ranges(std::ssize(strips), kStripsPerTask, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) visit(strips[i]);
  });
}

}  // namespace

LabelScale LabelScale::of(const Plane& given, Offset image_size, int shrunk_by, double cell) {
  constexpr double kCellAtFirstPass = 7;
  constexpr int kMostHalvings = 7;
  double area = 0;
  double border = 1;
  double jumps = 2;
  for (int y = 1; y < given.height(); ++y) {
    const float* row = given.row(y);
    for (const float* before : {row, given.row(y - 1) + 1}) {
      for (int x = 1; x < given.width(); ++x) {
        if ((row[x] > 0) == (before[x - 1] > 0)) continue;
        ++border;
        jumps += std::abs(row[x] - before[x - 1]);
      }
    }
    area +=
        static_cast<double>(std::count_if(row + 1, row + given.width(), [](float lead) { return lead > 0; }));
  }
  // Detectors give an object about 20 cells a side, a soft border is a cell wide, and no part of the label or
  // of the rest is thinner than a cell. All three grow with the photo, so the first pass sees the same
  // whatever its size. A sigmoid's width follows from its slope, which patches of doubt elsewhere do not
  // change.
  const double softness = 2 * border / jumps;
  const double thickness = 2 * std::min(area, 1.0 * (image_size.y - 1) * (image_size.x - 1) - area) / border;
  cell = std::max(cell, shrunk_by * std::min(std::max(std::sqrt(area) / 20, softness), 1.5 * thickness));
  const int halvings = std::clamp(
      static_cast<int>(std::ceil(std::log2(std::max(cell, 1.0) / kCellAtFirstPass))), 1, kMostHalvings);
  const double speck = std::min(shrunk_by * thickness / 3, 8.0 * (1 << halvings));
  return {halvings, static_cast<int>(speck * speck)};
}

const PassPhoto& PhotoPyramid::at(int halvings) {
  while (std::ssize(photos_) <= halvings) {
    photos_.emplace_back(smallest_);
    smallest_ = halved(smallest_);
  }
  return photos_[halvings];
}

Cascade::Cascade(const LoadedNetwork& network, Device device)
    : network_(network),
      device_(device),
      runner_(device == Device::cpu ? network.spare_runner.take(network.layers)
                                    : std::make_unique<nn::TiledRunner>(network.layers)) {
  if (device != Device::cpu) on_gpu_.load(device, network.layers, network.weights);
}

Cascade::~Cascade() {
  // An exception may have left the runner half laid out.
  if (device_ == Device::cpu && std::uncaught_exceptions() == 0)
    network_.spare_runner.keep(std::move(runner_));
}

void Cascade::refine(PhotoPyramid& photos, int halvings, bool with_opacity, LabelPlanes& label) {
  std::vector<Plane> smaller;
  smaller.reserve(halvings);
  for (int level = 0; level < halvings; ++level)
    smaller.push_back(halved(level == 0 ? label.given : smaller.back()));
  for (int level = halvings; level >= 0; --level) {
    run_pass(photos.at(level), {label.corner.y >> level, label.corner.x >> level},
             level == 0 ? label.given : smaller[level - 1], with_opacity && level == 0, label);
  }
}

void Cascade::run_pass(const PassPhoto& photo, Offset corner, const Plane& given, bool with_opacity,
                       LabelPlanes& label) {
  const Offset size = size_of(given);
  const Plane earlier = label.logits.empty() ? Plane() : doubled(label.logits, size);
  BorderTiles changing(size);
  changing.mark(given, 0);
  if (earlier.empty()) {
    changing.grow(2);
    changing.mark(given, kSureLead);
  } else {
    changing.mark(earlier, kSureLogit);
  }
  label.logits = earlier.empty() ? mapped(given, [](float lead) { return logit_of(lead); }) : earlier;
  // Faint hair lies where the label is sure.
  BorderTiles visited = changing;
  if (with_opacity) {
    visited.grow(2);
    label.opacity = mapped(label.logits, [](float logit) { return logit > 0 ? INFINITY : -INFINITY; });
  }
  std::vector<nn::PixelTile> wanted = visited.runs();
  if (wanted.empty()) return;
  for (nn::PixelTile& tile : wanted) tile = tile.coarser(2);

  const nn::LoadedWeights& weights = device_ == Device::cpu ? network_.on_cpu : on_gpu_;
  const PassInput pass(photo, corner, given, earlier);
  runner_->for_each_cutout(device_, size, wanted, [&](const nn::Cutout& cutout, nn::Runner& runner) {
    const Offset origin = cutout.input_place.begin;
    const Offset extent = cutout.input_place.size();
    const PlaneView& input = input_.attach(device_, {1, extent.y, extent.x}, cutout.input);
    for_strips(runner.needed_input(), [&](const nn::PixelTile& strip) {
      pass.write({origin + strip.begin, origin + strip.end}, input, origin);
    });
    input_.upload();
    const PlaneView& output = output_.attach(device_, runner.output_raster(), runner.forward(weights));
    output_.download();
    for_strips(cutout.wanted, [&](const nn::PixelTile& cells) {
      const nn::PixelTile tile = cells.finer(2).within({{}, extent});
      for (int y = tile.begin.y; y < tile.end.y; ++y) {
        for (int x = tile.begin.x; x < tile.end.x; x += BorderTiles::kSide) {
          const PassRow row = {0, {y, x}, std::min(BorderTiles::kSide, tile.end.x - x)};
          const Offset pixel = origin + row.first;
          if (changing.holds(pixel))
            read_logits(Head::label, input, output, row, &label.logits(pixel.y, pixel.x));
          if (with_opacity) read_logits(Head::opacity, input, output, row, &label.opacity(pixel.y, pixel.x));
        }
      }
    });
    for (const nn::PixelTile& cells : cutout.wanted)
      visited_pixels_ += std::int64_t{4} * cells.size().y * cells.size().x;
  });
}

}  // namespace mendfield::labels
