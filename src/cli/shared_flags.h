// Flags that mean the same in several commands.
#pragma once

#include "cli/command.h"
#include "mendfield/depth.h"
#include "mendfield/io.h"

namespace mendfield::cli {

inline const Choices<DepthKind> kDepthKinds = {{"depth", DepthKind::depth},
                                               {"disparity", DepthKind::disparity}};

/// A built-in name or a path. The model is loaded as the flag is parsed.
Option add_model_flag(Command& command, const std::string& names, std::optional<Model>& model,
                      const std::string& help);

/// A list with commas, or "none".
Option add_values_flag(Command& command, const std::string& names, std::optional<std::vector<double>>& values,
                       const std::string& help);

/// "WIDTHxHEIGHT".
Option add_size_flag(Command& command, const std::string& names, int& height, int& width,
                     const std::string& help);

void add_photo_frame_flag(Command& command, PhotoFrame& frame);

/// --channel, --byte-order and --bit-rotation.
void add_depth_file_flags(Command& command, ReadOptions& reading);

/// --color-channel.
void add_photo_file_flags(Command& command, ReadOptions& reading);

/// --method, and the limits of sampling.
void add_method_flags(Command& command, std::optional<Method>& method, SamplingOptions& sampling);

}  // namespace mendfield::cli
