// Squares of photos with a true mask and a given one, which the network learns from.
#pragma once

#include "labels/network/lessons/sources.h"

namespace mendfield::labels {

struct MaskScene {
  Colors colors;
  Plane truth;           ///< 0 or 1.
  Plane opacity;         ///< Empty unless it is known.
  Plane scored;          ///< Empty if every pixel is.
  Plane given;           ///< From -1 to 1.
  bool is_real = false;  ///< Whether a real network gave that.
};

struct Curriculum {
  SourcePool regions;  ///< Their truths are spoiled.
  SourcePool scored;   ///< They keep their scores.
  /// The share of scenes in which one photo is pasted on another. It needs `regions`.
  float pasted = 0;
};

MaskScene draw_scene(const Curriculum& curriculum, int side, Random& random);

}  // namespace mendfield::labels
