// Depth completion from GPU memory to GPU memory. Only the range of the values comes to the host.
#include <cmath>

#include "compute/gpu.h"
#include "depth/default_model.h"
#include "depth/gated_completion.h"
#include "depth/gpu_depth_map.h"

namespace mendfield {
namespace {

void require_gpu_options(const DepthOptions& options) {
  const std::array<std::pair<const char*, bool>, 7> host_only = {
      {{"confidence", options.confidence.given()},
       {"region", options.region.given()},
       {"prior", options.prior.given()},
       {"invalid", options.invalid && !options.invalid->empty()},
       {"max_hole", options.max_hole.has_value()},
       {"max_distance", options.max_distance.has_value()},
       {"the footprint 'point'", options.footprint == Footprint::point}}};
  for (const auto& [name, given] : host_only)
    require(!given, "{} has no CUDA path for arrays in GPU memory; pass host arrays", name);
  require(options.run.device == Device::cuda,
          "the result is to be in GPU memory, and this job runs on the CPU");
  require(options.method != Method::mean, "a gated model cannot run the method 'mean'");
  const double noise = options.noise.value_or(0);
  require(noise >= 0 && std::isfinite(noise),
          "noise is {}, and must be a finite standard deviation, 0 or more", noise);
}

template <class T>
Address<T> checked_target(std::string_view name, std::span<T> array, std::int64_t count) {
  if (array.empty()) return {};
  require(std::ssize(array) == count, "{} has room for {} values, and needs {}", name, array.size(), count);
  gpu::require_readable(name, array.data());
  return Address<T>(array.data());
}

void complete_in_gpu_job(const GpuDepthArrays& out, const ImageView& depth, const ImageView& color,
                         const DepthOptions& options, const gated::GatedField& field, Job& job) {
  gated::LoadedField loaded;
  loaded.load(field, job.device());
  require(depth.given() && depth.channels == 1, "depth must be an image of one channel");
  const Offset measured{depth.height, depth.width};
  const Offset size = color.given() ? Offset{color.height, color.width} : measured;
  require(size.y >= measured.y && size.x >= measured.x,
          "a photo that is smaller than the depth map has no CUDA path");
  require(!color.given() || (color.type == ElementType::uint8 && color.channels <= 4),
          "for a result in GPU memory, color must be grey, RGB or RGBA of uint8, with the channels last");
  if (!options.same_view) depth::require_registered("depth", measured, size);

  DeviceBuffer<std::byte> copy;
  DeviceBuffer<float> values;
  const DeviceImage given = device_image("depth", depth, job.device(), copy);
  const depth::ValueRange range =
      depth::read_on_gpu(given, options.invalid ? -INFINITY : 0,
                         !options.invalid && depth.type == ElementType::uint16 ? 65535 : INFINITY,
                         values.uninitialised(job.device(), depth.pixel_count()));
  require(range.known > 0, "depth has no measured pixel: every value is unknown");
  require(
      size == measured || (range.known == depth.pixel_count() && !options.repair),
      "upsampling with holes or repair has no CUDA path for arrays in GPU memory; mend the small map first");
  job.set_figure("unknown_pixels", static_cast<double>(depth.pixel_count() - range.known));

  ImageView known =
      ImageView::packed(static_cast<const float*>(values.address().opaque()), depth.height, depth.width);
  known.memory = Device::cuda;
  const auto noise = static_cast<float>(options.noise.value_or(0));
  const gated::Conditions conditions{
      .levels = depth::logarithmic_levels(range, options.kind, noise),
      .has_photo = color.given(),
      .metric = options.kind == DepthKind::depth,
      .noisy = noise > 0,
      .repair = options.repair,
      .sharp = options.edges ? options.edges == Edges::sharp : field.description.sharp};
  gated::Executor executor;
  executor.prepare(
      loaded,
      {{&conditions, 1},
       size,
       known,
       noise > 0 ? ImageView{&noise, ElementType::float32, depth.height, depth.width} : ImageView{},
       {},
       color,
       255,
       depth::shape_of(options.footprint)},
      {.uncertainty = !out.stddev.empty()});
  executor.run();
  const std::int64_t pixels = std::int64_t{size.y} * size.x;
  require(!out.depth.empty(), "there is no array for the result");
  const auto rejected = checked_target("rejected", out.rejected, depth.pixel_count());
  if (rejected && size != measured) zero_bytes(job.device(), rejected.opaque(), out.rejected.size());
  executor.write({checked_target("the result", out.depth, pixels),
                  checked_target("stddev", out.stddev, pixels), checked_target("filled", out.filled, pixels),
                  size == measured ? rejected : Address<std::uint8_t>()});
  job.stop(StopReason::completed, executor.stage_count());
}

}  // namespace

Summary complete_depth_to(const GpuDepthArrays& out, const ImageView& depth, const ImageView& color,
                          const DepthOptions& options) {
  require_gpu_options(options);
  const Model model = options.model ? *options.model : load_model(depth::kLocalModel);
  model.contents().require_kind(gated::GatedField::kKind, "depth completion on the GPU");
  Summary summary;
  Job::run_anywhere(options.run, summary, [&](Job& job) {
    complete_in_gpu_job(out, depth, color, options, model.contents().decoded<gated::GatedField>(), job);
  });
  return summary;
}

}  // namespace mendfield
