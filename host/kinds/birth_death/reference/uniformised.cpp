#include "host/kinds/birth_death/reference/uniformised.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "host/numerics/densities.hpp"
#include "host/numerics/extended_double.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/kinds/birth_death/reference/uniformised.cpp"
#include <hwy/foreach_target.h>
// Only after foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tallywalk::uniformised::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// The lists hold `size` entries, a multiple of 8, and `before` has one more on each side.
void jump_in_doubles(const double* from_below, const double* stay, const double* from_above,
                     const double* before, double* after, std::size_t size, double vacuum) {
  const hn::CappedTag<double, 8> tag;
  for (std::size_t j = 0; j < size; j += hn::Lanes(tag)) {
    auto p = hn::Set(tag, vacuum);
    p = hn::MulAdd(hn::LoadU(tag, from_below + j), hn::LoadU(tag, before + j - 1), p);
    p = hn::MulAdd(hn::LoadU(tag, from_above + j), hn::LoadU(tag, before + j + 1), p);
    p = hn::MulAdd(hn::LoadU(tag, stay + j), hn::LoadU(tag, before + j), p);
    hn::StoreU(p, tag, after + j);
  }
}

}  // namespace tallywalk::uniformised::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <boost/align/aligned_allocator.hpp>

namespace tallywalk {
namespace uniformised {
namespace {

HWY_EXPORT(jump_in_doubles);

constexpr std::size_t block = 8;
/// In doubles, the start has this mass, and every state gains `vacuum` at each jump to keep it from
/// slow subnormal numbers. That is harmless to a chance whose log is above `least_log`.
constexpr double unit = 1e50;
constexpr double vacuum = 1e-250;
constexpr double least_log = -630;
/// How much more a jump costs in wide numbers.
constexpr double wide_cost = 25;

template <class Number>
using List =
    std::vector<Number, boost::alignment::aligned_allocator<Number, block * sizeof(double)>>;

double clock_rate(const RateTable& rates) {
  double fastest = 0;
  for (std::int64_t j = 0; j < rates.size(); ++j) {
    fastest = std::max(fastest, rates.birth[j] + rates.death[j]);
  }
  return fastest;
}

template <class Number>
struct Chain {
  Chain(const RateTable& rates, double clock)
      : size((rates.size() + block - 1) / block * block),
        from_below(size),
        stay(size),
        from_above(size) {
    const Number tick = Number(1) / clock;
    for (std::int64_t j = 0; j < rates.size(); ++j) {
      from_below[j] = j > 0 ? rates.birth[j - 1] * tick : 0;
      stay[j] = (clock - (rates.birth[j] + rates.death[j])) * tick;
      from_above[j] = j + 1 < rates.size() ? rates.death[j + 1] * tick : 0;
    }
  }

  std::size_t size;
  List<Number> from_below;
  List<Number> stay;
  List<Number> from_above;
};

void jump(const Chain<double>& chain, const double* before, double* after) {
  HWY_DYNAMIC_DISPATCH(jump_in_doubles)
  (chain.from_below.data(), chain.stay.data(), chain.from_above.data(), before, after, chain.size,
   vacuum);
}

void jump(const Chain<ExtendedDouble>& chain, const ExtendedDouble* before, ExtendedDouble* after) {
  for (std::size_t j = 0; j < chain.size; ++j, ++before) {
    after[j] = chain.from_below[j] * before[-1] + chain.stay[j] * before[0] +
               chain.from_above[j] * before[1];
  }
}

/// Adds the chain's laws with Poisson weights. The sums are kept as multiples of the latest weight,
/// so no weight underflows, and the rest of the series is bounded by a geometric one.
template <class Number>
LogProbabilities add_jumps(const RateTable& rates, const Transition& transition, double cost,
                           Budget& budget) {
  using std::log;
  const double clock = clock_rate(rates);
  const double mean = clock * transition.time;
  const Chain<Number> chain(rates, clock);
  List<Number> before(chain.size + 2 * block);
  List<Number> after = before;
  before[block + transition.from - rates.first] = unit;
  const std::array<std::int64_t, 3> watched = {transition.to - rates.first, 0, rates.size() - 1};
  const Number per_jump = Number(1) / mean;
  std::array<Number, 3> sums = {};
  for (std::int64_t jumps = 0;; ++jumps) {
    const auto k = static_cast<double>(jumps);
    for (std::size_t place = 0; place < sums.size(); ++place) {
      sums[place] = sums[place] * k * per_jump + before[block + watched[place]];
    }
    if (k > mean && !(sums[0] * (k + 1 - mean) < Number(1e11 * unit) * mean)) {
      const double weight = log_poisson(k, mean);
      const auto chance = [&](Number sum) { return log(sum / unit) + weight; };
      return {chance(sums[0]), chance(sums[1]), chance(sums[2])};
    }
    budget.spend(cost * static_cast<double>(chain.size + 4 * block));
    jump(chain, before.data() + block, after.data() + block);
    before.swap(after);
  }
}

}  // namespace
}  // namespace uniformised

double uniformisation_cost(const RateTable& rates, double time) {
  return uniformised::clock_rate(rates) * time * static_cast<double>(rates.size() + 40);
}

LogProbabilities uniformise(const RateTable& rates, const Transition& transition, Budget& budget) {
  using namespace uniformised;
  const double cost = uniformisation_cost(rates, transition.time);
  budget.require(cost);
  const LogProbabilities found = add_jumps<double>(rates, transition, 1, budget);
  if (found.target > least_log && std::isfinite(found.target + found.lowest + found.highest)) {
    return found;
  }
  budget.require(wide_cost * cost);
  return add_jumps<ExtendedDouble>(rates, transition, wide_cost, budget);
}

}  // namespace tallywalk
#endif
