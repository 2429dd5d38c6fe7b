#include "host/kinds/finite_chain/reference/law_step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/numerics/dense_matrix.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// Weights under this are dropped, which keeps subnormal numbers out of the products.
constexpr double vanishing = 1e-290;

/// Spreads each state's weight over its row. The rows of a large neighbour proposal are formed in
/// blocks, as the law reaches them.
class RowStep final : public LawStep {
 public:
  explicit RowStep(const Transitions& chain)
      : chain_(chain), blocks_(chain.matrix() != nullptr ? 0 : chain.size() / block_rows + 1) {}

  double advance(const WindowedLaw& from, WindowedLaw& to) override {
    std::fill(&to.p[to.begin], to.p.data() + to.end, 0);
    to.begin = from.begin;
    to.end = from.end;
    if (const SparseRows* matrix = chain_.matrix()) {
      return spread(*matrix, 0, from, to);
    }
    const std::uint32_t first = from.begin / block_rows;
    const std::uint32_t last = (from.end - 1) / block_rows;
    double work = form_blocks(first, last);
    for (std::uint32_t block = first; block <= last; ++block) {
      work += spread(blocks_[block], block * block_rows, from, to);
    }
    return work;
  }

 private:
  static constexpr std::uint32_t block_rows = 256;
  static constexpr double max_entries = 1 << 25;

  double form_blocks(std::uint32_t first, std::uint32_t last) {
    const auto is_missing = [&](std::uint32_t block) { return blocks_[block].rows() == 0; };
    const auto wanted = std::views::iota(first, last + 1);
    const double entries = static_cast<double>(std::ranges::count_if(wanted, is_missing)) *
                           block_rows *
                           std::min<double>(2.0 * chain_.model().width + 1, chain_.size());
    formed_ += entries;
    if (formed_ > max_entries) {
      throw RunError("the proposal has too many moves to follow the law from step to step");
    }
    for (const std::uint32_t block : wanted | std::views::filter(is_missing)) {
      blocks_[block] = metropolis_rows(chain_.model(), block * block_rows,
                                       std::min(chain_.size(), (block + 1) * block_rows));
    }
    return 15 * entries;
  }

  /// `rows` begins at the state `offset`.
  static double spread(const SparseRows& rows, std::uint32_t offset, const WindowedLaw& from,
                       WindowedLaw& to) {
    const std::uint32_t begin = std::max(from.begin, offset);
    const std::uint32_t end = std::min(from.end, offset + rows.rows());
    double* const next = to.p.data();
    std::uint32_t lowest = to.begin;
    std::uint32_t highest = to.end - 1;
    std::uint64_t work = 2 * (end - begin);
    for (std::uint32_t i = begin; i < end; ++i) {
      const double weight = from.p[i];
      if (weight < vanishing) {
        continue;
      }
      const std::uint32_t first = rows.bounds[i - offset];
      const std::uint32_t count = rows.bounds[i - offset + 1] - first;
      const std::uint32_t* const columns = &rows.column[first];
      const double* const chances = &rows.value[first];
      lowest = std::min(lowest, columns[0]);
      highest = std::max(highest, columns[count - 1]);
      if (count >= 16 && columns[count - 1] - columns[0] == count - 1) {
        add_multiple(next + columns[0], chances, weight, count);
        work += count / 4 + 8;
        continue;
      }
      for (std::uint32_t k = 0; k < count; ++k) {
        next[columns[k]] += weight * chances[k];
      }
      work += count;
    }
    to.begin = lowest;
    to.end = highest + 1;
    return static_cast<double>(work);
  }

  const Transitions& chain_;
  std::vector<SparseRows> blocks_;
  double formed_ = 0;
};

/// Takes a step of the uniform proposal in one pass each way over the states by rank. State k gains
/// 1/n of each weight ranked after it, and pi_k/(n pi_i) of each weight i before it.
class RankedStep final : public LawStep {
 public:
  explicit RankedStep(const Transitions& chain)
      : ranking_(chain.ranking()), ratio_(chain.size() + 1), rejections_(chain.size() + 1) {
    const std::vector<double>& log_target = chain.model().log_target;
    for (std::size_t k = ranking_.size() - 1; k > 0; --k) {
      const double log_weight = log_target[ranking_[k]];
      ratio_[k] = std::isinf(log_weight) ? 0 : std::exp(log_weight - log_target[ranking_[k - 1]]);
      rejections_[k - 1] =
          static_cast<double>(ranking_.size() - k) * (1 - ratio_[k]) + ratio_[k] * rejections_[k];
    }
  }

  double advance(const WindowedLaw& from, WindowedLaw& to) override {
    const std::size_t size = ranking_.size();
    const double chance = 1 / static_cast<double>(size);
    double from_before = 0;
    for (std::size_t k = 0; k < size; ++k) {
      const double weight = from.p[ranking_[k]];
      to.p[ranking_[k]] = from_before + weight * rejections_[k];
      from_before = (from_before + weight) * ratio_[k + 1];
    }
    double from_after = 0;
    for (std::size_t k = size; k-- > 0;) {
      from_after += from.p[ranking_[k]];
      to.p[ranking_[k]] = (to.p[ranking_[k]] + from_after) * chance;
    }
    to.begin = 0;
    to.end = size;
    return 5 * static_cast<double>(size);
  }

 private:
  const std::vector<std::uint32_t>& ranking_;
  /// For the state of rank k, these are pi_k / pi_(k-1), and n times the chance of a rejection.
  std::vector<double> ratio_;
  std::vector<double> rejections_;
};

}  // namespace

std::unique_ptr<LawStep> make_law_step(const Transitions& chain) {
  if (chain.model().moves == ChainModel::Moves::any_state) {
    return std::make_unique<RankedStep>(chain);
  }
  return std::make_unique<RowStep>(chain);
}

std::vector<double> step_once(const Transitions& chain, std::span<const double> weights) {
  if (weights.size() != chain.size()) {
    throw InputError(
        fmt::format("there are {} weights for {} states", weights.size(), chain.size()));
  }
  const WindowedLaw from({weights.begin(), weights.end()});
  WindowedLaw to(std::vector<double>(weights.size()));
  try {
    if (from.begin < from.end) {
      make_law_step(chain)->advance(from, to);
    }
  } catch (const RunError&) {
    return {};
  }
  return std::move(to.p);
}

}  // namespace tallywalk
