// --cloud and --mesh.
#pragma once

#include "cli/command.h"
#include "cli/frames.h"
#include "mendfield/cloud.h"

namespace mendfield::cli {

class GeometryFlags {
 public:
  void add_to(Command& command);
  /// Throws UsageError if a flag is of no use.
  void check() const;

  [[nodiscard]] bool wanted() const { return !cloud.path.empty() || !mesh.path.empty(); }

  /// Sets the frame's cloud and mesh. `maps` gives the views and the kind, and the flags give the rest.
  void write(FrameFiles& frame, const ImageView& depth, const Intrinsics& camera, CloudOptions maps,
             Summary& summary) const;

  Output cloud{".ply"};
  Output mesh{".ply"};

 private:
  CloudOptions options_;
};

}  // namespace mendfield::cli
