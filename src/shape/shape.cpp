#include "mendfield/shape.h"

#include <algorithm>

#include "shape/fill_holes.h"
#include "shape/potentials.h"
#include "shape/shape_model.h"

namespace mendfield {

using namespace shape;  // NOLINT(google-build-using-namespace)

ShapeResult complete_shape(const ImageView& labels, const ImageView& missing, const Model& model,
                           const ShapeOptions& options) {
  FilledHoles filled = fill_holes(labels, missing, model, options);
  const std::span<const std::uint8_t> numbers = filled.canvas.elements();
  ShapeResult result{{labels.height, labels.width}, {}, std::move(filled.classes), std::move(filled.summary)};
  std::ranges::transform(numbers, result.labels.row(0),
                         [&](std::uint8_t number) { return result.classes[number]; });
  if (!options.probabilities) return result;

  const std::size_t count = result.classes.size();
  result.probabilities.assign(labels.height, labels.width, static_cast<int>(count));
  for (std::size_t i = 0; i < numbers.size(); ++i)
    result.probabilities.elements()[i * count + numbers[i]] = 1;
  for (int i = 0; i < filled.beliefs.height(); ++i) {
    std::copy_n(filled.beliefs.row(i), count, &result.probabilities(filled.pixels[i].y, filled.pixels[i].x));
  }
  return result;
}

ShapeResult complete_shape(const ImageView& labels, const ImageView& missing, const ShapeOptions& options) {
  return complete_shape(labels, missing, load_model(kDefaultShapeModel), options);
}

ShapeDictionary dictionary_of(const Model& model, int entries, const PotentialOptions& options) {
  check_potential_options(options);
  const ShapeModel& shapes = ShapeModel::of(model, "reading a dictionary");
  const Dictionary& dictionary = shapes.dictionary(options.query_size);
  const int labels = shapes.masks.class_count();
  ShapeDictionary result{shapes.classes, shapes.classes[shapes.masks.background()], dictionary.size(), {}};
  Canvas patch(options.query_size, options.query_size);
  Image<float> planes(labels, options.patch_size * options.patch_size);
  for (int number = 0; number < dictionary.size() && std::ssize(result.entries) < entries; ++number) {
    const auto occurrences = dictionary.occurrences(number);
    shapes.masks.read_patch(occurrences[0], options.query_size, 1, patch.row(0));
    if (patch == Canvas(patch.height(), patch.width(), 1, patch(0, 0))) continue;

    DictionaryEntry entry{{patch.height(), patch.width()},
                          std::ssize(occurrences),
                          {options.patch_size, options.patch_size, labels}};
    std::ranges::transform(patch.elements(), entry.patch.row(0),
                           [&](int label) { return shapes.classes[label]; });
    shapes.masks.average_surroundings(dictionary.sample({&number, 1}),
                                      Rect{0, 0, 1, 1}.grown(options.patch_size / 2), planes.row(0));
    for (int i = 0; i < planes.width() * labels; ++i)
      entry.surroundings.elements()[i] = planes(i % labels, i / labels);
    result.entries.push_back(std::move(entry));
  }
  return result;
}

}  // namespace mendfield
