// The arguments of every kernel of the gated field. Their bodies, in the *-inl.h files of this folder, are
// written once: kernels.cpp compiles them for each instruction set, and kernels.cu for the GPU.
//
// A name that starts with by_ is the loss's gradient by the plane of that name. Kernels add to those.
#pragma once

#include <cstdint>
#include <utility>
#include <variant>

#include "compute/device_image.h"
#include "compute/sweep.h"
#include "gated/conditions.h"
#include "gated/features.h"

namespace mendfield::gated {

/// What is known of the frames at one scale. A plane that is not given holds zeros.
struct Evidence {
  Address<const Conditions> conditions{};  ///< One for each image.
  PlaneView colour{};                      ///< Brightness, then two chroma axes.
  /// The mean of the measurements under the pixel, in levels. Of coarse measurements: their misfit.
  PlaneView measured{};
  /// The share of the pixel that was measured, times the confidence. Not given for coarse measurements.
  PlaneView coverage{};
  PlaneView noise{};     ///< A standard deviation in levels, or 0 if none was stated.
  PlaneView extremes{};  ///< The largest and the smallest measurement.
  PlaneView centroid{};  ///< In pixels from the centre, along y and x.
  PlaneView block_misfit{};
  PlaneView first_guess{};
  PlaneView gap{};
  PlaneView slopes{};        ///< Along y and x, and their trust.
  PlaneView surroundings{};  ///< The channels of Surroundings.
  float log2_ratio = 0;
  float blocks_per_row = 0;  ///< Coarse measurements per pixel, along each axis.
  float blocks_per_column = 0;
};

/// The first channel of each run of a gate's outputs, or -1. field-inl.h says how they are used.
struct Outputs {
  int edges = -1;
  int tilt = -1;
  int gain = -1;
  int keep = -1;
  int choice = -1;
  int shift = -1;
  int anchor = -1;
  int trust = -1;
  int focus = -1;
  int error = -1;
};

// Reading frames, and moving between scales: scale-inl.h.

struct ReadMeasurements {
  DeviceImage values;
  DeviceImage noise;
  DeviceImage confidence;
  Evidence out;
};

struct ReadPhoto {
  DeviceImage photo;
  float to_255;
  PlaneView out;
};

/// Fills the planes that `out` has.
struct Halve {
  Evidence in;
  Offset in_size;
  Evidence out;
};

/// The measurement if there is one, or else the coarser guess; and the gap.
struct Guess {
  Evidence evidence;
  PlaneView coarser;
  PlaneView out;
};

/// Hands planes to the next stage. With `evidence`, fixed pixels get their measurement instead.
struct PassOn {
  PlaneView in;
  bool enlarge = false;
  Evidence evidence{};
  PlaneView out;
};

/// Its `in` and `out` are gradients, and it adds to `in`.
struct PassOnBackward {
  PassOn pass;
};

/// 1 at the free pixels and their neighbours.
struct MarkNearFree {
  Evidence evidence;
  PlaneView out;
};

/// Output i is the sum over k of weights[i taps + k] input[firsts[i] + k].
struct AxisTable {
  Address<const int> firsts;
  Address<const float> weights;
  int taps = 0;
};

struct ResampleDown {
  AxisTable table;
  PlaneView in;
  PlaneView out;
};

struct ResampleAcross {
  AxisTable table;
  PlaneView in;
  PlaneView out;
};

struct ResampleBackward {
  AxisTable table;
  bool down;
  PlaneView by_in;
  PlaneView by_out;
};

/// out = e^(levels / gain), the quantity that a coarse pixel averages. With `by_out` it runs backwards.
struct Exponentiate {
  Address<const Conditions> conditions;
  PlaneView levels;
  PlaneView out;
  PlaneView by_levels{};
  PlaneView by_out{};
};

/// out = measured - gain log(seen). With `by_out` it runs backwards.
struct CompareCoarse {
  Evidence coarse;
  PlaneView seen;
  PlaneView out;
  PlaneView by_seen{};
  PlaneView by_out{};
};

// A stage: features-inl.h and field-inl.h.

/// What all kernels of a stage share.
struct StageInput {
  Evidence evidence;
  PlaneView estimate;  ///< What the stage starts from.
  Offset ring;  ///< How far its ring of 8 pixels lies: `x` along the axes, and `y` along the diagonals.
};

struct InputGradients {
  PlaneView by_estimate;
  PlaneView by_measured;  ///< Coarse measurements only, as is the next.
  PlaneView by_block_misfit;
};

struct ComputeFeature {
  Feature feature;
  StageInput input;
  PlaneView out;
  PlaneView like_support{};
};

template <Feature kFeature>
struct Compute : ComputeFeature {};

struct FeatureBackward {
  Feature feature;
  StageInput input;
  PlaneView by_out;
  InputGradients gradients;
};

/// A stage's Gaussian field, and the planes that it is built in.
struct Field {
  StageInput input;
  Outputs outputs;
  PlaneView gate;
  bool steps_cut_edges;
  bool relaxes;
  PlaneView proposal;
  PlaneView weights;  ///< Of the 4 edges that a pixel owns.
  PlaneView fluxes;   ///< weight (step - target) of those edges.
  /// The force on the proposal. Then, for relaxation, 1 / the diagonal, and for multigrid the pixel's own
  /// share of the diagonal. Both are 0 at fixed pixels.
  PlaneView system;
};

struct FieldGradients {
  InputGradients input;
  PlaneView by_gate;
  PlaneView by_proposal;
  PlaneView by_weights;  ///< Apart from their share in the diagonal.
  PlaneView by_system;   ///< By the force, and by the diagonal itself.
};

struct Propose : Field {};
struct WeighEdges : Field {};
struct SumForces : Field {};

template <class Forward>
struct Backward {
  Field field;
  FieldGradients gradients;
};

/// A step of Jacobi's method with momentum for the correction to the proposal. Earlier ones may be absent.
struct Relax {
  PlaneView weights;
  PlaneView system;
  float rate;
  float momentum;
  PlaneView before_last;
  PlaneView last;
  PlaneView out;
};

struct RelaxBackward {
  Relax forward;
  Relax gradients;  ///< The gradient by each of its planes.
};

/// For a solver that converges: the gradients by the system, from A^-1 times that by the solution.
struct SolutionBackward {
  PlaneView adjoint;
  PlaneView proposal;
  PlaneView solution;
  FieldGradients gradients;
};

struct Correct {
  StageInput input;
  PlaneView proposal;
  PlaneView correction;
  PlaneView out;
};

// Results: result-inl.h.

/// Decides which measurements stand. `out` gets the channels of Settled.
struct Settle {
  Evidence evidence;
  PlaneView estimate;
  PlaneView out;
};
enum Settled { kSettledLevel, kSettledFilled, kSettledRejected, kSettledChannels };

/// How many pixels to each side a Snap reads.
inline constexpr int kSnapReach = 2;

/// Moves each filled pixel that hangs between two surfaces to the closer one.
struct Snap {
  Address<const Conditions> conditions;
  PlaneView filled;
  PlaneView in;
  PlaneView out;
};

/// Packed arrays of the result's size. All but the first are optional.
struct ResultArrays {
  Address<float> depth;
  Address<float> stddev{};
  Address<std::uint8_t> filled{};
  Address<std::uint8_t> rejected{};
};

struct WriteResult {
  Address<const Conditions> conditions;
  DeviceImage values;  ///< What pixels that are not filled get.
  PlaneView settled;
  PlaneView levels;
  PlaneView error;
  ResultArrays out;
};

// Training: loss-inl.h.

enum LossSum { kCountSum, kAbsoluteSum, kShapeSum, kSquareSum, kErrorBarSum, kLossSums };

struct CropLoss {
  double loss = 0;
  float mean_error = 0;  ///< In levels, times their cost.
  float error_bar_loss = 0;
  // The loss's derivatives by the sums.
  float by_absolute = 0;
  float by_square = 0;
  float by_error_bar = 0;
};

struct Loss {
  Evidence evidence;
  Evidence truth;  ///< Its coverage is what an error of one level costs.
  PlaneView estimate;
  PlaneView error;  ///< The gate's error outputs. Optional.
  PlaneView gate;   ///< All of its outputs. Without them, trust is not judged.
  Outputs outputs;
  bool is_last;
  float share;     ///< Of the whole loss.
  PlaneView sums;  ///< One row, which gets each column's LossSums.
  Address<CropLoss> losses;
};

struct SumLoss : Loss {};
/// Runs on one pixel for each image.
struct TotalLoss : Loss {
  int width;
};
struct LossBackward : Loss {
  PlaneView by_estimate;
  PlaneView by_gate;
};

using ForwardKernel = std::variant<ReadMeasurements, ReadPhoto, Halve, Guess, PassOn, MarkNearFree,
                                   ResampleDown, ResampleAcross, Exponentiate, CompareCoarse, Propose,
                                   WeighEdges, SumForces, Relax, Correct, Settle, Snap, WriteResult>;
using TrainingKernel =
    std::variant<PassOnBackward, ResampleBackward, FeatureBackward, Backward<Propose>, Backward<WeighEdges>,
                 Backward<SumForces>, RelaxBackward, SolutionBackward, SumLoss, TotalLoss, LossBackward>;

void run_row(const ForwardKernel& kernel, const Row& row);
void run_row(const ComputeFeature& kernel, const Row& row);
void run_row(const TrainingKernel& kernel, const Row& row);
void run_on_gpu(const ForwardKernel& kernel, const Raster& raster);
void run_on_gpu(const ComputeFeature& kernel, const Raster& raster);
void run_on_gpu(const TrainingKernel& kernel, const Raster& raster);

/// Calls `visitor(Compute<feature>)`, so that each feature is compiled on its own.
template <class Visitor, std::size_t... kAll>
void visit_feature(const Visitor& visitor, const ComputeFeature& kernel,
                   std::index_sequence<kAll...> /*all*/) {
  ((kernel.feature == static_cast<Feature>(kAll) ? visitor(Compute<static_cast<Feature>(kAll)>{kernel})
                                                 : void()),
   ...);
}
using AllFeatures = std::make_index_sequence<kFeatures.size()>;

}  // namespace mendfield::gated
