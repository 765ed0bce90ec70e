#include "core/platform.h"

#include <fcntl.h>
#include <sys/stat.h>
#ifdef _WIN32
#include <io.h>
#else
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>
#endif
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include <cerrno>
#include <clocale>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <memory>

namespace mendfield::inline core::platform {

namespace fs = std::filesystem;

#ifdef _WIN32

std::FILE* open_for_reading(const fs::path& path) { return _wfopen(path.c_str(), L"rbN"); }

/// Access rights come from the folder.
std::FILE* create_like(const fs::path& path, const fs::path& /*replaced*/) {
  const int file = _wopen(path.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT, _S_IWRITE);
  return file < 0 ? nullptr : _fdopen(file, "wb");
}

bool flush_to_disk(std::FILE* file) { return std::fflush(file) == 0 && _commit(_fileno(file)) == 0; }
std::int64_t tell(std::FILE* file) { return _ftelli64(file); }
bool seek(std::FILE* file, std::int64_t offset, int from) { return _fseeki64(file, offset, from) == 0; }

bool may_create_files_in(const fs::path& folder) {
  constexpr int kMayWrite = 2;
  return _waccess((folder / ".").c_str(), kMayWrite) == 0;
}

bool set_attribute(const fs::path& /*path*/, const std::string& /*name*/, const std::string& /*text*/) {
  return false;
}
std::optional<std::string> attribute(const fs::path& /*path*/, const std::string& /*name*/) { return {}; }

bool is_terminal(std::FILE* stream) { return _isatty(_fileno(stream)) != 0; }
void survive_file_size_limit() {}
bool is_forked_child() { return false; }
void prefer_huge_pages(void* /*memory*/, std::size_t /*bytes*/) {}
void discard_pages(void* /*memory*/, std::size_t /*bytes*/) {}

#else

namespace {

const pid_t kLoadingProcess = getpid();

void advise(void* memory, std::size_t bytes, int advice) {
  constexpr std::size_t kHugePage = std::size_t{1} << 21U;
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
    madvise(memory, bytes / kHugePage * kHugePage, advice);
}

}  // namespace

std::FILE* open_for_reading(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  return file < 0 ? nullptr : fdopen(file, "rb");
}

std::FILE* create_like(const fs::path& path, const fs::path& replaced) {
  struct stat old {};
  const bool replaces = stat(replaced.c_str(), &old) == 0;
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  if (file < 0) return nullptr;
  if (replaces) {
    // Only root may give a file away. The rights of a group that cannot be kept must not pass to another.
    const bool same_group =
        fchown(file, old.st_uid, old.st_gid) == 0 || fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
    fchmod(file, old.st_mode & (same_group ? 0777 : 0707));
  }
  return fdopen(file, "wb");
}

bool flush_to_disk(std::FILE* file) { return std::fflush(file) == 0 && fsync(fileno(file)) == 0; }
std::int64_t tell(std::FILE* file) { return ftello(file); }
bool seek(std::FILE* file, std::int64_t offset, int from) { return fseeko(file, offset, from) == 0; }
bool may_create_files_in(const fs::path& folder) { return access((folder / ".").c_str(), W_OK) == 0; }

bool set_attribute(const fs::path& path, const std::string& name, const std::string& text) {
#ifdef __APPLE__
  return setxattr(path.c_str(), name.c_str(), text.data(), text.size(), 0, 0) == 0;
#else
  return setxattr(path.c_str(), name.c_str(), text.data(), text.size(), 0) == 0;
#endif
}

std::optional<std::string> attribute(const fs::path& path, const std::string& name) {
  constexpr std::size_t kLongest = 1 << 16;  // Linux's limit.
  std::string text(kLongest, ' ');
#ifdef __APPLE__
  const ssize_t size = getxattr(path.c_str(), name.c_str(), text.data(), text.size(), 0, 0);
#else
  const ssize_t size = getxattr(path.c_str(), name.c_str(), text.data(), text.size());
#endif
  return size < 0 ? std::nullopt : std::optional(text.substr(0, size));
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }
void survive_file_size_limit() { std::signal(SIGXFSZ, SIG_IGN); }
// It is still 0 if another file's static initialiser asks.
bool is_forked_child() { return kLoadingProcess != 0 && getpid() != kLoadingProcess; }

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  advise(memory, bytes, MADV_HUGEPAGE);
#endif
}

void discard_pages(void* memory, std::size_t bytes) { advise(memory, bytes, MADV_DONTNEED); }

#endif

std::optional<double> parse_double(const std::string& text) {
  // The C library would also take leading space, a plus sign and hexadecimal digits.
  if (text.empty() || text[0] <= ' ' || text[0] == '+' || text.find_first_of("xX") != std::string::npos)
    return {};
  char* end = nullptr;
#ifdef _WIN32
  static const auto plain = _create_locale(LC_ALL, "C");
  errno = 0;
  const double number = _strtod_l(text.c_str(), &end, plain);
#else
  static const auto plain = newlocale(LC_ALL_MASK, "C", nullptr);
  errno = 0;
  const double number = strtod_l(text.c_str(), &end, plain);
#endif
  const bool lost = errno == ERANGE && (number == 0 || std::isinf(number));
  return lost || end != text.data() + text.size() ? std::nullopt : std::optional(number);
}

}  // namespace mendfield::inline core::platform
