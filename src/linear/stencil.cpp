#include "linear/stencil.h"

#include <tuple>
#include <utility>

namespace mendfield::linear {
namespace {

int taps(StencilShape shape) { return (2 * shape.radius + 1) * (2 * shape.radius + 1); }

/// Within a channel a pixel owns the later half of its taps, and itself.
int own_taps(StencilShape shape) { return taps(shape) / 2 + 1; }

}  // namespace

int Stencil::plane_count(StencilShape shape) {
  return shape.channels * (1 + own_taps(shape)) + (shape.channels - 1) * taps(shape);
}

bool Stencil::owns(Node p, Node q) {
  return std::tie(p.channel, p.pixel.y, p.pixel.x) <= std::tie(q.channel, q.pixel.y, q.pixel.x);
}

float* Stencil::coupling(Node p, Node q) const {
  if (!owns(p, q)) std::swap(p, q);
  const Offset step = q.pixel - p.pixel;
  const int tap = step.y * (2 * shape_.radius + 1) + step.x;
  const int first =
      p.channel == q.channel ? p.channel * own_taps(shape_) : 2 * own_taps(shape_) + taps(shape_) / 2;
  return planes_ + (shape_.channels + first + tap) * grid_.plane_size() + grid_.at(p.pixel);
}

}  // namespace mendfield::linear
