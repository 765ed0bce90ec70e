#include "io/label_previews.h"

#include <algorithm>

#include "core/elements.h"
#include "io/label_files.h"

namespace mendfield {
namespace {

void set_pixel(Picture& picture, int y, int x, Rgb color) { std::ranges::copy(color, &picture(y, x)); }

/// Two classes with no palette are black and white.
std::vector<Rgb> class_colors(std::span<const std::int32_t> classes, std::span<const Rgb> palette) {
  if (classes.size() == 2 && palette.empty()) return {{0, 0, 0}, {255, 255, 255}};
  std::vector<Rgb> colors(classes.size());
  std::ranges::transform(classes, colors.begin(),
                         [&](std::int32_t label) { return color_of_label(label, palette); });
  return colors;
}

Picture picture_of_labels(const Image<std::int32_t>& labels, std::span<const std::int32_t> classes,
                          std::span<const Rgb> colors) {
  Picture picture(labels.height(), labels.width(), 3);
  for (int y = 0; y < labels.height(); ++y) {
    for (int x = 0; x < labels.width(); ++x) {
      const auto place = std::ranges::lower_bound(classes, labels(y, x));
      if (place != classes.end() && *place == labels(y, x))
        set_pixel(picture, y, x, colors[place - classes.begin()]);
    }
  }
  return picture;
}

Picture picture_of_shares(const Image<float>& shares, std::span<const Rgb> colors) {
  Picture picture(shares.height(), shares.width(), 3);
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
  return panel_of_values("doubt", doubt, {Ramp::heat, 0, 0.5});
}

}  // namespace

Picture preview_shape(const ImageFile& mask, const ImageView& missing, const ShapeResult& result) {
  constexpr Rgb kHole = {70, 130, 220};
  const Picture completed =
      picture_of_labels(result.labels, result.classes, class_colors(result.classes, mask.palette));
  Picture given = completed;
  const auto values = read_channel<double>(missing.given() ? missing : mask.pixels.view());
  for (int y = 0; y < given.height(); ++y) {
    for (int x = 0; x < given.width(); ++x) {
      if (values(y, x) != (missing.given() ? 0 : result.labels(y, x))) set_pixel(given, y, x, kHole);
    }
  }
  return side_by_side(
      std::array{Panel{"given", given}, Panel{"completed", completed}, panel_of_doubt(result.probabilities)});
}

Picture preview_dictionary(const ShapeDictionary& dictionary) {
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

}  // namespace mendfield
