#include "linear/tape.h"

#include <algorithm>
#include <cstring>

namespace mendfield::linear {

Tape& Tape::on_cpu() {
  static Tape tape;
  return tape;
}

void Tape::start(Device device) {
  device_ = device;
  words_.clear();
  last_ = {};
  most_places_ = 0;
}

void Tape::append(Pass pass, Reads reads, std::span<const std::byte> kernel,
                  std::span<const std::byte> trailer) {
  const int places = pass.size.y * pass.size.x;
  most_places_ = std::max(most_places_, places);
  // All blocks take every jump, and add to every sum.
  pass.on_one_block = pass.kernel >= 0 && pass.total == nullptr && places <= Pass::kMostPlacesForOneBlock;
  // The first block ends a sum alone.
  const bool follows_one_block = last_.on_one_block || last_.total != nullptr;
  if (reads == Reads::own_place && pass.size == last_.size && last_.total == nullptr) {
    pass.barrier = Pass::kNone;
  } else {
    pass.barrier = pass.on_one_block && follows_one_block ? Pass::kBlock : Pass::kAll;
  }
  const std::size_t first = words_.size();
  words_.resize(first + (sizeof(pass) + kernel.size() + trailer.size() - 1) / sizeof(Word) + 1);
  pass.next = static_cast<int>(words_.size());
  auto* bytes = reinterpret_cast<std::byte*>(&words_[first]);
  std::memcpy(bytes, &pass, sizeof(pass));
  std::ranges::copy(trailer, std::ranges::copy(kernel, bytes + sizeof(pass)).out);
  last_ = pass;
}

void Tape::repeat_until(const bool* stopped, FunctionRef<void()> body) {
  if (!records()) {
    while (!*stopped) body();
    return;
  }
  const auto start = static_cast<int>(words_.size());
  exit_ = -1;
  last_ = {};  // The loop's first pass also follows its last.
  body();
  append({.kernel = Pass::kJumpIfClear, .flag = stopped, .target = start}, Reads::anywhere);
  if (exit_ < 0) return;
  const auto end = static_cast<int>(words_.size());
  std::memcpy(reinterpret_cast<std::byte*>(&words_[exit_]) + offsetof(Pass, target), &end, sizeof(end));
}

bool Tape::leaves(const bool* stopped) {
  if (!records()) return *stopped;
  exit_ = static_cast<int>(words_.size());
  append({.kernel = Pass::kJumpIfSet, .flag = stopped}, Reads::anywhere);
  return false;
}

void Tape::play() {
  if (words_.empty()) return;
  play_on_gpu(uploaded_.upload(device_, words_), static_cast<int>(words_.size()), most_places_);
  start(device_);
}

}  // namespace mendfield::linear
