// One pass over one label at one size: what the network reads, and how its outputs make the new logits.
//
// A pass is an update of mean field. Three bilateral kernels of growing width each send a message m, and the
// network sets the unary u and the weights w for each pixel:
//
//   logit = 4 (belief + u + w0 belief + w1 given + w2 m_near + w3 m_middle)
//
// The belief is what the pass at half the size found. A second set of outputs gives the opacity likewise.
#pragma once

#include <array>

#include "compute/raster.h"
#include "labels/network/planes.h"
#include "nn/tiles.h"

namespace mendfield::labels {

/// In units of the guide's range.
using Colors = std::array<Plane, 3>;

Colors halved(const Colors& colors);

/// The photo at the size of a pass.
struct PassPhoto {
  explicit PassPhoto(const Colors& colors);

  std::array<PaddedPlane, 3> channels;
};

/// The network's input planes. All but the colours run from about -1, outside, to 1.
enum PassFeature {
  kBelief,
  kGiven,
  kNearMessage,
  kMiddleMessage,
  kFarMessage,
  kEarlierLogit,  ///< 0 in the first pass, whose belief is what was given.
  kColor,
  kContrast = kColor + 3,  ///< Of each colour against its neighbours'.
  kEdge = kContrast + 3,
  kInImage,
  kOverruled,  ///< How far the pass before has moved the label's whole border. 0 in the first pass.
  kPassFeatures
};

/// One label in a box of the photo, to which it refers.
class PassInput {
 public:
  /// `given` is the label's lead over its strongest rival, from -1 to 1. The first pass has no `earlier`
  /// logits.
  PassInput(const PassPhoto& photo, Offset corner, const Plane& given, const Plane& earlier);

  /// Writes a tile of the box into an image of `planes`, whose first pixel is the box's `origin`.
  void write(const nn::PixelTile& tile, const PlaneView& planes, Offset origin) const;

 private:
  using Block = std::array<float, PaddedPlane::kBlock>;
  using Features = std::array<Block, kPassFeatures>;

  // Only what is inline is compiled for wide vectors too.
  inline void describe_colors(Offset pixel, Features& features) const;
  inline void describe_label(Offset pixel, int count, Features& features) const;
  inline void send_message(int kernel, Offset pixel, Block& message) const;

  const PassPhoto& photo_;
  Offset corner_;
  const Plane& given_;
  const Plane& earlier_;
  float overruled_;
  std::array<PaddedPlane, 3>
      votes_;  ///< What each pixel tells each kernel. Wider ones hear only deeper pixels.
};

enum class Head { label, opacity };

/// The network's outputs have half the size. For each head they are the unaries of 2 x 2 pixels, and then
/// those pixels' weights of the first four features.
inline constexpr int kWeighedFeatures = 4;
inline constexpr int kOutputsPerHead = 4 + kWeighedFeatures;
inline constexpr int kPassOutputs = 2 * kOutputsPerHead;

/// Some pixels of a row of the input planes. The first has an even column.
struct PassRow {
  int image = 0;
  Offset first;
  int count = 0;
};

void read_logits(Head head, const PlaneView& input, const PlaneView& output, const PassRow& row,
                 float* logits);
/// The adjoint of `read_logits`, which adds to `by_output`.
void add_output_gradient(Head head, const PlaneView& input, const float* by_logits, const PassRow& row,
                         const PlaneView& by_output);

}  // namespace mendfield::labels
