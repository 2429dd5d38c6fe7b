#include "host/numerics/dense_matrix.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/numerics/dense_matrix.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tallywalk::dense::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

constexpr hn::ScalableTag<double> tag;
constexpr size_t lanes = hn::MaxLanes(tag);
/// A tile of the product stays in registers, a panel of b in the first cache, and a band of a's
/// rows in the second.
constexpr size_t tile_rows = lanes == 8 ? 6 : 4;
constexpr size_t tile_vectors = lanes == 8 ? 4 : 3;
constexpr size_t tile_columns = tile_vectors * lanes;
constexpr size_t panel_depth = 128;
constexpr size_t band_rows = 240;

void add_multiple(double* to, const double* from, double factor, size_t count) {
  size_t k = 0;
  for (; k + lanes <= count; k += lanes) {
    hn::StoreU(hn::LoadU(tag, to + k) + hn::Set(tag, factor) * hn::LoadU(tag, from + k), tag,
               to + k);
  }
  for (; k < count; ++k) {
    to[k] += factor * from[k];
  }
}

/// A tile at an edge of `c` repeats the last row of `a`, and the panel is padded with zeros.
HWY_INLINE void add_tile(DenseView<double> c, DenseView<const double> a, const double* panel,
                         ProductShape shape) {
  hn::Vec<decltype(tag)> sums[tile_rows][tile_vectors];
  const double* rows[tile_rows];
  for (size_t i = 0; i < tile_rows; ++i) {
    rows[i] = a[std::min(i, shape.rows - 1)];
    for (auto& sum : sums[i]) {
      sum = hn::Zero(tag);
    }
  }
  for (size_t k = 0; k < shape.inner; ++k, panel += tile_columns) {
    HWY_UNROLL(8)
    for (size_t i = 0; i < tile_rows; ++i) {
      HWY_UNROLL(8)
      for (size_t v = 0; v < tile_vectors; ++v) {
        sums[i][v] =
            hn::MulAdd(hn::Set(tag, rows[i][k]), hn::Load(tag, panel + v * lanes), sums[i][v]);
      }
    }
  }
  HWY_ALIGN double tile[tile_rows][tile_columns];
  HWY_UNROLL(8)
  for (size_t i = 0; i < tile_rows; ++i) {
    HWY_UNROLL(8)
    for (size_t v = 0; v < tile_vectors; ++v) {
      hn::Store(sums[i][v], tag, &tile[i][v * lanes]);
    }
  }
  for (size_t i = 0; i < shape.rows; ++i) {
    add_multiple(c[i], tile[i], 1, shape.columns);
  }
}

/// Lays `depth` rows of `b` out as panels of `tile_columns` columns.
void pack(DenseView<const double> b, size_t depth, size_t columns, double* panels) {
  for (size_t j = 0; j < columns; j += tile_columns) {
    const size_t width = std::min(tile_columns, columns - j);
    for (size_t k = 0; k < depth; ++k, panels += tile_columns) {
      std::fill(std::copy_n(b[k] + j, width, panels), panels + tile_columns, 0);
    }
  }
}

void add_product(DenseView<double> c, DenseView<const double> a, DenseView<const double> b,
                 ProductShape shape) {
  const auto panels = hwy::AllocateAligned<double>(std::min(shape.inner, panel_depth) *
                                                   (shape.columns + tile_columns));
  for (size_t k = 0; k < shape.inner; k += panel_depth) {
    const size_t depth = std::min(panel_depth, shape.inner - k);
    pack({b[k], b.stride}, depth, shape.columns, panels.get());
    for (size_t band = 0; band < shape.rows; band += band_rows) {
      const size_t end = std::min(band + band_rows, shape.rows);
      for (size_t j = 0; j < shape.columns; j += tile_columns) {
        for (size_t i = band; i < end; i += tile_rows) {
          add_tile(
              {c[i] + j, c.stride}, {a[i] + k, a.stride}, &panels[j * depth],
              {std::min(tile_rows, end - i), depth, std::min(tile_columns, shape.columns - j)});
        }
      }
    }
  }
}

}  // namespace tallywalk::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk {

namespace dense {
HWY_EXPORT(add_product);
HWY_EXPORT(add_multiple);
}  // namespace dense

void add_product(DenseView<double> c, DenseView<const double> a, DenseView<const double> b,
                 ProductShape shape) {
  using namespace dense;
  HWY_DYNAMIC_DISPATCH(add_product)(c, a, b, shape);
}

void add_multiple(double* to, const double* from, double factor, std::size_t count) {
  using namespace dense;
  HWY_DYNAMIC_DISPATCH(add_multiple)(to, from, factor, count);
}

}  // namespace tallywalk
#endif
