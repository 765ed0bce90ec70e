#include "preview/label_previews.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "io/label_files.h"
#include "io/pixels.h"

namespace mendfield::preview {
namespace {

void set_pixel(io::Picture& picture, int y, int x, Rgb color) { std::ranges::copy(color, &picture(y, x)); }

/// Two classes with no palette are black and a cream that shows against the white sheet.
std::vector<Rgb> class_colors(std::span<const std::int32_t> classes, std::span<const Rgb> palette) {
  if (classes.size() == 2 && palette.empty()) return {{0, 0, 0}, {240, 225, 175}};
  std::vector<Rgb> colors(classes.size());
  std::ranges::transform(classes, colors.begin(),
                         [&](std::int32_t label) { return io::color_of_label(label, palette); });
  return colors;
}

io::Picture picture_of_labels(const Image<std::int32_t>& labels, std::span<const std::int32_t> classes,
                              std::span<const Rgb> colors) {
  io::Picture picture(labels.height(), labels.width(), 3);
  for (int y = 0; y < labels.height(); ++y) {
    for (int x = 0; x < labels.width(); ++x) {
      const auto place = std::ranges::lower_bound(classes, labels(y, x));
      if (place != classes.end() && *place == labels(y, x))
        set_pixel(picture, y, x, colors[place - classes.begin()]);
    }
  }
  return picture;
}

io::Picture picture_of_shares(const Image<float>& shares, std::span<const Rgb> colors) {
  io::Picture picture(shares.height(), shares.width(), 3);
  for (std::size_t i = 0; i < picture.elements().size(); ++i) {
    float level = 0;
    for (std::size_t label = 0; label < colors.size(); ++label) {
      level += shares.elements()[i / 3 * colors.size() + label] * static_cast<float>(colors[label][i % 3]);
    }
    picture.elements()[i] = static_cast<std::uint8_t>(std::clamp(level, 0.0F, 255.0F));
  }
  return picture;
}

/// 1 less the largest probability.
Panel panel_of_doubt(const Image<float>& probabilities) {
  Image<float> doubt(probabilities.height(), probabilities.width());
  const std::size_t classes = probabilities.channels();
  for (std::size_t i = 0; i < doubt.elements().size(); ++i) {
    doubt.elements()[i] = 1 - std::ranges::max(probabilities.elements().subspan(i * classes, classes));
  }
  return panel_of_values("doubt", doubt, {io::Ramp::heat, 0, 0.5});
}

template <class T>
Image<T> rows_of(const Image<T>& image, int first, int count) {
  Image<T> part(count, image.width(), image.channels());
  std::copy_n(image.row(first), part.elements().size(), part.row(0));
  return part;
}

/// Half photo and half label, with white borders.
io::Picture labels_over(const io::Picture& photo, const Image<std::int32_t>& labels,
                        std::span<const std::int32_t> classes, std::span<const Rgb> colors) {
  io::Picture picture = picture_of_labels(labels, classes, colors);
  for (int y = 0; y < picture.height(); ++y) {
    for (int x = 0; x < picture.width(); ++x) {
      const bool border =
          labels(y, x) != labels(std::max(y - 1, 0), x) || labels(y, x) != labels(y, std::max(x - 1, 0));
      for (int c = 0; c < 3; ++c)
        picture(y, x, c) = border ? UINT8_MAX : (picture(y, x, c) + photo(y, x, c)) / 2;
    }
  }
  return picture;
}

}  // namespace

io::Picture preview_labels(const dataset::LabelInput& input, const LabelResult& result) {
  const int slices = input.options.color_slices.value_or(input.options.slices);
  const int height = result.labels.height() / slices;
  const int first = slices / 2 * height;
  io::Picture photo(height, result.labels.width(), 3);
  if (input.color.given()) {
    ImageView slice = input.color;
    slice.data = io::element_at(slice, first, 0);
    slice.height = height;
    const ImageView grey = io::first_channels(slice, 1);
    photo = slice.channels == 3 || slice.channels == 4
                ? io::picture_of_photo(slice)
                : io::picture_of_values(grey, io::fit_scale(grey, io::Ramp::grey));
  }
  auto colors = class_colors(result.classes, input.storage.palette);
  if (input.storage.color_channels > 0)
    std::ranges::transform(result.classes, colors.begin(), io::unpacked_color);
  const Image<std::int32_t> given = labels_of_scores(input.scores, input.color, input.options);
  return side_by_side(std::array{
      Panel{"given", labels_over(photo, rows_of(given, first, height), result.classes, colors)},
      Panel{"refined", labels_over(photo, rows_of(result.labels, first, height), result.classes, colors)},
      panel_of_doubt(rows_of(result.probabilities, first, height))});
}

io::Picture preview_kernels(const LabelSettings& settings) {
  constexpr int kSide = 200;
  const double reach = 3 * std::max(settings.position_width, settings.smooth_width);
  const auto gaussian = [](double offset, double width) {
    return std::exp(-0.5 * (offset / width) * (offset / width));
  };
  Image<float> pull(kSide, kSide);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const double distance = reach * x / kSide;
      const double likeness = gaussian(3.0 * y / kSide, 1) - settings.contrast;
      pull(y, x) =
          static_cast<float>(settings.smooth_weight * gaussian(distance, settings.smooth_width) +
                             settings.color_weight * likeness * gaussian(distance, settings.position_width));
    }
  }
  const double most = settings.smooth_weight + settings.color_weight;
  const auto title = fmt::format("{:.0f} px by {:.2f} of range", reach, 3 * settings.color_width);
  return side_by_side(std::array{panel_of_values(title, pull, {io::Ramp::diverging, -most, most})});
}

io::Picture preview_shape(const ImageFile& mask, const ImageView& missing, const ShapeResult& result) {
  constexpr Rgb kHole = {70, 130, 220};
  const io::Picture completed =
      picture_of_labels(result.labels, result.classes, class_colors(result.classes, mask.palette));
  io::Picture given = completed;
  const auto values = read_channel<double>(missing.given() ? missing : mask.pixels.view());
  for (int y = 0; y < given.height(); ++y) {
    for (int x = 0; x < given.width(); ++x) {
      if (values(y, x) != (missing.given() ? 0 : result.labels(y, x))) set_pixel(given, y, x, kHole);
    }
  }
  return side_by_side(
      std::array{Panel{"given", given}, Panel{"completed", completed}, panel_of_doubt(result.probabilities)});
}

io::Picture preview_dictionary(const ShapeDictionary& dictionary) {
  const auto colors = class_colors(dictionary.classes, {});
  std::vector<Panel> panels;
  for (const auto& [patch, occurrences, surroundings] : dictionary.entries) {
    panels.push_back(
        {fmt::format("{} x", occurrences), picture_of_labels(patch, dictionary.classes, colors)});
    panels.push_back({"around", picture_of_shares(surroundings, colors)});
  }
  require(!panels.empty(), "no patch of the dictionary holds more than one class");
  return arrange(panels, 8, 2 * panels[1].picture.width());
}

}  // namespace mendfield::preview
