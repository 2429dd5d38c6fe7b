// The solve is two recurrences along the states. To vectorise them, each lane takes one segment of
// the states and runs it as if nothing came in. What does come in is then found for all segments,
// and added with the products of the coefficients that it passes.
#include "host/kinds/birth_death/reference/laguerre_series.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <ranges>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/kinds/birth_death/reference/laguerre_series.cpp"
#include <hwy/foreach_target.h>
// This header must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tallywalk::laguerre::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;
constexpr std::size_t lanes = hn::MaxLanes(tag);
using Lanes = std::array<double, lanes>;

/// A row holds one state of every segment.
struct Row {
  Lanes lower;
  Lanes lower_product;
  Lanes inverse;
  Lanes upper;
  Lanes upper_product;
  /// The present term, D^k p.
  Lanes term;
  Lanes work;
  Lanes sum;
};

HWY_INLINE Vector load(const Lanes& values) {
  return hn::LoadU(tag, values.data());
}

HWY_INLINE void store(Vector vector, Lanes& values) {
  hn::StoreU(vector, tag, values.data());
}

/// Returns 0 for a product too small to matter, which would slow the arithmetic once it is
/// subnormal.
HWY_INLINE Vector flushed(Vector product) {
  return hn::IfThenElseZero(hn::Gt(product, hn::Set(tag, 1e-100)), product);
}

std::span<Row> rows_of(double* table, std::size_t states) {
  return {reinterpret_cast<Row*>(table), (states + lanes - 1) / lanes};
}

/// Calls `visit(row, lane, state)` for every state.
template <class Visit>
HWY_INLINE void for_each_state(std::span<Row> rows, std::size_t states, Visit visit) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t lane = 0, state = row; state < states; ++lane, state += rows.size()) {
      visit(rows[row], lane, state);
    }
  }
}

hwy::AlignedFreeUniquePtr<double[]> arrange(const Resolvent& resolvent) {
  const std::size_t states = resolvent.lower.size();
  const std::size_t size = (states + lanes - 1) / lanes * (sizeof(Row) / sizeof(double));
  auto table = hwy::AllocateAligned<double>(size);
  if (!table) {
    throw std::bad_alloc();
  }
  std::fill_n(table.get(), size, 0.0);
  const std::span<Row> rows = rows_of(table.get(), states);
  for_each_state(rows, states, [&](Row& row, std::size_t lane, std::size_t state) {
    row.lower[lane] = resolvent.lower[state];
    row.inverse[lane] = resolvent.inverse[state];
    row.upper[lane] = resolvent.upper[state];
  });
  Vector product = hn::Set(tag, 1);
  for (Row& row : rows) {
    product = flushed(hn::Mul(product, load(row.lower)));
    store(product, row.lower_product);
  }
  product = hn::Set(tag, 1);
  for (Row& row : std::views::reverse(rows)) {
    product = flushed(hn::Mul(product, load(row.upper)));
    store(product, row.upper_product);
  }
  return table;
}

/// Finishes the solve of the last term with what comes `from_above`, adds `weight` times it to the
/// sum, takes it from the term, and starts the next solve. Returns the norm of the new term.
HWY_INLINE double sweep_up(std::span<Row> rows, Vector from_above, double weight) {
  Vector y = hn::Zero(tag);
  Vector norm = hn::Zero(tag);
  for (Row& row : rows) {
    const Vector solved = hn::MulAdd(load(row.upper_product), from_above, load(row.work));
    store(hn::MulAdd(hn::Set(tag, weight), solved, load(row.sum)), row.sum);
    const Vector term = hn::Sub(load(row.term), solved);
    store(term, row.term);
    norm = hn::Add(norm, hn::Abs(term));
    y = hn::MulAdd(load(row.lower), y, term);
    store(y, row.work);
  }
  return hn::GetLane(hn::SumOfLanes(tag, norm));
}

/// Substitutes back down. Returns what enters each segment from above.
HWY_INLINE Vector sweep_down(std::span<Row> rows) {
  Lanes entering{};
  const Row& top = rows.back();
  for (std::size_t lane = 0; lane + 1 < lanes; ++lane) {
    entering[lane + 1] = top.work[lane] + top.lower_product[lane] * entering[lane];
  }
  const Vector from_below = load(entering);
  Vector x = hn::Zero(tag);
  for (Row& row : std::views::reverse(rows)) {
    const Vector y = hn::MulAdd(load(row.lower_product), from_below, load(row.work));
    x = hn::MulAdd(load(row.upper), x, hn::Mul(load(row.inverse), y));
    store(x, row.work);
  }
  const Row& bottom = rows.front();
  entering.back() = 0;
  for (std::size_t lane = lanes - 1; lane > 0; --lane) {
    entering[lane - 1] = bottom.work[lane] + bottom.upper_product[lane] * entering[lane];
  }
  return load(entering);
}

LaguerreSeries::Sum add_terms(double* table, std::span<const double> p, double x,
                              double tolerance) {
  const std::span<Row> rows = rows_of(table, p.size());
  for (Row& row : rows) {
    row.term = row.work = row.sum = {};
  }
  for_each_state(rows, p.size(),
                 [&](Row& row, std::size_t lane, std::size_t state) { row.term[lane] = p[state]; });
  LaguerreSeries::Sum sum{std::vector<double>(p.size())};
  sweep_up(rows, hn::Zero(tag), 0);
  double previous = 0;
  double laguerre = 1;
  do {
    sum.remainder = sweep_up(rows, sweep_down(rows), laguerre);
    const double k = sum.terms++;
    previous = std::exchange(laguerre, ((2 * k + 1 - x) * laguerre - k * previous) / (k + 1));
  } while (sum.remainder > tolerance && sum.terms < LaguerreSeries::max_terms);
  for_each_state(rows, p.size(), [&](Row& row, std::size_t lane, std::size_t state) {
    sum.p[state] = row.sum[lane];
  });
  return sum;
}

}  // namespace tallywalk::laguerre::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk {
namespace laguerre {
HWY_EXPORT(arrange);
HWY_EXPORT(add_terms);
}  // namespace laguerre

using namespace laguerre;

LaguerreSeries::LaguerreSeries(const RateTable& rates, double duration)
    : table_(HWY_DYNAMIC_DISPATCH(arrange)(Resolvent(rates, duration / length))) {}

LaguerreSeries::Sum LaguerreSeries::sum(std::span<const double> p, double fraction,
                                        double tolerance) {
  return HWY_DYNAMIC_DISPATCH(add_terms)(table_.get(), p, fraction * length, tolerance);
}

}  // namespace tallywalk
#endif
