// The examples that lessons are made from, in a form that is small and quick to sample.
#pragma once

#include <vector>

#include "core/random.h"
#include "labels/input.h"
#include "labels/network/pass.h"

namespace mendfield::labels {

/// Where the pixels of a square lie in a source. Beyond its edges a source is mirrored.
struct Placing {
  /// About `centre`, turned and mirrored at random. A zoom of 1 keeps the source's own pixels.
  static Placing round(Offset centre, float zoom, int side, Random& random);

  int side = 0;
  std::array<float, 2> corner{};  ///< Each is (y, x).
  std::array<float, 2> right{};
  std::array<float, 2> down{};
};

/// A label of the truth.
struct Subject {
  std::int16_t place = 0;        ///< Among the truth's classes.
  std::vector<Offset> border{};  ///< Some of the pixels just inside its true border, or its given one.
  Image<std::uint8_t> given{};   ///< A real network's lead for it, from -1 at 0 to 1 at 255. It may be empty.
};

class Source {
 public:
  /// A photo with regions.
  Source(const GuideReader& guide, const LabelMap& truth);
  /// With a network's scores too.
  Source(const Input& input, const LabelMap& truth);

  [[nodiscard]] bool has_scores() const { return has_scores_; }
  [[nodiscard]] Offset size() const { return size_of(regions_); }
  /// It is empty if the truth has no border.
  [[nodiscard]] const std::vector<Subject>& subjects() const { return subjects_; }
  /// Those with longer borders are likelier.
  [[nodiscard]] const Subject& draw_subject(Random& random) const;

  [[nodiscard]] Colors colors(const Placing& placing) const;
  /// The share of each pixel that lies in one of these regions. Pixels that are not scored are region -1.
  [[nodiscard]] Plane cover(const Placing& placing, std::span<const std::int16_t> places) const;
  [[nodiscard]] static Plane given(const Placing& placing, const Subject& subject);

 private:
  Image<std::uint8_t> photo_;  ///< Four bytes a pixel.
  Image<std::int16_t> regions_;
  std::vector<Subject> subjects_;
  bool has_scores_ = false;
};

/// Sources that are drawn by their weights.
class SourcePool {
 public:
  void add(const Source& source, double weight);
  [[nodiscard]] double weight() const { return weights_so_far_.empty() ? 0 : weights_so_far_.back(); }
  [[nodiscard]] const Source& draw(Random& random) const;

 private:
  std::vector<const Source*> sources_;
  std::vector<double> weights_so_far_;
};

}  // namespace mendfield::labels
