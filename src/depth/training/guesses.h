// What a monocular network would guess of a crop.
#pragma once

#include "depth/training/training_scene.h"

namespace mendfield::depth {

/// Varies the scene's own guess or, if it has none and sometimes otherwise, spoils the truth as a network
/// would. Returns the doubt in the crop's new guess.
float draw_guess(Random& random, Crop& crop);

}  // namespace mendfield::depth
