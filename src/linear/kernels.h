// The solver's SIMD kernels, besides `run_step`.
#pragma once

#include <array>

#include "linear/chunks.h"

namespace mendfield::linear {

/// The same cells in each part of a vector of one or more planes.
struct Cells {
  ChunkSpan chunks;
  int parts = kParts;
  std::ptrdiff_t part_size = 0;
};

double dot(const Cells& cells, const float* a, const float* b);

/// y = a x + b y.
void blend(const Cells& cells, float a, const float* x, float b, float* y);

/// The sum of weight (a - b)^2.
double weighted_distance(const Cells& cells, const float* weight, const float* a, const float* b);

/// y *= sqrt(x).
void scale_by_root(const Cells& cells, const float* x, float* y);

inline constexpr float kTiny = 1e-20F;

/// out = mask / max(|x|, kTiny).
void masked_reciprocal(const Cells& cells, const float* mask, const float* x, float* out);

/// One pixel of each cell and its 3x3 neighbourhood, row by row. The middle coupling is unused.
struct Neighbourhood {
  std::array<const float*, 9> couplings;
  std::array<const float*, 9> free;
  const float* ground;
};

/// For a pixel between two coarse ones: the weights of the one before it and the one after it.
/// `onward[k]` couples the corner neighbour k to the coarse pixel on its side.
struct EdgeWeights {
  Neighbourhood pixel;
  std::array<const float*, 9> onward;
  bool horizontal;
  std::array<float*, 2> out;
};

/// For a pixel between four coarse ones, row by row. `from_row[i]` and `from_column[i]` are the weights of
/// coarse pixel i at the neighbour that shares its row, and at the one that shares its column.
struct CentreWeights {
  Neighbourhood pixel;
  std::array<const float*, 4> from_row;
  std::array<const float*, 4> from_column;
  std::array<float*, 4> out;
};

void run_cells(ChunkSpan chunks, const EdgeWeights& kernel);
void run_cells(ChunkSpan chunks, const CentreWeights& kernel);

/// The inputs that kTileWidth consecutive outputs of a banded map depend on.
struct MapTile {
  int first_input;
  int inputs;
};
inline constexpr int kTileWidth = 8;

/// `weights` holds kTileWidth for each input of each tile.
void apply_tiles(std::span<const MapTile> tiles, const float* weights, const float* in, int outputs,
                 float* out);

/// out += factor weights row, over `count` floats. Null weights are 1.
void add_row(float factor, const float* weights, const float* row, int count, float* out);
/// The same over chunks, the first float of each array being that of the cell `origin`.
void add_chunks(float factor, const float* weights, const float* row, ChunkSpan chunks, int origin,
                float* out);

}  // namespace mendfield::linear
