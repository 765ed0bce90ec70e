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
  /// The mean of the measurements under the pixel, in levels. For coarse ones a solver may put their misfit
  /// here.
  PlaneView measured{};
  /// The share of the pixel that was measured, times the confidence. Not given for coarse measurements.
  PlaneView coverage{};
  PlaneView noise{};     ///< A standard deviation in levels, or 0 if none was stated.
  PlaneView extremes{};  ///< The largest and the smallest measurement.
  PlaneView centroid{};  ///< In pixels from the centre, along y and x.
  PlaneView guess{};     ///< A network's, in levels. Given only to guided stages.
  // The solver supplies these.
  /// For stages that refine: 1 where the pixel stays as it is, and less near bends, down to 0.
  PlaneView held{};
  PlaneView block_misfit{};
  PlaneView first_guess{};
  PlaneView gap{};
  PlaneView slopes{};        ///< Along y and x, and their trust.
  PlaneView surroundings{};  ///< The features `level`, `unevenness` and `walk_variance`.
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
  int follow = -1;
};

// Reading frames, and moving between scales: scale-inl.h.

struct ReadMeasurements {
  DeviceImage values;
  DeviceImage noise;
  DeviceImage confidence;
  Evidence out;
};

/// A network's guess, if there is one, is painted into the colours, since its edges are those of surfaces.
struct ReadPhoto {
  DeviceImage photo;
  float to_255;
  DeviceImage guess;
  Evidence out;
};

/// Fills the planes that `out` has.
struct Halve {
  Evidence in;
  Offset in_size;
  Evidence out;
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

/// By how many levels the estimate, or a measurement, departs from a smooth surface.
struct MeasureBends {
  Evidence evidence;
  PlaneView estimate;
  bool frees_rims;  ///< Whether all pixels near fixed ones count as bent.
  PlaneView out;
};

/// Fills `evidence.held` from the bends that the stage before left.
struct HoldSmooth {
  PlaneView bends;
  bool enlarge;
  float least_bend;
  Evidence evidence;
};

/// Where the gate is masked, the errors are those of the last stage that did not refine.
struct InheritErrors {
  PlaneView before;
  bool enlarge;
  PlaneView mask;
  PlaneView errors;
};

/// From the gradient by the errors, that by the inherited ones at the same size.
struct InheritErrorsBackward {
  PlaneView mask;
  PlaneView by_errors;
  PlaneView by_inherited;
};

/// 1 at the free pixels and their neighbours. It fades out as they are held.
struct MarkNearFree {
  Evidence evidence;
  PlaneView out;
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
  PlaneView by_measured{};  ///< Only if the solver makes that plane from the estimate, as for the next.
  PlaneView by_block_misfit{};
};

/// Writes the channels of each feature in turn.
struct ComputeFeatures {
  StageInput input;
  FeatureList features;
  PlaneView out;
};

struct FeatureBackward {
  Feature feature;
  StageInput input;
  PlaneView by_out;
  InputGradients gradients;
};

/// A stage's Gaussian field, and the planes that it is built in.
struct StageField {
  StageInput input;
  Outputs outputs;
  PlaneView gate;
  bool steps_cut_edges;
  bool noise_scales_trust;
  PlaneView proposal;  ///< What the solver corrects. It may be the estimate itself.
  PlaneView weights;   ///< Of the 4 edges that a pixel owns.
  PlaneView fluxes;    ///< weight (step - target) of those edges.
  /// The force on the proposal, and the pixel's own share of the diagonal. Both are 0 at fixed pixels.
  PlaneView system;
};

struct FieldGradients {
  InputGradients input;
  PlaneView by_gate;
  PlaneView by_proposal;
  PlaneView by_weights;  ///< Apart from their share in the diagonal.
  PlaneView by_system;   ///< By the force, and by the diagonal itself.
};

struct WeighEdges : StageField {};
struct SumForces : StageField {};

template <class Forward>
struct Backward {
  StageField field;
  FieldGradients gradients;
};

/// For a solver that converges: the gradients by the system, from A^-1 times that by the solution.
struct SolutionBackward {
  PlaneView adjoint;
  PlaneView proposal;
  PlaneView solution;
  FieldGradients gradients;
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

/// An output that is the logarithm of a measurement's weight, up to kLogitScale and this start.
struct TrustingOutput {
  int channel = -1;
  float start = 0;
};
inline constexpr float kTrustStart = 4;

struct Loss {
  Evidence evidence;
  Evidence truth;  ///< Its coverage is what an error of one level costs.
  PlaneView estimate;
  PlaneView error;  ///< The gate's error outputs. Optional.
  PlaneView gate;   ///< All of its outputs. Without them, trust is not judged.
  int error_channel;
  TrustingOutput trusting[2];  // NOLINT(*-avoid-c-arrays): kernels index it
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

using ForwardKernel =
    std::variant<ReadMeasurements, ReadPhoto, Halve, PassOn, MeasureBends, HoldSmooth, InheritErrors,
                 MarkNearFree, WeighEdges, SumForces, Settle, Snap, WriteResult>;
using TrainingKernel =
    std::variant<PassOnBackward, InheritErrorsBackward, FeatureBackward, Backward<WeighEdges>,
                 Backward<SumForces>, SolutionBackward, SumLoss, TotalLoss, LossBackward>;

void run_row(const ForwardKernel& kernel, const Row& row);
void run_row(const ComputeFeatures& kernel, const Row& row);
void run_row(const TrainingKernel& kernel, const Row& row);
void run_on_gpu(const ForwardKernel& kernel, const Raster& raster);
void run_on_gpu(const ComputeFeatures& kernel, const Raster& raster);
void run_on_gpu(const TrainingKernel& kernel, const Raster& raster);

}  // namespace mendfield::gated
