#include "host/kinds/birth_death/reference/uniformised.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <vector>

#include "host/numerics/densities.hpp"
#include "host/numerics/extended_double.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/kinds/birth_death/reference/uniformised.cpp"
#include <hwy/foreach_target.h>
// This header must come after foreach_target.h.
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

/// Adds each of `weights` times the law to `sum`, with a jump after each. The law starts and ends
/// in `law`, and `spare` has the same padding.
void add_weighted_jumps(const double* from_below, const double* stay, const double* from_above,
                        double* law, double* spare, double* sum, std::size_t size, double vacuum,
                        std::span<const double> weights) {
  const hn::CappedTag<double, 8> tag;
  const std::size_t lanes = hn::Lanes(tag);
  // Neighbours come from rotated vectors. Loading them across two fresh stores would stall.
  const hn::RebindToSigned<decltype(tag)> whole;
  const auto last = hn::Set(whole, static_cast<std::int64_t>(lanes) - 1);
  const auto up = hn::IndicesFromVec(tag, hn::Iota(whole, -1) & last);
  const auto down = hn::IndicesFromVec(tag, hn::Iota(whole, 1) & last);
  const auto is_first = hn::FirstN(tag, 1);
  const auto is_inner = hn::FirstN(tag, lanes - 1);
  for (const double weight : weights) {
    auto here = hn::Load(tag, law);
    auto earlier_up = hn::Zero(tag);
    auto here_down = hn::TableLookupLanes(here, down);
    for (std::size_t j = 0; j < size; j += lanes) {
      const auto next = hn::Load(tag, law + j + lanes);
      const auto here_up = hn::TableLookupLanes(here, up);
      const auto next_down = hn::TableLookupLanes(next, down);
      hn::Store(hn::MulAdd(hn::Set(tag, weight), here, hn::Load(tag, sum + j)), tag, sum + j);
      auto p = hn::Set(tag, vacuum);
      p = hn::MulAdd(hn::Load(tag, from_below + j), hn::IfThenElse(is_first, earlier_up, here_up),
                     p);
      p = hn::MulAdd(hn::Load(tag, from_above + j), hn::IfThenElse(is_inner, here_down, next_down),
                     p);
      hn::Store(hn::MulAdd(hn::Load(tag, stay + j), here, p), tag, spare + j);
      here = next;
      earlier_up = here_up;
      here_down = next_down;
    }
    std::swap(law, spare);
  }
  if (weights.size() % 2 == 1) {
    std::copy_n(law, size, spare);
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
HWY_EXPORT(add_weighted_jumps);

constexpr std::size_t block = 8;
/// In doubles, the start has this mass, and every state gains `vacuum` at each jump to keep it from
/// slow subnormal numbers. That is harmless to a chance whose log is above `least_log`.
constexpr double unit = 1e50;
constexpr double vacuum = 1e-250;
constexpr double least_log = -630;
/// A jump costs this many times more with extended exponents.
constexpr double extended_cost = 25;

template <class Number>
using List =
    std::vector<Number, boost::alignment::aligned_allocator<Number, block * sizeof(double)>>;

/// The chances of arriving in each state at one jump, from below, from itself and from above.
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

/// Returns `scale` times the Poisson probabilities up to where they fall below e^-depth, and 0 for
/// the first ones that are below that.
std::vector<double> poisson_weights(double mean, double depth, double scale) {
  const double mode = std::floor(mean);
  const double least = scale * std::exp(-depth) / std::sqrt(1 + mean);
  std::vector<double> weights(static_cast<std::size_t>(mode) + 1);
  weights.back() = scale * std::exp(log_poisson(mode, mean));
  for (std::size_t k = weights.size() - 1; k > 0 && weights[k] > least; --k) {
    weights[k - 1] = weights[k] * (static_cast<double>(k) / mean);
  }
  while (weights.back() > least) {
    weights.push_back(weights.back() * (mean / static_cast<double>(weights.size())));
  }
  return weights;
}

}  // namespace
}  // namespace uniformised

double clock_rate(const RateTable& rates) {
  double fastest = 0;
  for (std::int64_t j = 0; j < rates.size(); ++j) {
    fastest = std::max(fastest, rates.birth[j] + rates.death[j]);
  }
  return fastest;
}

double uniformisation_cost(const RateTable& rates, double time) {
  return clock_rate(rates) * time * static_cast<double>(rates.size() + 40);
}

LogProbabilities uniformise(const RateTable& rates, const Transition& transition, double floor,
                            Budget& budget) {
  using namespace uniformised;
  const double cost = uniformisation_cost(rates, transition.time);
  budget.require(cost);
  const LogProbabilities found = add_jumps<double>(rates, transition, 1, budget);
  if (std::max(found.target, floor - 1) > least_log &&
      std::isfinite(found.target + found.lowest + found.highest)) {
    return found;
  }
  budget.require(extended_cost * cost);
  return add_jumps<ExtendedDouble>(rates, transition, extended_cost, budget);
}

void uniformise_law(const RateTable& rates, double time, Direction direction, double depth,
                    std::span<double> p, Budget& budget) {
  using namespace uniformised;
  assert(std::ssize(p) == rates.size());
  const double clock = clock_rate(rates);
  if (clock * time < 1e-280) {
    return;
  }
  budget.require(uniformisation_cost(rates, time));
  Chain<double> chain(rates, clock);
  for (std::size_t j = 0; j < p.size() && direction == Direction::backward; ++j) {
    chain.from_below[j] = rates.death[j] / clock;
    chain.from_above[j] = rates.birth[j] / clock;
  }
  // These scales keep the products of the smallest weights and the vacuum from being subnormal.
  constexpr double weight_scale = 1e150;
  constexpr double law_scale = 1e120;
  constexpr double law_vacuum = 1e-170;
  const std::vector<double> weights = poisson_weights(clock * time, depth, weight_scale);
  List<double> law(chain.size + 2 * block);
  List<double> spare = law;
  List<double> sum(chain.size);
  std::ranges::transform(p, law.begin() + block, [](double x) { return x * law_scale; });
  for (std::span<const double> left = weights; !left.empty();) {
    const auto part = left.first(std::min(left.size(), 1 + 10'000'000 / chain.size));
    budget.spend(1.5 * static_cast<double>(part.size() * (chain.size + 4 * block)));
    HWY_DYNAMIC_DISPATCH(add_weighted_jumps)
    (chain.from_below.data(), chain.stay.data(), chain.from_above.data(), law.data() + block,
     spare.data() + block, sum.data(), chain.size, law_vacuum, part);
    left = left.subspan(part.size());
  }
  for (std::size_t j = 0; j < p.size(); ++j) {
    p[j] =
        sum[j] > 1e-275 * weight_scale * law_scale ? sum[j] * (1 / (weight_scale * law_scale)) : 0;
  }
}

}  // namespace tallywalk
#endif
