// The library reports every failure by throwing one of these. It never prints or aborts.
#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace mendfield {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument, or the content of a file, cannot be used. The message names the cause.
class InvalidInput : public Error {
 public:
  using Error::Error;
};

/// The system refused to read or write a file. The message names the file and the cause.
class FileError : public Error {
 public:
  FileError(const std::string& message, std::error_code code) : Error(message), code_(code) {}
  [[nodiscard]] std::error_code code() const { return code_; }

 private:
  std::error_code code_;
};

/// The progress callback returned false.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace mendfield
