// What the gated field knows before its first stage, as planes.
#pragma once

#include <array>

#include "core/photo.h"
#include "linear/coarse_pixels.h"
#include "linear/first_guess.h"

namespace mendfield::gated {

/// The farthest that the gate looks from a pixel.
inline constexpr int kGateReach = 6;

/// Opposite directions are 4 apart. A pixel owns its edges in the first 4.
inline constexpr std::array<linear::Offset, 8> kDirections = {
    {{0, 1}, {1, -1}, {1, 0}, {1, 1}, {0, -1}, {-1, 1}, {-1, 0}, {-1, -1}}};

struct GatedInput {
  /// In levels: larger is nearer, and the scene spans about 130. Coarse pixels must all be known.
  const linear::Measurements& measured;
  Photo photo;
  /// Whether the values are distances, as a depth sensor gives, and not disparities.
  bool metric = false;
};

/// The gate's and the energy's kernels read these. Cell planes have one part.
struct ScenePlanes {
  linear::Grid grid;
  const float* inside = nullptr;         ///< 1 in the image and 0 in the margin.
  const float* free = nullptr;           ///< 1 where the value is not an exact measurement.
  const float* start = nullptr;          ///< The measurement where there is one, and a first guess elsewhere.
  const float* precision = nullptr;      ///< Of noisy measurements at the image's own size, and 0 elsewhere.
  std::array<const float*, 3> colour{};  ///< Brightness, then two chroma axes.
  const float* cell_gap = nullptr;
  std::array<const float*, 2> cell_slope{};  ///< Along y and x.
  const float* cell_trust = nullptr;
  float coarse_precision = 0;  ///< The mean over noisy coarse pixels.
  float log2_ratio = 0;
  bool has_photo = false;
  bool metric = false;
};

class GatedScene {
 public:
  void prepare(const GatedInput& input);

  [[nodiscard]] const ScenePlanes& planes() const { return view_; }
  /// Null unless the measurements are coarse.
  [[nodiscard]] linear::CoarsePixels* coarse() { return is_coarse_ ? &coarse_ : nullptr; }

 private:
  enum Plane { kInside, kFree, kStart, kPrecision, kColour, kCells = kColour + 3, kPlaneCount };

  [[nodiscard]] float* cell_plane(int i) const { return planes_[kCells] + i * view_.grid.part_size(); }
  /// Three rows of scratch space for the calling thread.
  [[nodiscard]] std::array<float*, 3> rows() const;
  void store_photo(const Photo& photo);
  void store_pixels(const linear::Measurements& measured);
  void store_coarse(const linear::Measurements& measured);

  ScenePlanes view_;
  linear::Planes planes_;
  Buffer<float> rows_;
  linear::PushPull push_pull_;
  linear::SlopeField slopes_;
  linear::CoarsePixels coarse_;
  bool is_coarse_ = false;
};

}  // namespace mendfield::gated
