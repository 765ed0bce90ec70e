// A scan without a header: float32 or float64, with x, y, z and any further values for each point.
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "core/elements.h"
#include "io/pixels.h"
#include "io/scans.h"

namespace mendfield::io {
namespace {

/// One way to read the bytes.
class BareFloats {
 public:
  BareFloats(std::span<const std::byte> bytes, ElementType type)
      : bytes_(bytes),
        type_(type),
        size_(static_cast<std::int64_t>(element_size(type))),
        count_(std::ssize(bytes) / size_) {
    // A prime that divides no number of columns meets them all alike.
    const std::int64_t step = count_ < 100'000 ? 1 : 17;
    for (std::int64_t index = 0; index < count_; index += step) {
      Sample& sample = samples_.emplace_back(Sample{index, 0});
      read_elements(&bytes_[index * size_], type_, 0, 1, &sample.value);
    }
  }

  [[nodiscard]] ElementType type() const { return type_; }
  [[nodiscard]] bool divides_into(int columns) const { return std::ssize(bytes_) % (columns * size_) == 0; }

  /// Bytes that are no such floats have any exponent. Halves of round float64 values are 0 in turn.
  [[nodiscard]] bool has_coordinates(int columns) const {
    constexpr double kWildShare = 0.01;
    std::int64_t wild = 0;
    std::array<bool, 2> used{};
    for (const auto& [index, value] : samples_) {
      used[index % 2] |= value != 0;
      const bool tame =
          value == 0 || !std::isfinite(value) || (std::abs(value) > 1e-30 && std::abs(value) < 1e9);
      wild += index % columns < 3 && !tame ? 1 : 0;
    }
    const bool halves = type_ == ElementType::float32 && !used[0] && used[1];
    return !samples_.empty() && !halves &&
           static_cast<double>(wild * columns) <= kWildShare * 3 * static_cast<double>(samples_.size());
  }

  /// KITTI's fourth column is a reflectance from 0 to 1, and nuScenes' fifth is a ring's number.
  [[nodiscard]] bool ends_as_usual(int columns) const {
    return std::ranges::all_of(samples_, [&](const Sample& sample) {
      const double value = sample.value;
      if (sample.index % columns != columns - 1) return true;
      return value >= 0 && (columns == 4 ? value <= 1 : value == std::floor(value));
    });
  }

  /// Whether most points lie in nearly the bearing of the one before, as a spinning LiDAR's do.
  [[nodiscard]] bool sweeps_round(int columns) const {
    constexpr double kLeastCosine = 0.995;
    constexpr double kMost = 0.8;
    const std::int64_t rows = count_ / columns;
    double pairs = 0;
    double alike = 0;
    for (std::int64_t row = 1; row < rows; row += 1 + rows / 1000) {
      std::array<double, 2> now{};
      std::array<double, 2> before{};
      read_elements(&bytes_[size_ * columns * row], type_, size_, 2, now.data());
      read_elements(&bytes_[size_ * columns * (row - 1)], type_, size_, 2, before.data());
      const double lengths = std::hypot(now[0], now[1]) * std::hypot(before[0], before[1]);
      pairs += lengths > 0 ? 1 : 0;
      alike += now[0] * before[0] + now[1] * before[1] > kLeastCosine * lengths ? 1 : 0;
    }
    return alike > kMost * pairs;
  }

  struct Evidence {
    double nats = 0;
    double stddev = 0;
  };

  /// How much a value's column tells about its sign and exponent: their mutual information, summed over the
  /// samples, less what chance gives. It is 0 for a count that shares no factor with the true one, greatest
  /// for that one and its multiples, and does not depend on the points' order.
  [[nodiscard]] Evidence evidence_for(int columns) const {
    constexpr int kExponents = 64;
    std::vector<std::vector<double>> counts(std::size_t{2} * kExponents, std::vector<double>(columns));
    std::vector<double> in_column(columns);
    for (const auto& [index, value] : samples_) {
      const int exponent =
          std::clamp(std::ilogb(value), -kExponents / 2, kExponents / 2 - 1) + kExponents / 2;
      ++counts[exponent + (value < 0 ? kExponents : 0)][index % columns];
      ++in_column[index % columns];
    }
    double nats = 0;
    int bins = 0;
    for (const std::vector<double>& bin : counts) {
      const double share = std::reduce(bin.begin(), bin.end()) / static_cast<double>(samples_.size());
      bins += share > 0 ? 1 : 0;
      for (int column = 0; column < columns; ++column)
        nats += bin[column] > 0 ? bin[column] * std::log(bin[column] / (share * in_column[column])) : 0;
    }
    // By chance, twice the sum is chi-squared with (bins - 1) (columns - 1) degrees of freedom.
    const double chance = std::max(bins - 1, 0) * (columns - 1) / 2.0;
    return {nats - chance, std::sqrt(chance)};
  }

  [[nodiscard]] Image<double> points(int columns) const {
    Image<double> points = room_for_points(count_ / columns);
    for (int i = 0; i < points.height(); ++i)
      read_elements(&bytes_[size_ * columns * i], type_, size_, 3, points.row(i));
    return points;
  }

 private:
  struct Sample {
    std::int64_t index;
    double value;
  };

  std::span<const std::byte> bytes_;
  ElementType type_;
  std::int64_t size_;
  std::int64_t count_;
  std::vector<Sample> samples_;
};

/// The numbers of columns that the values bear out, without the multiples that add nothing to them.
std::vector<int> likely_columns(const BareFloats& floats, int usual) {
  constexpr double kNearlyAll = 0.8;
  constexpr double kMuch = 0.5;
  constexpr double kSome = 0.2;
  std::array<BareFloats::Evidence, kMostScanColumns + 1> evidence{};
  for (int columns = 3; columns <= kMostScanColumns; ++columns)
    evidence[columns] = floats.evidence_for(columns);
  const double best = std::ranges::max(evidence, {}, &BareFloats::Evidence::nats).nats;
  const auto explains = [&](int columns, double share, double nats) {
    // Where high and low lasers fire in turns, twice the true number explains more than it does.
    const double reached = evidence[columns].nats + 4 * evidence[columns].stddev;
    return (reached >= share * nats || (reached >= kSome * nats && floats.sweeps_round(columns))) &&
           floats.has_coordinates(columns);
  };
  if (explains(usual, kNearlyAll, best) && floats.divides_into(usual) && floats.ends_as_usual(usual))
    return {usual};
  std::vector<int> likely;
  for (int columns = 3; columns <= kMostScanColumns; ++columns) {
    const auto rules_out = [&](int fewer) {
      return columns % fewer == 0 && explains(fewer, kNearlyAll, evidence[columns].nats);
    };
    if (explains(columns, kMuch, best) && std::ranges::none_of(likely, rules_out)) likely.push_back(columns);
  }
  return likely;
}

}  // namespace

Image<double> decode_bare_scan(std::span<const std::byte> bytes, std::optional<int> columns, int usual) {
  constexpr std::string_view kOption = "--scan-columns (columns in Python)";
  require(columns.value_or(3) >= 3, "columns is {}, and a point has at least x, y and z",
          columns.value_or(3));
  for (const ElementType type : {ElementType::float32, ElementType::float64}) {
    const BareFloats floats(bytes, type);
    if (columns && !floats.has_coordinates(*columns)) continue;
    const std::vector<int> likely = columns ? std::vector{*columns} : likely_columns(floats, usual);
    if (likely.empty()) continue;
    std::vector<int> whole = likely;
    std::erase_if(whole, [&](int count) { return !floats.divides_into(count); });
    require(!whole.empty(), "its {} bytes are not points of {} {} values each; it is cut short, or needs {}",
            bytes.size(), fmt::join(likely, " or "), name_of(type), kOption);
    require(whole.size() == 1, "its points may have {} {} values each; say how many with {}",
            fmt::join(whole, " or "), name_of(type), kOption);
    return floats.points(whole[0]);
  }
  refuse(
      "it makes no sense as rows of float32 or float64 that start with x, y and z, such as KITTI's of 4 "
      "values "
      "or nuScenes' of 5; give their number with {}, or save another program's points, such as COLMAP's, as "
      "PLY or PCD",
      kOption);
}

}  // namespace mendfield::io
