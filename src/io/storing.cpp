// From a job's floats to the element type of a file.
#include <cmath>
#include <limits>

#include "io/formats.h"
#include "io/pixels.h"

namespace mendfield::io {
namespace {

struct Range {
  double low;
  double high;
};

Range range_of(ElementType type) {
  return visit_element_type(type, []<class T>(T) {
    using Limits = std::numeric_limits<T>;
    constexpr double kLargestExact = 0x1p53;  // Past it, 64-bit limits round up and out of range.
    const auto high = static_cast<double>(Limits::max());
    return Range{static_cast<double>(Limits::lowest()),
                 Limits::is_integer ? std::min(high, kLargestExact) : high};
  });
}

bool type_holds(ElementType type, double value) {
  const Range range = range_of(type);
  const bool is_in_range = value >= range.low && value <= range.high;
  return is_floating(type) ? is_in_range || !std::isfinite(value) : is_in_range && value == std::rint(value);
}

/// One channel, whose rows `convert(y, values)` changes in place to values that fit `type`.
template <class Convert>
Array converted(const ImageView& image, ElementType type, const Convert& convert) {
  Array stored(type, image_shape(image.height, image.width, 1));
  std::vector<double> row(image.width);
  for (int y = 0; y < image.height; ++y) {
    read_row(image, y, 0, row.data());
    convert(y, row);
    visit_element_type(type, [&]<class T>(T) {
      std::ranges::transform(row, reinterpret_cast<T*>(row_of(stored, y)),
                             [](double value) { return static_cast<T>(value); });
    });
  }
  return stored;
}

/// Rounds depth so that a known value stays known when the file is read again, and an unknown one unknown.
class WholeDepth {
 public:
  WholeDepth(ElementType type, const DepthStorage& storage)
      : invalid_(storage.invalid), scale_(storage.scale.value_or(1)), whole_(range_of(type)), known_(whole_) {
    if (!invalid_) {
      known_ = {1, type == ElementType::uint16 ? whole_.high - 1 : whole_.high};
      return;
    }
    std::ranges::copy_if(*invalid_, std::back_inserter(reserved_),
                         [&](double value) { return type_holds(type, value); });
  }

  /// Of a value in a map of this type. A float that equals one of `invalid` may be an estimate.
  [[nodiscard]] bool is_known(double value, ElementType type) const {
    if (!std::isfinite(value)) return false;
    if (!invalid_) return value > 0 && (type != ElementType::uint16 || value < UINT16_MAX);
    return is_floating(type) || std::ranges::count(*invalid_, value) == 0;
  }

  [[nodiscard]] bool fits(double value) const {
    const double rounded = std::rint(value * scale_);
    return rounded >= whole_.low && rounded <= whole_.high;
  }

  [[nodiscard]] double unknown() const { return reserved_.empty() ? 0 : reserved_.front(); }

  /// Of a known value: the nearest that fits.
  [[nodiscard]] double rounded(double value) const {
    double whole = std::clamp(std::rint(value * scale_), known_.low, known_.high);
    const double inwards = whole < (known_.low + known_.high) / 2 ? 1 : -1;
    while (std::ranges::count(reserved_, whole) != 0) whole += inwards;
    return std::clamp(whole, whole_.low, whole_.high);
  }

 private:
  std::optional<std::vector<double>> invalid_;
  double scale_;
  Range whole_;
  Range known_;
  std::vector<double> reserved_;
};

/// A measurement that does not fit shows that the scale or the type is wrong.
void require_measurements_fit(const ImageView& source, const WholeDepth& whole, ElementType type,
                              const DepthStorage& storage) {
  std::vector<double> row(source.width);
  for (int y = 0; y < source.height; ++y) {
    read_row(source, y, 0, row.data());
    for (const double value : row) {
      if (!whole.is_known(value, source.type) || whole.fits(value)) continue;
      if (storage.invalid && std::ranges::count(*storage.invalid, value) != 0) continue;
      refuse("the value {:g} does not fit {}; change the scale (--scale) or the type (--type)",
             value * storage.scale.value_or(1), name_of(type));
    }
  }
}

/// Gives back the digits that a measurement lost on its way through float32.
void restore_measurements(const ImageView& source, int y, std::vector<double>& row) {
  std::vector<double> exact(row.size());
  read_row(source, y, 0, exact.data());
  for (std::size_t x = 0; x < row.size(); ++x) {
    if (static_cast<float>(exact[x]) == row[x]) row[x] = exact[x];
  }
}

bool has_gaps(const ImageView& depth) {
  std::vector<float> row(depth.width);
  for (int y = 0; y < depth.height; ++y) {
    read_row(depth, y, 0, row.data());
    if (!std::ranges::all_of(row, [](float value) { return std::isfinite(value); })) return true;
  }
  return false;
}

/// With the nodata that the file will declare, as the first of `invalid`, and the scale in its tags.
DepthStorage with_nodata_settled(DepthStorage storage, const ImageView& depth, ElementType type) {
  Georeference& place = storage.georeference;
  if (place.value_scale != 1 || place.value_offset != 0 || !place.unit.empty())
    place.value_scale /= storage.scale.value_or(1);
  if (!place.nodata && storage.kind != DepthKind::height) return storage;

  std::vector<double> invalid = storage.invalid.value_or(std::vector<double>{});
  if (place.nodata) invalid.insert(invalid.begin(), *place.nodata);
  const bool is_kept = place.nodata && type_holds(type, *place.nodata);
  if (!is_kept) place.nodata.reset();
  if (!is_kept && has_gaps(depth)) {
    const Range range = range_of(type);
    invalid.push_back(range.low < 0 ? range.low : range.high);
    place.nodata = is_floating(type) ? NAN : *std::ranges::find_if(invalid, [&](double value) {
      return type_holds(type, value);
    });
  }
  storage.invalid = std::move(invalid);
  return storage;
}

/// A float that a reader tells from the nodata if it is known, and takes for it if not.
double beside_nodata(double value, double nodata) {
  if (std::isnan(value)) return nodata;
  return static_cast<float>(value) == static_cast<float>(nodata)
             ? std::nextafter(static_cast<float>(value), INFINITY)
             : value;
}

}  // namespace

Georeference place_alone(Georeference place) {
  place.nodata.reset();
  place.value_scale = 1;
  place.value_offset = 0;
  place.unit.clear();
  return place;
}

ElementType depth_type_for(const std::filesystem::path& path, ElementType source,
                           const DepthStorage& storage) {
  const Format& format = format_of(path);
  const ElementType type = storage.type.value_or(format.holds(source) ? source : format.types.back());
  const double scale = storage.scale.value_or(1);
  require(std::isfinite(scale) && scale > 0, "the scale is {}, and must be positive", scale);
  require(!format.lossy, "{}: JPEG would change the measurements; use .png, .tif, .npy, .pfm or .exr",
          path.string());
  require(format.holds(type), "{}: {} cannot hold {}", path.string(), format.extension, name_of(type));
  require(is_floating(type) || !is_floating(source) || storage.scale,
          "{}: the depth is {} and would be rounded to whole numbers; give a scale (--scale 1000 stores "
          "metres as "
          "millimetres), or use .tif, .npy, .pfm or .exr",
          path.string(), name_of(source));
  return type;
}

EncodedDepth encode_depth(const std::filesystem::path& path, const ImageView& depth,
                          const DepthStorage& asked) {
  require_plane_like("the depth map", depth, "itself", depth.height, depth.width);
  if (asked.source.given()) require_image("the source", asked.source);
  const ImageView& source = asked.source.given() ? asked.source : depth;
  const ElementType type = depth_type_for(path, source.type, asked);
  const DepthStorage storage = with_nodata_settled(asked, depth, type);
  const double nodata =
      format_of(path).holds_georeference() ? storage.georeference.nodata.value_or(NAN) : NAN;
  const bool source_is_finer = source.height == depth.height && source.width == depth.width &&
                               element_size(source.type) >= 4 && source.type != depth.type;
  const double scale = storage.scale.value_or(1);
  const WholeDepth whole(type, storage);
  EncodedDepth encoded;
  const auto convert = [&](int y, std::vector<double>& row) {
    if (source_is_finer) restore_measurements(source, y, row);
    for (int x = 0; x < depth.width; ++x) {
      double& value = row[x];
      if (is_floating(type)) {
        value = beside_nodata(value * scale, nodata);
      } else if (!whole.is_known(value, depth.type)) {
        value = whole.unknown();
      } else if (whole.fits(value)) {
        value = whole.rounded(value);
      } else {
        value = storage.kind == DepthKind::height ? whole.rounded(value) : whole.unknown();
        encoded.out_of_range.push_back(std::int64_t{y} * depth.width + x);
      }
    }
  };
  Array stored = converted(depth, type, convert);
  if (!encoded.out_of_range.empty())
    naming_file(path, [&] { require_measurements_fit(source, whole, type, storage); });
  // The nearest height that the type holds is no invented wall, as when a shore dips below 0.
  if (storage.kind == DepthKind::height) encoded.out_of_range.clear();
  encoded.bytes = encode_array(path, std::move(stored), {}, storage.georeference);
  return encoded;
}

Bytes encode_intensities(const std::filesystem::path& path, const ImageView& image, ElementType type,
                         double white, const Georeference& place) {
  const Format& format = format_of(path);
  const ElementType stored = format.holds(type) ? type : format.types.back();
  const Range range = range_of(stored);
  const double gain = stored == type || is_floating(stored) ? 1 : range.high / white;
  return encode_array(path,
                      converted(image, stored,
                                [&](int /*y*/, std::vector<double>& row) {
                                  if (is_floating(stored)) return;
                                  for (double& value : row) {
                                    value = std::isnan(value)
                                                ? 0
                                                : std::clamp(std::rint(value * gain), range.low, range.high);
                                  }
                                }),
                      {}, place);
}

}  // namespace mendfield::io

namespace mendfield {

void write_depth(const std::filesystem::path& path, const ImageView& depth, const DepthStorage& storage) {
  write_file(path, io::encode_depth(path, depth, storage).bytes);
}

}  // namespace mendfield
