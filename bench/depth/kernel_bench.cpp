// The kernels of a model's stages on one core, for 1% of a generated 640x480 frame. `of_peak` is a gate's
// rate as a share of what the core can do without loading anything. `of_bandwidth` is the rate at which a
// kernel passes over its planes, as a share of that of a plain sum of planes that take as much memory as the
// solver's.
#include <benchmark/benchmark.h>

#include <chrono>

#include "compute/parallel.h"
#include "core/elements.h"
#include "depth/default_model.h"
#include "depth/training/generated_scene.h"
#include "gated/executor.h"
#include "gated/multigrid_solver.h"
#include "peak.h"

namespace mendfield::gated {
namespace {

constexpr Offset kSize{480, 640};
constexpr auto kRate = benchmark::Counter::kIsIterationInvariantRate;

/// In floats a second.
double measure_bandwidth() {
  constexpr int kPlanes = 20;
  const std::size_t count = std::size_t{kPlanes} / 2 * kSize.y * kSize.x;
  const std::vector<float> from(count, 1);
  std::vector<float> to(count);
  double best = INFINITY;
  for (int i = 0; i < 20; ++i) {
    const auto start = std::chrono::steady_clock::now();
    std::ranges::transform(from, to, to.begin(), std::plus());
    benchmark::DoNotOptimize(to);
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return 3 * static_cast<double>(count) / best;
}

const GatedField& default_field() {
  static const Model model = load_model(depth::kDefaultModel);
  return model.contents().decoded<GatedField>();
}

int last_stage() { return static_cast<int>(default_field().description.pipeline(Input::pixels).size()) - 1; }

/// The solve of a stage that refines covers only some pixels.
int last_whole_stage() {
  const Pipeline& stages = default_field().description.pipeline(Input::pixels);
  return static_cast<int>(std::ranges::count(stages, 0.0F, &StageDescription::least_bend)) - 1;
}

/// The default model, run up to and including the stage that is the benchmark's argument.
class Stages : public benchmark::Fixture {
 public:
  void SetUp(const benchmark::State& state) override {
    const Conditions conditions{depth::logarithmic_levels(scene().range, scene().kind, 0), true, true};
    field.load(default_field(), Device::cpu);
    const auto cut = [](const ImageView& view) { return part_of(view, 0, 0, kSize.y, kSize.x); };
    executor_.prepare(field,
                      {.conditions = {&conditions, 1},
                       .size = kSize,
                       .values = cut(scene().truth),
                       .photo = cut(scene().colour)},
                      {});
    for (int i = 0; i <= state.range(0); ++i) executor_.run_stage(i);
    stage = &executor_.stage(static_cast<int>(state.range(0)));
    const nn::Network& gate = stage->description().gate;
    windows.resize(gate.activations());
    store_.lay_out(Device::cpu, [&] {
      for (int k = 0; k < gate.activations(); ++k)
        windows[k] = store_.take(stage->raster(), gate.channels(k), gate.window_rows(k));
    });
  }

 protected:
  /// Times `pass`, which reads and writes this many planes of the stage's size.
  void measure(benchmark::State& state, double planes, FunctionRef<void()> pass) const {
    static const double bandwidth = measure_bandwidth();
    with_threads(1, [&] {
      while (state.KeepRunning()) pass();
    });
    state.SetLabel(stage->description().name);
    if (planes > 0) state.counters["of_bandwidth"] = {planes * pixels() / bandwidth, kRate};
  }
  [[nodiscard]] double pixels() const { return static_cast<double>(stage->raster().pixel_count()); }
  [[nodiscard]] MultigridSolver& solver() const { return dynamic_cast<MultigridSolver&>(stage->solver()); }

  LoadedField field;
  const Stage* stage = nullptr;
  std::vector<PlaneView> windows;

 private:
  static depth::TrainingScene sparse_scene() {
    Random random(1);
    depth::TrainingScene scene = depth::generate_scene(kSize.x, {}, random.fork(1));
    for (float& value : scene.truth.elements()) value = random.chance(0.01F) ? value : NAN;
    return scene;
  }
  static const depth::TrainingScene& scene() {
    static const depth::TrainingScene only = sparse_scene();
    return only;
  }

  Executor executor_;
  PlaneStore store_;
};

BENCHMARK_DEFINE_F(Stages, Gate)(benchmark::State& state) {
  static const double peak = bench::peak_multiply_adds();
  const nn::Network& gate = stage->description().gate;
  measure(state, 0, [&] {
    Sweep::in_bands(stage->raster(), 1, gate.lead(0),
                    [&](const Sweep& sweep, int /*band*/) { gate.forward(sweep, field.weights(), windows); });
  });
  const auto weights = static_cast<double>(gate.end_weight() - gate.layers().front().first_weight);
  state.counters["of_peak"] = {weights * pixels() / peak, kRate};
}

BENCHMARK_DEFINE_F(Stages, Features)(benchmark::State& state) {
  constexpr int kPlanesRead = 9;  // The estimate, the colours, the measurements and the slopes.
  const FeatureList& features = stage->description().features;
  const PlaneView out = windows[0].slice(0, features.channels);
  measure(state, kPlanesRead + features.channels, [&] {
    Sweep::in_bands(stage->raster(), 1, 0, [&](const Sweep& sweep, int /*band*/) {
      sweep.run(
          ComputeFeatures{{stage->evidence(), stage->result(), stage->description().ring}, features, out}, {},
          {out});
    });
  });
}

BENCHMARK_DEFINE_F(Stages, Factoring)(benchmark::State& state) {
  // The diagonal takes 6 planes. Each level takes 7 for the smoother, 9 for the interpolation and 10 for its
  // product.
  measure(state, 6 + 26 * 4 / 3.0, [&] { solver().system().factor(); });
}

BENCHMARK_DEFINE_F(Stages, Iteration)(benchmark::State& state) {
  linear::Solver& system = solver().system();
  const linear::Grid& grid = solver().scale().grid();
  // Each level takes 10 planes each way. The product takes 8, the sums 4, the updates 6 and the right side 1.
  measure(state, 19 + 20 * 4 / 3.0, [&] {
    grid.fill(1, system.rhs());
    system.queue_solve(solver().scale().estimate(), {.iterations = 1});
  });
}

BENCHMARK_REGISTER_F(Stages, Gate)->DenseRange(0, last_stage())->Unit(benchmark::kMillisecond);
BENCHMARK_REGISTER_F(Stages, Features)->DenseRange(0, last_stage())->Unit(benchmark::kMillisecond);
BENCHMARK_REGISTER_F(Stages, Factoring)->DenseRange(0, last_whole_stage())->Unit(benchmark::kMillisecond);
BENCHMARK_REGISTER_F(Stages, Iteration)->DenseRange(0, last_whole_stage())->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace mendfield::gated
