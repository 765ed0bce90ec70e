// From a file's stored pixels to what they mean as a photo, a depth map, a mask or labels.
#include <cmath>
#include <limits>

#include "io/pixels.h"
#include "mendfield/io.h"

namespace mendfield {
namespace {

/// Replaces indices by their colours, or by one channel if the palette is grey.
void apply_palette(ImageFile& image) {
  if (image.palette.empty()) return;
  const auto is_grey = [](const Rgb& color) { return color[0] == color[1] && color[1] == color[2]; };
  const int channels = std::ranges::all_of(image.palette, is_grey) ? 1 : 3;
  const auto& shape = image.pixels.shape();
  Array colors(ElementType::uint8, io::image_shape(shape[0], shape[1], channels));
  auto out = colors.elements<std::uint8_t>().begin();
  for (const std::uint8_t index : image.pixels.elements<std::uint8_t>()) {
    out = std::copy_n(image.palette[index].begin(), channels, out);
  }
  image.pixels = std::move(colors);
  image.palette.clear();
}

/// A 10-bit PPM is white at 1023, and the library takes white from the element type.
template <class Sample>
void stretch_to_white(ImageFile& image) {
  constexpr int kWhite = std::numeric_limits<Sample>::max();
  if (image.white == 0 || image.white == kWhite || image.pixels.type() != element_type_of<Sample>()) return;
  const double gain = static_cast<double>(kWhite) / image.white;
  for (Sample& sample : image.pixels.elements<Sample>()) {
    sample = static_cast<Sample>(std::min<long>(std::lround(sample * gain), kWhite));
  }
}

ImageFile read_colors(const std::filesystem::path& path) {
  ImageFile image = read_image_file(path);
  apply_palette(image);
  return image;
}

/// The first `channels` channels, turned by `orientation`.
Array take_pixels(ImageFile& image, int channels, int orientation) {
  const ImageView stored = image.pixels;
  if (channels == stored.channels && orientation == 1) return std::move(image.pixels);
  return Array(io::turned(io::first_channels(stored, channels), orientation));
}

Array take_photo(ImageFile& image, int orientation) {
  stretch_to_white<std::uint8_t>(image);
  stretch_to_white<std::uint16_t>(image);
  return take_pixels(image, io::color_channels(image.pixels), orientation);
}

/// Compares bits, so that NaN equals NaN.
bool is_grey(const ImageView& image) {
  for (int y = 0; y < image.height && image.channels >= 3; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const std::byte* red = io::element_at(image, y, x);
      if (std::memcmp(red, red + image.channel_stride, 2 * image.channel_stride) != 0) return false;
    }
  }
  return true;
}

Array take_values(ImageFile& image) {
  return take_pixels(image, is_grey(image.pixels) ? 1 : 3, image.orientation);
}

}  // namespace

Array read_photo(const std::filesystem::path& path) {
  ImageFile image = read_colors(path);
  return take_photo(image, image.orientation);
}

Array read_depth(const std::filesystem::path& path) {
  ImageFile image = read_colors(path);
  return take_values(image);
}

ImageFile read_labels(const std::filesystem::path& path) {
  ImageFile image = read_image_file(path);
  return {take_values(image), std::move(image.palette)};
}

Image<std::uint8_t> read_mask(const std::filesystem::path& path) {
  const ImageFile image = read_colors(path);
  const ImageView view = io::turned(image.pixels, image.orientation);
  Image<std::uint8_t> mask(view.height, view.width);
  std::vector<float> row(view.width);
  for (int y = 0; y < view.height; ++y) {
    for (int channel = 0; channel < view.channels; ++channel) {
      read_row(view, y, channel, row.data());
      const bool alpha = channel == io::color_channels(view);
      for (int x = 0; x < view.width; ++x) {
        if (alpha == (row[x] == 0)) mask(y, x) = alpha ? 0 : 1;
      }
    }
  }
  return mask;
}

MatchedPhoto read_photo_for(const std::filesystem::path& path, int height, int width, PhotoFrame frame) {
  ImageFile image = read_colors(path);
  if (image.orientation == 1) return {take_photo(image, 1), {}};

  const auto misfit = [&](const ImageView& photo) {
    return std::abs(std::log(static_cast<double>(photo.width) * height / photo.height / width));
  };
  const double lead_of_stored = misfit(io::turned(image.pixels, image.orientation)) - misfit(image.pixels);
  constexpr double kAlike = 1e-9;
  const bool stored = frame == PhotoFrame::automatic ? lead_of_stored > kAlike : frame == PhotoFrame::stored;
  std::string_view reason = "as asked";
  if (frame == PhotoFrame::automatic) {
    reason = std::abs(lead_of_stored) > kAlike
                 ? "which fits the map's aspect ratio"
                 : "but the sizes fit either way: set the photo frame to 'stored' if the map is not upright";
  }
  std::string assumption = fmt::format("The photo has EXIF orientation {}. It was {}, {}.", image.orientation,
                                       stored ? "used as stored" : "turned upright", reason);
  return {take_photo(image, stored ? 1 : image.orientation), std::move(assumption)};
}

}  // namespace mendfield
