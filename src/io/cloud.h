#pragma once

#include "core/file.h"
#include "mendfield/cloud.h"

namespace mendfield::io {

/// Throws InvalidInput unless the numbers can be those of a pinhole camera.
void require_intrinsics(const Intrinsics& camera);

struct EncodedCloud {
  Bytes bytes;
  CloudSummary summary;
};

/// What `write_cloud` writes.
EncodedCloud encode_cloud(const ImageView& depth, const Intrinsics& intrinsics, const CloudOptions& options);

}  // namespace mendfield::io
