// The safetensors layout: the header's length in 8 little-endian bytes, a JSON header, then the arrays.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>

#include "core/elements.h"
#include "core/model_contents.h"
#include "mendfield/limits.h"

namespace mendfield {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "arrays are stored as they lie in memory");

constexpr std::array<std::string_view, 4> kFormats = {"1", "2", "3", "4"};
constexpr const char* kMetadataKey = "__metadata__";
constexpr const char* kVersionKey = "mendfield_format";
constexpr const char* kKindKey = "kind";
constexpr std::size_t kLengthBytes = sizeof(std::uint64_t);
constexpr std::uint64_t kMaxHeaderBytes = 1 << 20;
constexpr int kMaxHeaderDepth = 4;

// In the order of ElementType.
constexpr std::array<std::string_view, 10> kTypeNames = {"U8",  "I8",  "U16", "I16", "U32",
                                                         "I32", "U64", "I64", "F32", "F64"};

std::vector<std::int64_t> parse_sizes(const std::string& name, const Json& list) {
  const auto is_size = [](const Json& size) {
    return size.is_number_unsigned() && size.get<std::uint64_t>() <= kMaxModelBytes;
  };
  require(list.is_array() && std::all_of(list.begin(), list.end(), is_size),
          "array '{}' has an invalid shape or position", name);
  return list.get<std::vector<std::int64_t>>();
}

/// `unclaimed` is the data that earlier arrays left, so overlapping arrays cannot multiply the memory needed.
Tensor parse_tensor(const std::string& name, const Json& entry, std::span<const std::byte> data,
                    std::int64_t& unclaimed) {
  const auto type_name = entry.at("dtype").get<std::string>();
  const auto* type = std::ranges::find(kTypeNames, type_name);
  require(type != kTypeNames.end(), "array '{}' has the unsupported type {}", name, type_name);
  Tensor tensor{
      static_cast<ElementType>(type - kTypeNames.begin()), parse_sizes(name, entry.at("shape")), {}};

  auto size = static_cast<std::int64_t>(element_size(tensor.type));
  for (const std::int64_t side : tensor.shape) size = std::min(size * side, kMaxModelBytes + 1);
  const auto range = parse_sizes(name, entry.at("data_offsets"));
  require(range.size() == 2 && range[1] - range[0] == size, "array '{}' is not as long as its shape says",
          name);
  require(range[1] <= std::ssize(data), "the file is cut short in array '{}'", name);
  unclaimed -= size;
  require(unclaimed >= 0, "array '{}' overlaps another", name);
  tensor.bytes.assign(data.begin() + range[0], data.begin() + range[1]);
  return tensor;
}

std::shared_ptr<ModelContents> parse_contents(const Json& header, std::span<const std::byte> data) {
  require(header.contains(kMetadataKey) && header[kMetadataKey].contains(kVersionKey),
          "a safetensors file, but not a mendfield model");
  auto settings = header[kMetadataKey].get<std::map<std::string, std::string>>();
  const std::string version = settings.extract(kVersionKey).mapped();
  const auto* format = std::ranges::find(kFormats, version);
  require(format != kFormats.end(),
          "the model has format {}, and this release reads formats up to {}; upgrade mendfield", version,
          kFormats.back());
  require(settings.contains(kKindKey), "the model does not say its kind");

  auto contents = std::make_shared<ModelContents>(settings.extract(kKindKey).mapped());
  contents->format = static_cast<int>(format - kFormats.begin()) + 1;
  contents->settings = std::move(settings);
  std::int64_t unclaimed = std::ssize(data);
  for (const auto& item : header.items()) {
    if (item.key() == kMetadataKey) continue;
    contents->tensors[item.key()] = parse_tensor(item.key(), item.value(), data, unclaimed);
  }
  return contents;
}

}  // namespace

std::vector<std::byte> Model::to_bytes() const {
  Json header;
  header[kMetadataKey] = contents_->settings;
  header[kMetadataKey][kVersionKey] = kFormats.at(contents_->format - 1);
  header[kMetadataKey][kKindKey] = contents_->kind;
  std::size_t end = 0;
  for (const auto& [name, tensor] : contents_->tensors) {
    header[name] = {{"dtype", kTypeNames.at(static_cast<std::size_t>(tensor.type))},
                    {"shape", tensor.shape},
                    {"data_offsets", {end, end + tensor.bytes.size()}}};
    end += tensor.bytes.size();
  }
  std::string text = header.dump();
  text.append(-text.size() % kLengthBytes, ' ');

  const std::uint64_t length = text.size();
  std::vector<std::byte> bytes(kLengthBytes + length);
  std::memcpy(bytes.data(), &length, kLengthBytes);
  std::memcpy(&bytes[kLengthBytes], text.data(), length);
  for (const auto& [name, tensor] : contents_->tensors) {
    bytes.insert(bytes.end(), tensor.bytes.begin(), tensor.bytes.end());
  }
  return bytes;
}

Model Model::from_bytes(std::span<const std::byte> bytes) {
  require(std::ssize(bytes) <= kMaxModelBytes, "the model has {} bytes, and the limit is {}", bytes.size(),
          kMaxModelBytes);
  require(bytes.size() > kLengthBytes && bytes[kLengthBytes] == std::byte{'{'}, "not a mendfield model");
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  require(length <= kMaxHeaderBytes, "not a mendfield model");
  require(length <= bytes.size() - kLengthBytes, "the file is cut short in its header");
  try {
    const std::string_view text(reinterpret_cast<const char*>(&bytes[kLengthBytes]), length);
    const Json header = Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      require(depth <= kMaxHeaderDepth, "the model's header is damaged: it is nested too deeply");
      return true;
    });
    return Model(parse_contents(header, bytes.subspan(kLengthBytes + length)));
  } catch (const Json::exception& error) {
    refuse("the model's header is damaged: {}", error.what());
  }
}

}  // namespace mendfield
