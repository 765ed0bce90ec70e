// NPZ is a ZIP archive of NPY files.
#include <fmt/ranges.h>
#include <zip.h>

#include <map>

#include "io/array_files.h"
#include "io/codecs.h"
#include "io/text.h"

namespace mendfield::io {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive open_archive(const std::filesystem::path& path) {
  int code = 0;
  Archive archive(zip_open(reinterpret_cast<const char*>(path.u8string().c_str()), ZIP_RDONLY, &code),
                  zip_discard);
  require(archive != nullptr, "not an NPZ file, or one that is {}",
          code == ZIP_ER_NOZIP ? "cut short" : "damaged");
  return archive;
}

/// By their names without ".npy". Of two with one name the later counts, as in NumPy.
std::map<std::string, zip_stat_t, std::less<>> list_arrays(zip_t* archive) {
  constexpr std::string_view kExtension = ".npy";
  std::map<std::string, zip_stat_t, std::less<>> arrays;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    zip_stat_t entry;
    if (zip_stat_index(archive, index, 0, &entry) != 0)
      refuse("the archive is damaged: {}", zip_strerror(archive));
    const std::string name = entry.name;
    if (name.ends_with(kExtension)) arrays[name.substr(0, name.size() - kExtension.size())] = entry;
  }
  return arrays;
}

class ZipMember final : public ByteSource {
 public:
  ZipMember(zip_t* archive, const zip_stat_t& entry, std::int64_t archive_size)
      : file_(zip_fopen_index(archive, entry.index, 0), zip_fclose),
        most_bytes_(std::min<zip_uint64_t>(entry.size, archive_size * kBestDeflateRatio)) {
    // Whether libzip knows other methods depends on how it was built.
    require(entry.comp_method == ZIP_CM_STORE || entry.comp_method == ZIP_CM_DEFLATE,
            "the array is compressed by a method that NumPy does not use");
    if (!file_) refuse("the array cannot be opened: {}", zip_strerror(archive));
  }

  void read(std::span<std::byte> bytes) override {
    require(read_some(bytes) == std::ssize(bytes), "the file is cut short");
  }

  void require_left(std::int64_t count) const override {
    require(std::cmp_less_equal(count, most_bytes_), "the file is cut short");
  }

  /// libzip compares the checksum when it meets the end.
  void finish() {
    std::byte extra{};
    require(read_some({&extra, 1}) == 0, "the array is damaged: it has more data than its header says");
  }

 private:
  std::int64_t read_some(std::span<std::byte> bytes) {
    const zip_int64_t count = zip_fread(file_.get(), bytes.data(), bytes.size());
    if (count < 0) refuse("the array is damaged: {}", zip_file_strerror(file_.get()));
    return count;
  }

  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_;
  zip_uint64_t most_bytes_;
};

zip_stat_t find_array(zip_t* archive, const std::string& key, std::span<const std::string_view> usual_keys) {
  const auto arrays = list_arrays(archive);
  require(!arrays.empty(), "the archive holds no array");
  if (key.empty() && arrays.size() == 1) return arrays.begin()->second;
  const std::array<std::string_view, 1> asked = {key};
  for (const std::string_view name : key.empty() ? usual_keys : asked) {
    if (const auto found = arrays.find(name); found != arrays.end()) return found->second;
  }
  std::vector<std::string> names;
  names.reserve(arrays.size());
  for (const auto& [name, entry] : arrays) names.push_back(quotable(name));
  refuse("it holds the arrays {}; name one of them with --key or --color-key", fmt::join(names, ", "));
}

}  // namespace

bool is_npz_name(const std::filesystem::path& path) { return lowercase(path.extension().string()) == ".npz"; }

Array read_npz(const std::filesystem::path& path, const std::string& key,
               std::span<const std::string_view> usual_keys, ShapeCheck check) {
  const std::int64_t size = bytes_left(open_file(path).get());
  return naming_file(path, [&] {
    const Archive archive = open_archive(path);
    ZipMember member(archive.get(), find_array(archive.get(), key, usual_keys), size);
    Array array = decode_npy_stream(member, check);
    member.finish();
    return array;
  });
}

}  // namespace mendfield::io
