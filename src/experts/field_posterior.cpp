#include "experts/field_posterior.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/parallel.h"
#include "linear/first_guess.h"

namespace mendfield::experts {

using linear::ChunkSpan;
using linear::Form;
using linear::kExact;
using linear::kParts;
using linear::Node;
using linear::Offset;
using linear::Stencil;

namespace {

/// Each expert draws from two streams of random numbers, and each channel's pixels from one of those after
/// them.
constexpr std::uint32_t kFirstPixelStream = 2 * ExpertField::kMostFilters;

float typical_variance_of(const linear::Measurements& measured) {
  constexpr float kHoleVariance = 625;
  double sum = 0;
  double count = 0;
  for (const float precision : measured.precision.elements()) {
    if (precision == kExact) continue;
    sum += 1 / std::max(precision, 1 / kHoleVariance);
    ++count;
  }
  return count > 0 && !measured.is_coarse() ? static_cast<float>(sum / count) : kHoleVariance / 10;
}

/// The values, with the push-pull guess where they are unknown.
Image<float> filled(const linear::Measurements& measured) {
  Image<float> values = measured.values;
  if (std::ranges::min(measured.precision.elements()) > 0) return values;
  linear::PushPull push_pull;
  const Pixels<const linear::CellGuess> guess = push_pull.run(linear::Tape::on_cpu(), measured.view());
  for (int y = 0; y < values.height(); ++y) {
    for (int x = 0; x < values.width(); ++x) {
      if (measured.precision(y, x) == 0) values(y, x) = guess(y / 2, x / 2).value;
    }
  }
  return values;
}

}  // namespace

void FieldPosterior::prepare(const ExpertField& field, std::span<const linear::Measurements> channels,
                             const Image<float>* counted) {
  field_ = &field;
  const Offset size = channels[0].size;
  require(size.y >= field.size && size.x >= field.size,
          "the image is {}x{} pixels, smaller than the model's {}x{} filters", size.x, size.y, field.size,
          field.size);
  linear::StencilShape shape{field.size - 1, 0};
  grid_ = linear::Grid(size.y, size.x, shape.reach());
  planes_.reset(grid_, kVectorCount * field.channels() + 1);
  expert_planes_.reset(grid_, kPlanesPerExpert * field.count);
  coarse_noise_.assign(0, 0);
  first_live_ = 0;
  for (int channel = field.channels() - 1; channel >= 0; --channel) {
    if (!store_channel(channel, channels[channel])) continue;
    first_live_ = channel;
    ++shape.channels;
  }
  shape.channels = std::max(shape.channels, 1);
  typical_variance_ = typical_variance_of(channels[first_live_]);
  counted != nullptr ? grid_.store(*counted, cliques())
                     : grid_.fill({}, size - Offset{shape.radius, shape.radius}, 1, cliques());
  clique_chunks_.select(grid_, live(kFree), shape.channels, shape.radius);

  solver_.prepare(grid_, shape, live(kFree), coarse_noise_.empty() ? nullptr : &coarse_);
  float* ground = solver_.stencil().ground();
  for (std::ptrdiff_t i = 0; i < shape.channels * grid_.plane_size(); ++i)
    ground[i] = live(kPrecision)[i] + kEpsilon;
  mixtures_.clear();
  for (int expert = 0; expert < field.count; ++expert) mixtures_.push_back(field.mixture(expert));
  write_responses();
  write_couplings();
  write_forces(forces_, false);
  write_forces(noisy_forces_, true);
  solver_iterations_ = 0;
}

bool FieldPosterior::store_channel(int channel, const linear::Measurements& measured) {
  const auto plane_of = [&](Vector which) { return vector(which) + channel * grid_.plane_size(); };
  if (measured.is_coarse()) {
    grid_.fill(1, plane_of(kFree));
    coarse_.prepare(grid_, measured.view());
    coarse_.interpolate(pixels_of(filled(measured)), plane_of(kStart));
    coarse_noise_.assign(measured.values.height(), measured.values.width());
    return true;
  }
  grid_.store(filled(measured), plane_of(kStart));
  grid_.store(measured.precision, plane_of(kPrecision));
  grid_.fill(1, plane_of(kFree));
  float* precision = plane_of(kPrecision);
  float* free = plane_of(kFree);
  for (std::ptrdiff_t i = 0; i < grid_.plane_size(); ++i) {
    if (precision[i] == kExact) free[i] = precision[i] = 0;
  }
  return std::ranges::min(measured.precision.elements()) != kExact;
}

void FieldPosterior::write_responses() {
  responses_.reset(grid_);
  for (int k = 0; k < kParts * field_->count; ++k) {
    const Offset corner = linear::corner_of(k % kParts);
    responses_.add_step({Form::scaled, plane(k / kParts, kForce) + grid_.at(corner)});
    for (int tap = 0; tap < field_->taps(); ++tap) {
      const Node node = field_->node_of(tap);
      responses_.add_term(
          {.a = vector(kImage) + node.channel * grid_.plane_size() + grid_.at(corner + node.pixel),
           .factor = field_->coefficient(k / kParts, tap)});
    }
  }
}

void FieldPosterior::write_couplings() {
  const Stencil& stencil = solver_.stencil();
  const int size = field_->size;
  const auto tap_of = [&](int channel, Offset pixel) {
    return ((first_live_ + channel) * size + pixel.y) * size + pixel.x;
  };
  couplings_.reset(grid_);
  for (int part = 0; part < stencil.parts(); ++part) {
    const Node p = Stencil::node_of(part);
    stencil.for_neighbours(p, [&](Node q) {
      if (q == p || !Stencil::owns(p, q)) return;
      couplings_.add_step({Form::scaled, stencil.coupling(p, q)});
      // Each clique that holds both pixels, with p at `first` and q at `second`.
      linear::for_offsets(0, size - 1, [&](Offset first) {
        const Offset second = first + q.pixel - p.pixel;
        if (std::min(second.y, second.x) < 0 || std::max(second.y, second.x) >= size) return;
        for (int expert = 0; expert < field_->count; ++expert) {
          const float product = field_->coefficient(expert, tap_of(p.channel, first)) *
                                field_->coefficient(expert, tap_of(q.channel, second));
          couplings_.add_term({.a = plane(expert, kWeight) + grid_.at(p.pixel - first), .factor = -product});
        }
      });
    });
  }
}

/// Minus the Gaussian energy's gradient at kImage and, with noise, a draw from N(0, A).
void FieldPosterior::write_forces(linear::Program& program, bool with_noise) {
  const Stencil& stencil = solver_.stencil();
  program.reset(grid_);
  for (int part = 0; part < stencil.parts(); ++part) {
    const Node p = Stencil::node_of(part);
    const std::ptrdiff_t at = stencil.at(p);
    float* rhs = solver_.rhs() + at;
    program.add_step({.form = Form::difference, .out = rhs, .centre = live(kStart) + at});
    program.add_term({live(kPrecision) + at, live(kImage) + at});
    program.add_step({Form::scaled, rhs, rhs, live(kFree) + at});
    program.add_term({.a = live(kImage) + at, .factor = -kEpsilon});
    if (with_noise) program.add_term({live(kPixelNoise) + at});
    for (int k = 0; k < field_->count * field_->taps(); ++k) {
      const Node tap = field_->node_of(k % field_->taps());
      if (tap.channel != first_live_ + p.channel) continue;
      const std::ptrdiff_t clique = grid_.at(p.pixel - tap.pixel);
      program.add_term({.a = plane(k / field_->taps(), kForce) + clique, .factor = field_->filters[k]});
      if (with_noise)
        program.add_term({.a = plane(k / field_->taps(), kNormals) + clique, .factor = field_->filters[k]});
    }
  }
}

void FieldPosterior::respond(const float* x) {
  std::copy_n(x, image_size(), vector(kImage));
  responses_.run(clique_chunks_);
}

void FieldPosterior::factor() {
  couplings_.run(clique_chunks_);
  solver_.factor();
}

void FieldPosterior::draw_pixel_noise(const Random& random) {
  solver_.chunks().for_each([&](ChunkSpan chunks) {
    for (int channel = 0; channel < solver_.stencil().shape().channels; ++channel) {
      fill_normal(cells(chunks), random.key(), kFirstPixelStream + channel,
                  live(kPixelNoise) + channel * grid_.plane_size());
    }
    scale_by_root(solver_.cells(chunks), solver_.stencil().ground(), live(kPixelNoise));
  });
  Random coarse_random = random.fork(0);
  for (float& normal : coarse_noise_.elements()) normal = coarse_random.normal();
}

void FieldPosterior::roughen(float* x, float stddev, const Random& random) {
  if (!coarse_noise_.empty()) return;
  solver_.chunks().for_each([&](ChunkSpan chunks) {
    for (int channel = 0; channel < solver_.stencil().shape().channels; ++channel) {
      fill_normal(cells(chunks), random.key(), channel, live(kPixelNoise) + channel * grid_.plane_size());
    }
    scale_by_root(solver_.cells(chunks), live(kFree), live(kPixelNoise));
    blend(solver_.cells(chunks), stddev, live(kPixelNoise), 1, x + first_live_ * grid_.plane_size());
  });
}

double FieldPosterior::measurement_energy(const float* x) {
  const float* values = x + first_live_ * grid_.plane_size();
  if (!coarse_noise_.empty()) return coarse_.energy(values);
  return solver_.chunks().sum([&](ChunkSpan chunks) {
    return weighted_distance(solver_.cells(chunks), live(kPrecision), values, live(kStart)) / 2;
  });
}

double FieldPosterior::draw_scales(const float* x, const Random& random) {
  respond(x);
  const double energy = clique_chunks_.sum([&](ChunkSpan chunks) {
    double sum = 0;
    for (int expert = 0; expert < field_->count; ++expert) {
      fill_uniform(cells(chunks), random.key(), 2 * expert, plane(expert, kWeight));
      fill_normal(cells(chunks), random.key(), 2 * expert + 1, plane(expert, kNormals));
      sum +=
          experts::draw_scales(cells(chunks), mixtures_[expert], planes_of(expert), plane(expert, kNormals));
    }
    return sum;
  });
  draw_pixel_noise(random);
  factor();
  return energy + measurement_energy(x);
}

void FieldPosterior::average_scales(const float* x, float softness) {
  respond(x);
  clique_chunks_.for_each([&](ChunkSpan chunks) {
    for (int expert = 0; expert < field_->count; ++expert) {
      float gain = 0;
      for (int tap = 0; tap < field_->taps(); ++tap)
        gain += field_->coefficient(expert, tap) * field_->coefficient(expert, tap);
      experts::average_scales(cells(chunks), mixtures_[expert], planes_of(expert), softness * gain, nullptr);
    }
  });
  factor();
}

void FieldPosterior::redraw_noise(const Random& random) {
  clique_chunks_.for_each([&](ChunkSpan chunks) {
    for (int expert = 0; expert < field_->count; ++expert) {
      fill_normal(cells(chunks), random.key(), 2 * expert + 1, plane(expert, kNormals));
      scale_by_root(cells(chunks), plane(expert, kWeight), plane(expert, kNormals));
    }
  });
  draw_pixel_noise(random);
}

void FieldPosterior::move(float* x, bool with_noise, const linear::SolveLimits& limits) {
  float* values = x + first_live_ * grid_.plane_size();
  (with_noise ? noisy_forces_ : forces_).run(solver_.chunks());
  if (!coarse_noise_.empty())
    coarse_.add_pull(values, with_noise ? pixels_of(coarse_noise_) : Pixels<float>{}, solver_.rhs());
  solver_iterations_ += solver_.solve(values, limits).iterations;
}

double FieldPosterior::add_gradient(const float* x, float factor, FieldGradient& gradient) {
  respond(x);
  std::vector<double> energies(field_->count);
  const linear::Cells all = cells(clique_chunks_.all());
  parallel_for(field_->count, [&](int expert) {
    std::array<double, kScales> usage{};
    energies[expert] = experts::average_scales(all, mixtures_[expert], planes_of(expert), 0, &usage);
    const double clique_count = std::accumulate(usage.begin(), usage.end(), 0.0);
    for (int j = 0; j < kScales; ++j) {
      gradient.logits[expert * kScales + j] +=
          factor * static_cast<float>(mixtures_[expert].weights[j] * clique_count - usage[j]);
    }
    for (int tap = 0; tap < field_->taps(); ++tap) {
      const Node node = field_->node_of(tap);
      double sum = 0;
      for (int part = 0; part < kParts; ++part) {
        const Offset corner = linear::corner_of(part);
        sum += linear::dot({all.chunks, 1, 0}, plane(expert, kForce) + grid_.at(corner),
                           x + node.channel * grid_.plane_size() + grid_.at(corner + node.pixel));
      }
      gradient.filters[expert * field_->taps() + tap] -= factor * static_cast<float>(sum);
    }
  });
  return std::accumulate(energies.begin(), energies.end(), 0.0);
}

}  // namespace mendfield::experts
