// Divides a node's GPUs and cores among the ranks that run on it.
#pragma once

#include <vector>

#include "host/base/words.hpp"

namespace tallywalk {

/// What one rank may use. A launcher can give each rank its own set, or let all see everything.
struct RankResources {
  /// The identities of the rank's visible GPUs, in the order of its device numbers.
  Words gpus = {};
  /// The numbers of the CPUs in its affinity mask, in increasing order.
  Words cpus = {};
};

/// The numbers of the CPUs on which this thread may run.
Words affinity_mask();

/// The device numbers that a rank should use. Each GPU goes to one of the ranks that see it, and a
/// rank that is then left without one shares the least used that it sees.
std::vector<int> gpus_of_rank(const std::vector<RankResources>& node, int local_rank);

/// The fraction of the CPUs in its mask that a rank gets, if each is split evenly among the ranks
/// that may run on it.
double cpu_share_of_rank(const std::vector<RankResources>& node, int local_rank);

}  // namespace tallywalk
