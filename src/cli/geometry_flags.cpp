#include "cli/geometry_flags.h"

#include "io/cloud.h"

namespace mendfield::cli {

void GeometryFlags::add_to(Command& command) {
  command.section("Point cloud and mesh");
  command.option("--cloud", cloud.path, "Write points with colour and uncertainty as PLY");
  command.option("--mesh", mesh.path, "Write them with triangles, which are cut at depth edges");
  command.flag("--normals", options_.normals, "Give each point its normal");
  command.option("--max-step", options_.max_step, "A larger jump, as a share of the depth, is an edge");
  command.option("--max-stddev", options_.max_stddev, "Drop more doubtful points; in the input's unit");
  command.option("--cloud-scale", options_.scale, "Multiply lengths; 0.001 turns mm into m");
  command.option("--baseline", options_.baseline, "For disparity; by default the calibration's, in metres");
}

void GeometryFlags::check() const {
  const CloudOptions defaults;
  if (!wanted() && (options_.normals || options_.max_step != defaults.max_step || options_.max_stddev ||
                    options_.scale != defaults.scale || options_.baseline)) {
    throw UsageError(
        "--normals, --max-step, --max-stddev, --cloud-scale and --baseline require --cloud or --mesh");
  }
}

void GeometryFlags::write(FrameFiles& frame, const ImageView& depth, const Intrinsics& camera,
                          CloudOptions maps, Summary& summary) const {
  maps.max_stddev = options_.max_stddev;
  maps.scale = options_.scale;
  maps.baseline = options_.baseline;
  maps.normals = options_.normals;
  maps.max_step = options_.max_step;
  CloudSummary written;
  for (const auto& [output, faces] : {std::pair(&cloud, io::Faces::none), {&mesh, io::Faces::triangles}}) {
    if (!frame.has(*output)) continue;
    io::EncodedCloud encoded = io::encode_cloud(depth, camera, maps, faces);
    frame.set(*output, std::move(encoded.bytes));
    written = encoded.summary;
  }
  summary.figures.push_back({"cloud_points", static_cast<double>(written.points)});
  summary.assumptions.push_back(fmt::format("The intrinsics refer to an image of {}x{} pixels.",
                                            written.intrinsics.width, written.intrinsics.height));
}

}  // namespace mendfield::cli
