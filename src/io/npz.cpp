// NPZ is a ZIP archive of NPY files. The directory at its end lists them, with their offsets and checksums.
#include <fmt/ranges.h>

#include <cstring>
#include <map>

#include "core/platform.h"
#include "io/array_files.h"
#include "io/codecs.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

struct ZipMember {
  std::uint16_t method = 0;
  std::uint32_t checksum = 0;
  std::uint64_t offset = 0;
};

template <class T>
T zip_field(std::string_view record, std::size_t offset) {
  require(offset + sizeof(T) <= record.size(), "the archive's directory is damaged");
  T value;
  std::memcpy(&value, &record[offset], sizeof(T));
  return value;
}

/// Leaves the file just after the record.
std::string read_record(std::FILE* file, std::uint64_t offset, std::uint64_t size) {
  std::rewind(file);
  const auto length = static_cast<std::uint64_t>(bytes_left(file));
  require(offset <= length && size <= length - offset, "the file is cut short");
  platform::seek(file, static_cast<std::int64_t>(offset));
  std::string record(size, ' ');
  read_exactly(file, std::as_writable_bytes(std::span(record)));
  return record;
}

/// The directory lies just before the record that ends the archive, or before ZIP64's two that precede that.
std::string read_directory(std::FILE* file) {
  constexpr std::int64_t kLongestEnd = 22 + UINT16_MAX;
  constexpr std::size_t kLocatorSize = 20;
  const std::int64_t length = bytes_left(file);
  const std::string tail =
      read_record(file, length - std::min(length, kLongestEnd), std::min(length, kLongestEnd));
  const std::size_t end = tail.rfind("PK\5\6");
  require(end != std::string::npos, "not an NPZ file, or one that is cut short");
  if (end < kLocatorSize || tail.compare(end - kLocatorSize, 4, "PK\6\7") != 0) {
    return read_record(file, zip_field<std::uint32_t>(tail, end + 16),
                       zip_field<std::uint32_t>(tail, end + 12));
  }
  const std::string wide_end = read_record(file, zip_field<std::uint64_t>(tail, end - kLocatorSize + 8), 56);
  return read_record(file, zip_field<std::uint64_t>(wide_end, 48), zip_field<std::uint64_t>(wide_end, 40));
}

/// ZIP64's extra field holds the two sizes and the offset, but only those that overflowed.
std::uint64_t wide_offset(std::string_view entry, std::size_t extras) {
  while (zip_field<std::uint16_t>(entry, extras) != 1)
    extras += 4 + zip_field<std::uint16_t>(entry, extras + 2);
  std::size_t at = extras + 4;
  for (const std::size_t size_field : {20, 24})
    at += zip_field<std::uint32_t>(entry, size_field) == UINT32_MAX ? 8 : 0;
  return zip_field<std::uint64_t>(entry, at);
}

/// By their names without ".npy".
std::map<std::string, ZipMember, std::less<>> list_arrays(std::string_view directory) {
  constexpr std::size_t kEntrySize = 46;
  constexpr std::string_view kExtension = ".npy";
  std::map<std::string, ZipMember, std::less<>> arrays;
  while (directory.starts_with("PK\1\2")) {
    const std::size_t extras = kEntrySize + zip_field<std::uint16_t>(directory, 28);
    const std::size_t size =
        extras + zip_field<std::uint16_t>(directory, 30) + zip_field<std::uint16_t>(directory, 32);
    require(size <= directory.size(), "the archive's directory is damaged");
    ZipMember member = {zip_field<std::uint16_t>(directory, 10), zip_field<std::uint32_t>(directory, 16),
                        zip_field<std::uint32_t>(directory, 42)};
    if (member.offset == UINT32_MAX) member.offset = wide_offset(directory.substr(0, size), extras);
    const std::string_view name = directory.substr(kEntrySize, extras - kEntrySize);
    if (name.ends_with(kExtension)) arrays.emplace(name.substr(0, name.size() - kExtension.size()), member);
    directory.remove_prefix(size);
  }
  return arrays;
}

Array read_member(std::FILE* file, const ZipMember& member, ShapeCheck check) {
  constexpr std::uint16_t kDeflated = 8;
  constexpr std::size_t kHeaderSize = 30;
  require(member.method == 0 || member.method == kDeflated,
          "the array is compressed by a method that NumPy does not use");
  const std::string header = read_record(file, member.offset, kHeaderSize);
  read_record(file, member.offset + kHeaderSize,
              zip_field<std::uint16_t>(header, 26) + zip_field<std::uint16_t>(header, 28));
  ByteStream stream(
      file, member.method == kDeflated ? ByteStream::Packing::deflate : ByteStream::Packing::none, true);
  Array array = decode_npy_stream(stream, check);
  require(stream.checksum() == member.checksum, "the array is damaged: its checksum is wrong");
  return array;
}

}  // namespace

bool is_npz_name(const std::filesystem::path& path) { return lowercase(path.extension().string()) == ".npz"; }

Array decode_npz(std::FILE* file, const std::string& key, std::span<const std::string_view> usual_keys,
                 ShapeCheck check) {
  const auto arrays = list_arrays(read_directory(file));
  require(!arrays.empty(), "the archive holds no array");
  if (key.empty() && arrays.size() == 1) return read_member(file, arrays.begin()->second, check);
  const std::array<std::string_view, 1> asked = {key};
  for (const std::string_view name : key.empty() ? usual_keys : asked) {
    if (const auto found = arrays.find(name); found != arrays.end())
      return read_member(file, found->second, check);
  }
  std::vector<std::string> names;
  names.reserve(arrays.size());
  for (const auto& [name, member] : arrays) names.push_back(quotable(name));
  refuse("it holds the arrays {}; name one of them with --key or --color-key", fmt::join(names, ", "));
}

Array read_npz(const std::filesystem::path& path, const std::string& key,
               std::span<const std::string_view> usual_keys, ShapeCheck check) {
  const OpenFile file = open_file(path);
  return naming_file(path, [&] { return decode_npz(file.get(), key, usual_keys, check); });
}

}  // namespace mendfield::io
