// libFuzzer's entry. The build defines PARSER as the name of a function in parsers.h.
#include "parsers.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mendfield::Bytes bytes;
  mendfield::append(bytes, std::span(data, size));
  mendfield::fuzz::accepts(mendfield::fuzz::PARSER, bytes);
  return 0;
}
