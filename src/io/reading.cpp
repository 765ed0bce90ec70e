// From a file's stored pixels to what they mean as a photo, a depth map, a mask or labels.
#include <cmath>
#include <limits>

#include "io/bit_rotation.h"
#include "io/formats.h"
#include "io/pixels.h"
#include "io/text.h"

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
  const Image<std::int32_t> indices = read_channel<std::int32_t>(image.pixels);
  for (const std::int32_t index : indices.elements()) {
    out = std::copy_n(image.palette[index].begin(), channels, out);
  }
  image.pixels = std::move(colors);
  image.palette.clear();
}

/// Calls `change(sample, white)` on each sample apart from alpha, if they are unsigned whole numbers.
template <class Change>
void change_levels(ImageFile& image, const Change& change) {
  const ImageView view = image.pixels;
  visit_element_type(view.type, [&]<class Sample>(Sample) {
    if constexpr (std::is_unsigned_v<Sample>) {
      const Sample white = image.white == 0 ? std::numeric_limits<Sample>::max() : image.white;
      const auto samples = image.pixels.elements<Sample>();
      for (std::size_t pixel = 0; pixel < samples.size(); pixel += view.channels) {
        for (Sample& sample : samples.subspan(pixel, io::color_channels(view))) change(sample, white);
      }
    }
  });
}

/// A 10-bit file is white at 1023, and the library takes white from the element type.
void stretch_to_white(ImageFile& image) {
  const double full = image.pixels.type() == ElementType::uint8 ? 255 : 65535;
  if (image.white == 0 || image.white == full) return;
  const double gain = full / image.white;
  change_levels(image, [&]<class Sample>(Sample& sample, Sample /*white*/) {
    sample = static_cast<Sample>(std::min(std::round(static_cast<double>(sample) * gain), full));
  });
  if (image.pixels.type() != ElementType::uint32) return;
  Array narrow(ElementType::uint16, image.pixels.shape());
  std::ranges::copy(image.pixels.elements<std::uint32_t>(), narrow.elements<std::uint16_t>().begin());
  image.pixels = std::move(narrow);
}

/// The file as a viewer shows it, apart from its orientation.
ImageFile read_colors(const std::filesystem::path& path, const ReadOptions& options = {}) {
  ImageFile image = io::read_content(path, io::Content::picture, options);
  apply_palette(image);
  if (!image.inverted) return image;
  require(io::letter_of(image.pixels.type()) == 'u', "{}: it shows 0 as white, but {} has no value for black",
          path.string(), io::name_of(image.pixels.type()));
  change_levels(image, [](auto& sample, auto white) { sample = white - sample; });
  return image;
}

/// Gives each absent pixel a value that means unknown under `invalid`, in floats if the type has none.
void make_absent_unknown(ImageFile& image, const std::optional<std::vector<double>>& invalid) {
  if (image.absent.empty()) return;
  const bool done = visit_element_type(image.pixels.type(), [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    T unknown = Limits::quiet_NaN();  // 0 in whole numbers.
    if (Limits::is_integer && invalid) {
      const auto fitting = std::ranges::find_if(*invalid, [](double value) {
        return value == std::rint(value) && value >= static_cast<double>(Limits::lowest()) &&
               value < std::ldexp(1.0, Limits::digits);
      });
      if (fitting == invalid->end()) return false;
      unknown = static_cast<T>(*fitting);
    }
    const auto is_unknown = [&](T value) {
      if (invalid) return std::ranges::count(*invalid, static_cast<double>(value)) != 0;
      return value <= 0 || (std::is_same_v<T, std::uint16_t> && value == Limits::max());
    };
    const std::size_t channels = image.pixels.view().channels;
    const auto samples = image.pixels.elements<T>();
    for (std::size_t i = 0; i < image.absent.elements().size(); ++i) {
      const auto pixel = samples.subspan(i * channels, channels);
      if (image.absent.elements()[i] == 0) continue;
      std::ranges::fill(pixel, Limits::is_integer && is_unknown(pixel[0]) ? T{pixel[0]} : unknown);
    }
    return true;
  });
  if (done) return;
  const ImageView whole = image.pixels;
  Array floats(ElementType::float32, image.pixels.shape());
  const auto out = floats.elements<float>();
  read_elements(whole.data, whole.type, whole.channel_stride, std::ssize(out), out.data());
  image.pixels = std::move(floats);
  make_absent_unknown(image, invalid);
}

void undo_bit_rotation(const std::filesystem::path& path, Array& depth, std::optional<int> bits) {
  if (bits) return io::undo_rotation(depth, *bits);
  if (io::lowercase(path.extension().string()) == ".png")
    naming_file(path, [&] { io::require_unrotated(depth); });
}

/// Then no whole number is free to mean unknown: the file is placed on a map, or has a nodata and values of 0
/// or less beside it.
bool may_be_terrain(const ImageFile& image) {
  if (image.absent.empty() || is_floating(image.pixels.type())) return false;
  if (image.georeference.is_placed()) return true;
  if (!image.georeference.nodata) return false;
  const Image<float> values = read_channel<float>(image.pixels);
  for (std::size_t i = 0; i < values.elements().size(); ++i) {
    if (values.elements()[i] <= 0 && image.absent.elements()[i] == 0) return true;
  }
  return false;
}

/// The first `channels` channels, turned by `orientation`.
Array take_pixels(ImageFile& image, int channels, int orientation) {
  const ImageView stored = image.pixels;
  if (channels == stored.channels && orientation == 1) return std::move(image.pixels);
  return Array(io::turned(io::first_channels(stored, channels), orientation));
}

Array take_photo(ImageFile& image, int orientation) {
  stretch_to_white(image);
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

Array io::read_intensities(const std::filesystem::path& path) {
  ImageFile image = read_colors(path);
  return take_values(image);
}

Array read_photo(const std::filesystem::path& path, const ReadOptions& options) {
  ImageFile image = read_colors(path, options);
  return take_photo(image, image.orientation);
}

Array read_depth(const std::filesystem::path& path, const ReadOptions& options) {
  ImageFile image = read_image_file(path, options);
  undo_bit_rotation(path, image.pixels, options.bit_rotation);
  apply_palette(image);
  const bool needs_nan = !options.invalid && may_be_terrain(image);
  make_absent_unknown(image, needs_nan ? std::vector<double>{} : options.invalid);
  return take_values(image);
}

ImageFile read_labels(const std::filesystem::path& path) {
  ImageFile image = io::read_content(path, io::Content::picture);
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
    if (image.absent.empty()) continue;
    read_row(io::turned(image.absent, image.orientation), y, 0, row.data());
    for (int x = 0; x < view.width; ++x) mask(y, x) = row[x] == 0 ? mask(y, x) : 0;
  }
  return mask;
}

MatchedPhoto read_photo_for(const std::filesystem::path& path, int height, int width, PhotoFrame frame,
                            const ReadOptions& options) {
  ImageFile image = read_colors(path, options);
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
