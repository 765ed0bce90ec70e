// The parsers that are our own, each as a function of bytes. Each may refuse them with InvalidInput; any
// other exception is a bug. The fuzzers call them on new input, and the tests on everything in corpus/.
#pragma once

#include <stdexcept>

#include "io/calibration/calibration.h"
#include "io/codecs.h"
#include "io/scans.h"

namespace mendfield::fuzz {

inline OpenFile as_file(const Bytes& bytes) {
  require(!bytes.empty(), "the file is empty");
  return OpenFile(fmemopen(const_cast<std::byte*>(bytes.data()), bytes.size(), "rb"));
}

/// What was accepted must come back the same from our own writer.
template <ImageFile (*decode)(std::FILE*), Bytes (*encode)(const ImageFile&)>
void image(const Bytes& bytes) {
  const ImageFile first = decode(as_file(bytes).get());
  if (decode(as_file(encode(first)).get()).pixels != first.pixels) throw std::logic_error("no round trip");
}

inline void pfm(const Bytes& bytes) { image<io::decode_pfm, io::encode_pfm>(bytes); }

inline ImageFile decode_netpbm(std::FILE* file) { return io::decode_netpbm(file, std::nullopt); }

inline void netpbm(const Bytes& bytes) { image<decode_netpbm, io::encode_netpbm>(bytes); }

inline void npy(const Bytes& bytes) {
  io::decode_npy_array(as_file(bytes).get());
  image<io::decode_npy, io::encode_npy>(bytes);
}

inline void nifti(const Bytes& bytes) { io::decode_nifti(as_file(bytes).get()); }

inline void intrinsics(const Bytes& bytes) {
  const io::Calibration calibration({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, "");
  try {
    std::ignore = calibration.pose();
  } catch (const InvalidInput&) {  // Most files have none.
  }
  std::ignore = calibration.camera(io::SensorRole::color);
}

inline void pcd(const Bytes& bytes) { io::decode_pcd(bytes); }

inline void ply(const Bytes& bytes) { io::decode_ply(bytes); }

inline void model(const Bytes& bytes) {
  const Bytes saved = Model::from_bytes(bytes).to_bytes();
  if (Model::from_bytes(saved).to_bytes() != saved) throw std::logic_error("no round trip");
}

/// Whether the parser took the bytes.
inline bool accepts(void (*parser)(const Bytes&), const Bytes& bytes) {
  try {
    parser(bytes);
    return true;
  } catch (const InvalidInput&) {
    return false;
  }
}

}  // namespace mendfield::fuzz
