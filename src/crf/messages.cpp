#include "crf/messages.h"

#include <algorithm>

namespace mendfield::crf {

void PairwiseTerm::add_filtered(const gauss::Tile& tile, float scale, const float* filtered,
                                std::size_t labels, std::size_t stride, float* logits) const {
  if (compatibility.empty() && gains) {
    return gauss::add_scaled_rows(filtered, &gains[tile.offset], scale, tile.count, stride, logits);
  }
  if (compatibility.empty()) {
    for (std::size_t i = 0; i < tile.count * stride; ++i) logits[i] += scale * filtered[i];
    return;
  }
  for (int i = 0; i < tile.count; ++i, filtered += stride, logits += stride) {
    const float gain = gains ? scale * gains[tile.offset + i] : scale;
    for (std::size_t sender = 0; sender < labels; ++sender) {
      const float amount = gain * filtered[sender];
      const float* costs = &compatibility[sender * labels];
      for (std::size_t label = 0; label < labels; ++label) logits[label] -= amount * costs[label];
    }
  }
}

Messages::Messages(const gauss::Tiling& tiling, std::span<const PairwiseTerm> terms, int labels,
                   std::size_t stride)
    : labels_(labels),
      stride_(stride),
      column_(tiling.plane_size()),
      filtered_(tiling.plane_size() * stride) {
  for (const PairwiseTerm& term : terms) {
    if (term.weight == 0) continue;
    Channel& channel = channels_.emplace_back(Channel{&term, {}});
    for (const auto& filter : term.filters) {
      channel.passes.emplace_back(filter, term.filters.size() == 1 ? stride : 1);
    }
  }
}

void Messages::send(const gauss::Tile& tile, const float* probabilities) {
  for (auto& [term, passes] : channels_) {
    if (passes.size() == 1) {
      passes[0].splat(tile, probabilities);
      continue;
    }
    float* column = column_.mine();
    for (int label = 0; label < labels_; ++label) {
      for (int i = 0; i < tile.count; ++i) column[i] = probabilities[i * stride_ + label];
      passes[label].splat(tile, column);
    }
  }
}

void Messages::spread() {
  for (auto& channel : channels_) {
    parallel_for(static_cast<int>(channel.passes.size()), [&](int i) { channel.passes[i].blur(); });
  }
}

void Messages::finish_before(const gauss::Tile& tile) {
  for (auto& channel : channels_) {
    for (auto& pass : channel.passes) pass.finish_before(tile);
  }
}

void Messages::slice(Channel& channel, const gauss::Tile& tile, float weight, float* rows) {
  if (channel.passes.size() == 1) return channel.passes[0].slice(tile, weight, rows);
  float* column = column_.mine();
  for (int label = 0; label < labels_; ++label) {
    std::fill_n(column, tile.padded_count(), 0.0F);
    channel.passes[label].slice(tile, weight, column);
    for (int i = 0; i < tile.count; ++i) rows[i * stride_ + label] += column[i];
  }
}

void Messages::receive(const gauss::Tile& tile, float* logits) {
  for (auto& channel : channels_) {
    const PairwiseTerm& term = *channel.term;
    if (term.compatibility.empty() && !term.gains) {
      slice(channel, tile, term.weight, logits);
      continue;
    }
    if (term.shared_potts()) {
      std::copy_n(&term.gains[tile.offset], tile.padded_count(), column_.mine());
      channel.passes[0].slice(tile, column_.mine(), term.weight, logits);
      continue;
    }
    float* filtered = filtered_.mine();
    std::fill_n(filtered, tile.padded_count() * stride_, 0.0F);
    slice(channel, tile, term.weight, filtered);
    term.add_filtered(tile, 1, filtered, labels_, stride_, logits);
  }
}

}  // namespace mendfield::crf
