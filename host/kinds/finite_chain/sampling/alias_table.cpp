#include "host/kinds/finite_chain/sampling/alias_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

namespace tallywalk {
namespace {

using kernels::ChainStep;

/// Rows up to this long take half a word a step, and still seldom need their residuals.
constexpr int most_bits_for_half_words = 5;
/// A table this small stays in the second cache, whatever its layout.
constexpr std::uint64_t small_table = 1 << 17;

int bits_for(std::size_t count) {
  return static_cast<int>(std::bit_width(count - 1));
}

/// A `RowBuilder` runs Walker's construction in whole draws, for one row after another.
class RowBuilder {
 public:
  explicit RowBuilder(int draw_bits) : draws_(std::uint64_t{1} << draw_bits) {}

  /// `build` reads the chance of each slot from here.
  std::vector<double> chances;

  /// Cell k goes to `cells[k * stride]`.
  void build(std::uint32_t* cells, int stride, std::uint64_t* residual_cdf) {
    round_down(residual_cdf);
    const auto slots = static_cast<std::uint32_t>(chances.size());
    const int bits = bits_for(slots);
    const std::uint64_t room = (draws_ >> bits) - 1;
    short_.clear();
    long_.clear();
    for (std::uint32_t slot = 0; slot < slots; ++slot) {
      cells[slot * stride] = slot;
      (units_[slot] < room ? short_ : long_).push_back(slot);
    }
    while (!short_.empty()) {
      const std::uint32_t slot = short_.back();
      const std::uint32_t alias = long_.back();
      short_.pop_back();
      // High bits from 1 up to the slot's units keep it. A tie goes to the lower of the two.
      cells[slot * stride] = (units_[slot] + (slot < alias ? 0 : 1)) << bits | alias;
      units_[alias] -= room - units_[slot];
      if (units_[alias] < room) {
        long_.pop_back();
        short_.push_back(alias);
      }
    }
  }

 private:
  /// Rounds the chances down to whole draws, keeping back one draw a slot, and writes the
  /// distribution function of the residuals.
  void round_down(std::uint64_t* residual_cdf) {
    units_.clear();
    for (double& chance : chances) {
      chance *= static_cast<double>(draws_);
      units_.push_back(static_cast<std::int64_t>(chance));
    }
    const std::uint64_t rounded = std::reduce(units_.begin(), units_.end());
    std::uint64_t surplus = rounded - (draws_ - chances.size());
    for (auto units = std::ranges::max_element(units_); surplus > 0; ++units) {
      units = units == units_.end() ? units_.begin() : units;
      const std::uint64_t taken = std::min(*units, surplus);
      *units -= taken;
      surplus -= taken;
    }
    double total = 0;
    for (std::size_t slot = 0; slot < chances.size(); ++slot) {
      chances[slot] = total += chances[slot] - static_cast<double>(units_[slot]);
    }
    for (std::size_t slot = 0; slot < chances.size(); ++slot) {
      residual_cdf[slot] = static_cast<std::uint64_t>(chances[slot] / total * 0x1p63);
    }
  }

  std::uint64_t draws_;
  std::vector<std::uint64_t> units_;
  std::vector<std::uint32_t> short_;
  std::vector<std::uint32_t> long_;
};

}  // namespace

AliasTable::AliasTable(const SparseRows& matrix) {
  choose_layout(matrix);
  const bool sparse = layout_ == ChainStep::sparse;
  draw_bits_ = slot_bits_ <= most_bits_for_half_words ? 16 : 32;
  if (sparse) {
    lay_out_sparse_rows(matrix);
  } else {
    residual_cdf_.resize(std::size_t{matrix.rows()} << slot_bits_);
  }
  const int stride = sparse ? 2 : 1;
  cells_.resize(residual_cdf_.size() * stride + kernels::short_table);
  RowBuilder builder(draw_bits_);
  for (std::uint32_t i = 0; i < matrix.rows(); ++i) {
    const std::uint32_t slots = sparse ? rows_[i] & -rows_[i] : 1U << slot_bits_;
    const std::size_t first = sparse ? rows_[i] - slots : std::size_t{i} * slots;
    builder.chances.assign(slots, 0);
    for (const std::uint32_t k : matrix.row(i)) {
      std::uint32_t slot = matrix.column[k];
      if (sparse) {
        slot = k - matrix.bounds[i];
        cells_[first + 2 * slot + 1] = matrix.column[k];
      } else if (layout_ == ChainStep::band) {
        slot += reach_back_ - i;
      }
      builder.chances[slot] = matrix.value[k];
    }
    builder.build(&cells_[first], stride, &residual_cdf_[first / stride]);
  }
}

/// Dense and band rows take one look-up a step, and sparse rows three, so those two may be larger.
void AliasTable::choose_layout(const SparseRows& matrix) {
  std::uint32_t reach_on = 0;
  std::size_t longest = 0;
  for (std::uint32_t i = 0; i < matrix.rows(); ++i) {
    reach_back_ = std::max(reach_back_, i - std::min(i, matrix.column[matrix.bounds[i]]));
    reach_on = std::max(reach_on, std::max(i, matrix.column[matrix.bounds[i + 1] - 1]) - i);
    longest = std::max<std::size_t>(longest, matrix.row(i).size());
  }
  const int dense_bits = bits_for(matrix.rows());
  const int band_bits = bits_for(reach_back_ + reach_on + 1);
  // Eight states or fewer stay dense, which a GPU counts in registers.
  layout_ = band_bits < dense_bits && dense_bits > 3 ? ChainStep::band : ChainStep::dense;
  slot_bits_ = layout_ == ChainStep::band ? band_bits : dense_bits;
  if (std::uint64_t{matrix.rows()} << slot_bits_ > std::max(small_table, 4 * matrix.entries())) {
    layout_ = ChainStep::sparse;
    slot_bits_ = bits_for(longest);
  }
}

/// Longer rows come first, so that each begins at a multiple of its length.
void AliasTable::lay_out_sparse_rows(const SparseRows& matrix) {
  std::array<std::uint32_t, 32> next = {};
  for (std::uint32_t i = 0; i < matrix.rows(); ++i) {
    ++next[bits_for(matrix.row(i).size())];
  }
  std::uint32_t total = 0;
  for (int bits = slot_bits_; bits >= 0; --bits) {
    total += std::exchange(next[bits], total) << bits;
  }
  residual_cdf_.resize(total);
  for (std::uint32_t i = 0; i < matrix.rows(); ++i) {
    const int bits = bits_for(matrix.row(i).size());
    rows_.push_back(2 * next[bits] + (1U << bits));
    next[bits] += 1U << bits;
  }
}

void AliasTable::describe(kernels::ChainPlan& plan) const {
  plan.step = layout_;
  plan.draw_bits = draw_bits_;
  plan.table = {.cells = cells_.data(),
                .cell_count = static_cast<int>(cells_.size()) - kernels::short_table,
                .residual_cdf = residual_cdf_.data(),
                .slot_bits = slot_bits_,
                .reach_back = reach_back_,
                .rows = rows_.empty() ? nullptr : rows_.data()};
}

}  // namespace tallywalk
