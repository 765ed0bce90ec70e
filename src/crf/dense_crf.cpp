#include "compute/job.h"
#include "core/check.h"
#include "crf/field_gradient.h"
#include "mendfield/crf.h"

namespace mendfield {
namespace {

/// For steps that have nothing to report.
void run_step(const RunOptions& run, FunctionRef<void()> step) {
  Summary unused;
  Job::run(run, unused, [&](Job& /*job*/) { step(); });
}

void infer_in_job(Job& job, const crf::MeanField& field, const InferenceOptions& options,
                  float* probabilities) {
  const crf::Convergence outcome =
      field.infer({options.iterations, options.tolerance, options.start}, probabilities,
                  [&](int done) { job.report("mean field", done, options.iterations); });
  job.stop(outcome.reason, outcome.iterations);
  if (options.tolerance > 0) job.set_figure("last_change", outcome.last_change);
  job.lap("mean field");
}

}  // namespace

DenseCrf::DenseCrf(const PointGrid& grid, int labels)
    : field_(std::make_unique<crf::MeanField>(grid, labels)) {}
DenseCrf::DenseCrf(DenseCrf&&) noexcept = default;
DenseCrf& DenseCrf::operator=(DenseCrf&&) noexcept = default;
DenseCrf::~DenseCrf() = default;

void DenseCrf::set_unary(const ImageView& energies, const RunOptions& run) {
  run_step(run, [&] { field_->set_unary(energies); });
}

void DenseCrf::clamp(const ImageView& labels) { field_->clamp(labels); }

int DenseCrf::add_kernel(const Features& features, const KernelOptions& options, const RunOptions& run) {
  int kernel = 0;
  run_step(run, [&] { kernel = field_->add_kernel({&features, 1}, options); });
  return kernel;
}

int DenseCrf::add_kernel(std::span<const Features> per_label, const KernelOptions& options,
                         const RunOptions& run) {
  require(std::ssize(per_label) == field_->labels(), "there are {} sets of features for {} labels",
          per_label.size(), field_->labels());
  int kernel = 0;
  run_step(run, [&] { kernel = field_->add_kernel(per_label, options); });
  return kernel;
}

void DenseCrf::set_weight(int kernel, double weight) { field_->set_weight(kernel, weight); }

CrfResult DenseCrf::infer(const InferenceOptions& options) const {
  CrfResult result;
  Job::run(options.run, result.summary, [&](Job& job) {
    const PointGrid& grid = field_->tiling().grid();
    result.probabilities.assign(grid.rows(), grid.width, field_->labels());
    infer_in_job(job, *field_, options, result.probabilities.row(0));
    result.labels = crf::most_probable(result.probabilities);
  });
  return result;
}

Summary DenseCrf::infer_into(std::span<float> probabilities, const InferenceOptions& options) const {
  const std::int64_t size = field_->tiling().grid().point_count() * field_->labels();
  require(std::ssize(probabilities) == size, "there is room for {} probabilities, and the field has {}",
          probabilities.size(), size);
  Summary summary;
  Job::run(options.run, summary,
           [&](Job& job) { infer_in_job(job, *field_, options, probabilities.data()); });
  return summary;
}

FreeEnergy DenseCrf::free_energy(const ImageView& probabilities, const RunOptions& run) const {
  FreeEnergy energy;
  run_step(run, [&] { energy = field_->free_energy(probabilities); });
  return energy;
}

CrfGradient DenseCrf::gradient(const ImageView& by_probabilities, int iterations,
                               const RunOptions& run) const {
  crf::FieldGradient found;
  run_step(run, [&] { found = crf::RecordedInference(*field_, iterations).gradient(by_probabilities); });
  CrfGradient gradient = {std::move(found.unary), {}, {}};
  for (crf::KernelGradient& kernel : found.kernels) {
    gradient.weights.push_back(kernel.weight);
    gradient.compatibilities.push_back(std::move(kernel.compatibility));
  }
  return gradient;
}

}  // namespace mendfield
