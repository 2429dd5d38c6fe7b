// The working memory of the interpreter's loops over rows.
#pragma once

#include <tuple>
#include <vector>

#include "kernels/program/program.hpp"

namespace tallywalk::kernels {

/// An instruction of a loop's body covers a tile of this many values: 16 rows of 16 points, or 256
/// rows of one point.
inline constexpr int tile_size = block_step * block_step;

/// Whole tiles, aligned for vectors.
template <class T>
class Tiles {
 public:
  /// Makes room for at least `count` values, and returns the first.
  T* reserve(std::size_t count) {
    if (tiles_.size() * tile_size <= count) {
      tiles_.resize(count / tile_size + 1);
    }
    return tiles_[0].values;
  }

 private:
  struct alignas(64) Tile {
    T values[tile_size];
  };
  std::vector<Tile> tiles_;
};

struct Interpreter::Scratch {
  Tiles<double> registers;
  Tiles<double> columns;
  Tiles<double> partial_sums;
  /// The operands and results of matrix products, in each precision.
  std::tuple<Tiles<double>, Tiles<float>> products;
};

}  // namespace tallywalk::kernels
