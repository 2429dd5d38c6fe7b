// The tally of finite chains. All of it is whole numbers, so it merges exactly.
#pragma once

#include <cstdint>

#include "host/base/words.hpp"
#include "host/kinds/finite_chain/model/chain_model.hpp"
#include "kernels/finite_chain/launcher.hpp"

namespace tallywalk {

class ChainCounts {
 public:
  ChainCounts(std::size_t states, std::size_t times);
  explicit ChainCounts(kernels::ChainTotals totals) : totals_(std::move(totals)) {}

  void merge(const ChainCounts& other);
  void save(Words& words) const;
  void load(WordReader& words);

  /// `theta_per_score` comes from the chain's tables.
  FiniteChainSample sample(const ChainModel& model, const ChainEnsemble& ensemble,
                           double theta_per_score) const;

 private:
  kernels::ChainTotals totals_;
};

}  // namespace tallywalk
