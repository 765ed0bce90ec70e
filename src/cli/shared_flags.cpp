#include "cli/shared_flags.h"

#include <sstream>

namespace mendfield::cli {

Option add_model_flag(Command& command, const std::string& names, std::optional<Model>& model,
                      const std::string& help) {
  return command.parsed(
      names, "NAME|PATH", [&model](const std::string& word) { model = load_model(word); }, help);
}

Option add_values_flag(Command& command, const std::string& names, std::optional<std::vector<double>>& values,
                       const std::string& help) {
  const auto parse = [&values](const std::string& list) {
    values.emplace();
    std::istringstream words(list == "none" ? "" : list);
    for (std::string word; std::getline(words, word, ',');) Command::assign(values->emplace_back(), word);
  };
  return command.parsed(names, "A,B,...|none", parse, help);
}

Option add_size_flag(Command& command, const std::string& names, int& height, int& width,
                     const std::string& help) {
  const auto parse = [&](const std::string& word) {
    const std::size_t cross = word.find('x');
    if (cross == std::string::npos) throw UsageError(fmt::format("'{}' is not a size such as 640x480", word));
    Command::assign(width, word.substr(0, cross));
    Command::assign(height, word.substr(cross + 1));
  };
  return command.parsed(names, width > 0 ? fmt::format("WxH={}x{}", width, height) : "WxH", parse, help);
}

void add_photo_frame_flag(Command& command, PhotoFrame& frame) {
  command.choice<PhotoFrame>("--photo-frame", frame,
                             {{"automatic", PhotoFrame::automatic},
                              {"stored", PhotoFrame::stored},
                              {"upright", PhotoFrame::upright}},
                             "Which way up the map is, if the photo has an EXIF orientation");
}

void add_depth_file_flags(Command& command, ReadOptions& reading) {
  command.option("--channel", reading.channel, "The channel of an EXR that holds the depth");
  command.choice<ByteOrder>("--byte-order", reading.byte_order,
                            {{"big", ByteOrder::big}, {"little", ByteOrder::little}},
                            "Of a 16-bit PGM or a 24-bit TIFF; NYU's raw depth is little");
  command.option("--bit-rotation", reading.bit_rotation, "Of 16-bit depth: 3 for SUN RGB-D, 0 for none");
}

void add_photo_file_flags(Command& command, ReadOptions& reading) {
  command.option("--color-channel", reading.channel, "The layer of an EXR that holds the photo");
}

void add_method_flags(Command& command, std::optional<Method>& method, SamplingOptions& sampling) {
  command.choice<Method>("--method", method, {{"fast", Method::fast}, {"mean", Method::mean}},
                         "A few solves, or Gibbs sampling; by default the model's own");
  command.option("--chains", sampling.chains, "For mean: independent chains");
  command.option("--sweeps", sampling.sweeps, "For mean: sweeps averaged per chain");
  command.option("--max-burn-in", sampling.max_burn_in, "For mean: most sweeps before averaging starts");
}

}  // namespace mendfield::cli
