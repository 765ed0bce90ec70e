// Which codec a file needs, and what each can store. The `encode_*` functions return what the `write_*`
// functions of the same name would write, so that a job can finish all its outputs before it saves one.
#pragma once

#include "core/file.h"
#include "mendfield/io.h"

namespace mendfield::io {

struct Format {
  [[nodiscard]] bool holds(ElementType type) const;
  [[nodiscard]] bool holds_georeference() const { return extension.starts_with(".tif"); }

  std::string_view extension;
  Bytes (*encode)(const ImageFile&);
  std::vector<ElementType> types;  ///< The widest comes last.
  std::vector<int> channels;       ///< Empty if it takes any shape.
  bool lossy = false;
};

/// The format that the extension names, in any letter case, or null.
const Format* find_format(const std::filesystem::path& path);

/// As `find_format`, but throws InvalidInput if there is none.
const Format& format_of(const std::filesystem::path& path);

/// What to take from a file that holds both.
enum class Content { depth, picture };

ImageFile read_content(const std::filesystem::path& path, Content wanted, const ReadOptions& options = {});

/// As `read_photo`, but in the file's own levels, and with channels that are all alike as one.
Array read_intensities(const std::filesystem::path& path);

Bytes encode_array(const std::filesystem::path& path, Array array, std::span<const Rgb> palette = {},
                   const Georeference& place = {});

inline Bytes encode_image(const std::filesystem::path& path, const ImageView& image,
                          std::span<const Rgb> palette = {}) {
  return encode_array(path, Array(image), palette);
}

/// For another map of the same ground, whose values mean something else.
Georeference place_alone(Georeference place);

struct EncodedDepth {
  Bytes bytes;
  /// The pixels, counted row by row, whose estimates the type cannot hold. They are stored as unknown.
  std::vector<std::int64_t> out_of_range;
};

EncodedDepth encode_depth(const std::filesystem::path& path, const ImageView& depth,
                          const DepthStorage& asked);

/// The element type that `encode_depth` picks. Throws InvalidInput if the request would lose the values.
ElementType depth_type_for(const std::filesystem::path& path, ElementType source,
                           const DepthStorage& storage);

/// Intensities in `type` if the format has it. If it has only other whole numbers, `white` becomes their
/// largest. Values are rounded and clipped.
Bytes encode_intensities(const std::filesystem::path& path, const ImageView& image, ElementType type,
                         double white, const Georeference& place = {});

}  // namespace mendfield::io
