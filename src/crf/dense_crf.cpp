#include "compute/device.h"
#include "compute/gpu.h"
#include "compute/job.h"
#include "core/check.h"
#include "crf/mean_field.h"
#include "mendfield/crf.h"

namespace mendfield {
namespace {

/// `gpu` is the one that the CRF lives on, if it lives on one.
Summary run_step(std::optional<int> gpu, const RunOptions& run, FunctionRef<void(Job&)> step) {
  require((run.device == Device::cuda) == gpu.has_value(), "device is {}, and this CRF was made for {}",
          gpu ? "cpu" : "cuda", gpu ? "cuda" : "cpu");
  Summary summary;
  Job::run_anywhere(run, summary, step, gpu);
  return summary;
}

void infer_in_job(Job& job, const crf::Field& field, const InferenceOptions& options,
                  const CrfOutputs& outputs) {
  const crf::Convergence outcome =
      field.infer_into({options.iterations, options.tolerance, options.start}, outputs,
                       [&](int done) { job.report("mean field", done, options.iterations); });
  finish(job.device());
  job.stop(outcome.reason, outcome.iterations);
  if (options.tolerance > 0) job.set_figure("last_change", outcome.last_change);
  job.lap("mean field");
}

}  // namespace

DenseCrf::DenseCrf(const PointGrid& grid, int labels, Device device)
    : field_(crf::make_field(grid, labels, device)) {
  if (device == Device::cuda) gpu_ = gpu::current_index();
}
DenseCrf::DenseCrf(DenseCrf&&) noexcept = default;
DenseCrf& DenseCrf::operator=(DenseCrf&&) noexcept = default;
DenseCrf::~DenseCrf() = default;

void DenseCrf::set_unary(const ImageView& energies, const RunOptions& run) {
  run_step(gpu_, run, [&](Job& /*job*/) { field_->set_unary(energies); });
}

void DenseCrf::clamp(const ImageView& labels, const RunOptions& run) {
  run_step(gpu_, run, [&](Job& /*job*/) { field_->clamp(labels); });
}

int DenseCrf::add_kernel(const Features& features, const KernelOptions& options, const RunOptions& run) {
  int kernel = 0;
  run_step(gpu_, run, [&](Job& /*job*/) { kernel = field_->add_kernel({&features, 1}, options); });
  return kernel;
}

int DenseCrf::add_kernel(std::span<const Features> per_label, const KernelOptions& options,
                         const RunOptions& run) {
  require(std::ssize(per_label) == field_->labels(), "there are {} sets of features for {} labels",
          per_label.size(), field_->labels());
  int kernel = 0;
  run_step(gpu_, run, [&](Job& /*job*/) { kernel = field_->add_kernel(per_label, options); });
  return kernel;
}

void DenseCrf::set_weight(int kernel, double weight) { field_->set_weight(kernel, weight); }

CrfResult DenseCrf::infer(const InferenceOptions& options) const {
  CrfResult result;
  result.summary = run_step(gpu_, options.run, [&](Job& job) {
    const PointGrid& grid = field_->tiling().grid();
    result.probabilities.assign(grid.rows(), grid.width, field_->labels());
    infer_in_job(job, *field_, options, {result.probabilities.elements()});
    result.labels = crf::most_probable(result.probabilities);
  });
  return result;
}

Summary DenseCrf::infer_into(std::span<float> probabilities, const InferenceOptions& options) const {
  return infer_to({probabilities}, options);
}

Summary DenseCrf::infer_to(const CrfOutputs& outputs, const InferenceOptions& options) const {
  const std::int64_t points = field_->tiling().grid().point_count();
  require(std::ssize(outputs.probabilities) == points * field_->labels(),
          "there is room for {} probabilities, and the field has {}", outputs.probabilities.size(),
          points * field_->labels());
  require(outputs.labels.empty() || std::ssize(outputs.labels) == points,
          "there is room for {} labels, and the field has {} points", outputs.labels.size(), points);
  return run_step(gpu_, options.run, [&](Job& job) { infer_in_job(job, *field_, options, outputs); });
}

FreeEnergy DenseCrf::free_energy(const ImageView& probabilities, const RunOptions& run) const {
  FreeEnergy energy;
  run_step(gpu_, run, [&](Job& /*job*/) { energy = field_->free_energy(probabilities); });
  return energy;
}

CrfGradient DenseCrf::gradient(const ImageView& by_probabilities, int iterations,
                               const RunOptions& run) const {
  const PointGrid& grid = field_->tiling().grid();
  Image<float> unary(grid.rows(), grid.width, field_->labels());
  CrfGradient gradient = gradient_to(unary.elements(), Device::cpu, by_probabilities, iterations, run);
  gradient.unary = std::move(unary);
  return gradient;
}

CrfGradient DenseCrf::gradient_to(std::span<float> unary, Device memory, const ImageView& by_probabilities,
                                  int iterations, const RunOptions& run) const {
  const std::int64_t size = field_->tiling().grid().point_count() * field_->labels();
  require(std::ssize(unary) == size, "there is room for {} derivatives, and the field has {}", unary.size(),
          size);
  CrfGradient gradient;
  run_step(gpu_, run,
           [&](Job& /*job*/) { gradient = field_->gradient(by_probabilities, iterations, unary, memory); });
  return gradient;
}

}  // namespace mendfield
