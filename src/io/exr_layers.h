// Finds the depth or the picture among an EXR's channels, by the names that renderers give them.
#pragma once

#include <string>
#include <vector>

#include "io/formats.h"

namespace mendfield::io {

struct ExrChannel {
  /// `part_name` is empty in a file of one part.
  ExrChannel(int part_index, const std::string& part_name, std::string name_in_part);

  /// As a user names it: the layer, a dot and the component.
  [[nodiscard]] std::string name() const { return layer.empty() ? component : layer + '.' + component; }

  int part;
  std::string stored_name;
  std::string layer;      ///< Such as "ViewLayer.Depth". It starts with the part's name.
  std::string component;  ///< Such as "Z".
};

/// One channel, or those of a grey or RGB picture with any alpha. `asked` names a channel or a layer, or is
/// empty. Throws InvalidInput, with the names to choose from, if nothing fits or two layers fit alike.
std::vector<ExrChannel> choose_channels(const std::vector<ExrChannel>& all, Content wanted,
                                        const std::string& asked);

}  // namespace mendfield::io
