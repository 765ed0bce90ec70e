// Image files: PNG, JPEG, TIFF, EXR, PFM, PGM, PPM and NPY. Link `mendfield::io`.
//
// A file's content says how it is read, and its extension how it is written. Every error names the file.
// A write leaves either the whole new file or what was there. docs/formats.md has the details.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>

#include "mendfield/array.h"
#include "mendfield/depth.h"

namespace mendfield {

using Rgb = std::array<std::uint8_t, 3>;

/// What a GeoTIFF's tags say: where its pixels lie, and what its values mean.
struct Georeference {
  int height = 0;  ///< The image that the tags refer to.
  int width = 0;
  std::vector<double> pixel_scale{};
  std::vector<double> tie_points{};
  std::vector<double> transformation{};
  std::vector<std::uint16_t> keys{};  ///< With the next two, the coordinate reference system.
  std::vector<double> key_numbers{};
  std::string key_text{};
  std::optional<double> nodata{};
  /// A stored value v means v value_scale + value_offset, in this unit.
  double value_scale = 1;
  double value_offset = 0;
  std::string unit{};

  [[nodiscard]] bool is_placed() const { return !tie_points.empty() || !transformation.empty(); }
};

/// A file as it is stored.
struct ImageFile {
  Array pixels{};              ///< 1 to 4 channels, or indices if there is a palette.
  std::vector<Rgb> palette{};  ///< Has an entry for every index in `pixels`.
  int orientation = 1;         ///< EXIF's code, 1 to 8, of the turn that makes the pixels upright.
  int white = 0;  ///< The largest value if that is not the type's, as in a 12-bit TIFF or a PGM; else 0.
  bool inverted = false;  ///< A viewer shows 0 as white.
  /// 1 where the file says that a pixel has no value: it is fully transparent, masked, outside an EXR's data
  /// window, or equal to `GDAL_NODATA`. It may be empty.
  Image<std::uint8_t> absent{};
  Georeference georeference{};
};

enum class ByteOrder { big, little };

/// For what a file cannot say itself. Each option is ignored by the formats that have no use for it.
struct ReadOptions {
  /// The channel or layer of an EXR, such as "ViewLayer.Depth.Z". By default it is found by its name.
  std::string channel{};
  /// Of a 16-bit PGM or PPM, or a 24-bit TIFF. Programs write these in either order.
  std::optional<ByteOrder> byte_order{};
  /// As in `DepthOptions`: the values that the caller takes for unknown. `read_depth` gives one of them to
  /// the pixels that the file marks as absent.
  std::optional<std::vector<double>> invalid{};
  /// By how many bits a 16-bit depth map's values were rotated left to be stored: 3 in SUN RGB-D. A PNG that
  /// looks so is refused until this is given, and 0 reads it as it is.
  std::optional<int> bit_rotation{};
};

/// Of an EXR with several layers, this reads the depth if there is one.
ImageFile read_image_file(const std::filesystem::path& path, const ReadOptions& options = {});

/// Upright, grey or RGB, in the file's own element type.
Array read_photo(const std::filesystem::path& path, const ReadOptions& options = {});

/// Upright, with the stored values. Channels that are all alike become one. Pixels that the file marks as
/// absent become unknown: NaN in floats, and in whole numbers 0, unless their value means unknown already.
/// In a GeoTIFF 0 may be a height, so without `invalid` its whole numbers become floats if any are absent.
Array read_depth(const std::filesystem::path& path, const ReadOptions& options = {});

/// Reads only the tags. Of a file that is no TIFF, it is empty.
Georeference read_georeference(const std::filesystem::path& path);

/// Upright. 1 where the pixel is neither black nor fully transparent, and 0 elsewhere.
Image<std::uint8_t> read_mask(const std::filesystem::path& path);

/// As `read_depth`, but a palette's indices are the values, and the palette comes with them.
ImageFile read_labels(const std::filesystem::path& path);

/// An NPY file of any shape, or any other file as `read_labels` gives it.
Array read_array(const std::filesystem::path& path);

/// Which way up a depth or label map is, beside a photo that has an EXIF orientation.
enum class PhotoFrame {
  automatic,  ///< The one whose aspect ratio fits better; upright if both fit alike.
  stored,     ///< Like the photo's stored pixels: both are as the sensor saw them.
  upright,    ///< Like the photo as a viewer shows it.
};

struct MatchedPhoto {
  Array pixels;
  std::string assumption;  ///< A sentence for the summary. Empty if the photo has no orientation.
};

/// As `read_photo`, but in the frame of a map of this size.
MatchedPhoto read_photo_for(const std::filesystem::path& path, int height, int width,
                            PhotoFrame frame = PhotoFrame::automatic, const ReadOptions& options = {});

/// Stores the values as they are, and refuses a format that cannot. PNG and TIFF keep the palette of 8-bit
/// indices.
void write_image(const std::filesystem::path& path, const ImageView& image,
                 std::span<const Rgb> palette = {});

/// As `write_image`; NPY takes any shape.
void write_array(const std::filesystem::path& path, const Array& array);

struct DepthStorage {
  /// The map that the values were made from. It gives the default type, and the measurements that
  /// float32 had to round.
  ImageView source{};
  /// Multiplies the values. Floats become whole numbers only if it is given.
  std::optional<double> scale{};
  /// By default the source's type or, if the format lacks it, the format's widest.
  std::optional<ElementType> type{};
  /// As in `DepthOptions`. No known value is rounded to one of these, and the first stands for NaN.
  std::optional<std::vector<double>> invalid{};
  /// Heights may be 0 or less, and an unknown one is the type's least value or, if that is 0, its largest.
  DepthKind kind = DepthKind::depth;
  /// A TIFF keeps it, scaled to the map's size. Its `nodata` stands for NaN, if the type can hold it.
  Georeference georeference{};
};

/// Unknown pixels are NaN in floats and, by default, 0 in whole numbers. An estimate that the type cannot
/// hold becomes unknown. If a value of the source does not fit either, or there is no source, it is refused.
void write_depth(const std::filesystem::path& path, const ImageView& depth, const DepthStorage& storage = {});

}  // namespace mendfield
