// Label images hold any whole numbers. The engine numbers their classes from 0.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "mendfield/image.h"

namespace mendfield::crf {

/// Adds the values of a label image, other than `skipped`, to the ascending `classes`. Throws InvalidInput if
/// the image has several channels or a value that is no 32-bit whole number, or if the classes exceed `most`.
void collect_classes(std::string_view name, const ImageView& labels, std::optional<std::int64_t> skipped,
                     std::size_t most, std::vector<std::int32_t>& classes);

/// Each pixel's place among the ascending `classes`, or `other` if its value is none of them.
template <class Index>
Image<Index> number_classes(const ImageView& labels, std::span<const std::int32_t> classes, Index other);

}  // namespace mendfield::crf
