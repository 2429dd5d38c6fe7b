// Builds everything that the kernels of a finite chain read. None of it comes from the exact
// analysis.
#pragma once

#include <cstdint>
#include <vector>

#include "host/kinds/finite_chain/model/chain_model.hpp"
#include "host/kinds/finite_chain/sampling/alias_table.hpp"
#include "host/stats/start_table.hpp"

namespace tallywalk {

class ChainTables {
 public:
  ChainTables(const ChainModel& model, const ChainEnsemble& ensemble, kernels::StreamKey key);
  ChainTables(const ChainTables&) = delete;
  ChainTables& operator=(const ChainTables&) = delete;

  const kernels::ChainPlan& plan() const { return plan_; }
  /// Returns what one unit of a chain's shifted total score adds to its mean of theta.
  double theta_per_score() const { return theta_per_score_; }

 private:
  void build_proposal(const ChainModel& model);
  void build_scores(const States& states);

  kernels::ChainPlan plan_;
  std::vector<std::uint64_t> times_;
  StartTable start_;
  std::vector<std::int32_t> start_states_;
  AliasTable table_;
  std::vector<kernels::FloatPair> weights_;
  std::vector<std::uint64_t> scores_;
  double theta_per_score_ = 0;
};

}  // namespace tallywalk
