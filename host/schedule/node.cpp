#include "host/schedule/node.hpp"

#include <sched.h>

#include <algorithm>
#include <map>

namespace tallywalk {
namespace {

/// For each GPU of the node, the ranks that see it. The GPUs that fewest ranks see come first.
std::vector<std::pair<std::uint64_t, std::vector<int>>> viewers_of_gpus(
    const std::vector<RankResources>& node) {
  std::vector<std::pair<std::uint64_t, std::vector<int>>> viewers;
  for (int rank = 0; rank < std::ssize(node); ++rank) {
    for (const std::uint64_t gpu : node[rank].gpus) {
      auto entry = std::ranges::find(viewers, gpu, [](const auto& known) { return known.first; });
      if (entry == viewers.end()) {
        entry = viewers.insert(entry, {gpu, {}});
      }
      entry->second.push_back(rank);
    }
  }
  std::ranges::stable_sort(viewers, {}, [](const auto& entry) { return entry.second.size(); });
  return viewers;
}

}  // namespace

Words affinity_mask() {
  // A mask that is shorter than the kernel's is refused, and one set holds only 1,024 CPUs.
  std::vector<cpu_set_t> mask(8);
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  Words cpus;
  if (sched_getaffinity(0, bytes, mask.data()) == 0) {
    const auto count = static_cast<std::size_t>(CPU_COUNT_S(bytes, mask.data()));
    for (std::size_t cpu = 0; cpus.size() < count; ++cpu) {
      if (CPU_ISSET_S(cpu, bytes, mask.data())) {
        cpus.push_back(cpu);
      }
    }
  }
  return cpus;
}

std::vector<int> gpus_of_rank(const std::vector<RankResources>& node, int local_rank) {
  std::vector<Words> assigned(node.size());
  std::map<std::uint64_t, int> extra_users;
  for (const auto& [gpu, ranks] : viewers_of_gpus(node)) {
    const int rank =
        std::ranges::min(ranks, {}, [&](int viewer) { return assigned[viewer].size(); });
    assigned[rank].push_back(gpu);
  }
  for (int rank = 0; rank <= local_rank; ++rank) {
    if (assigned[rank].empty() && !node[rank].gpus.empty()) {
      const std::uint64_t gpu = std::ranges::min(
          node[rank].gpus, {}, [&](std::uint64_t seen) { return extra_users[seen]; });
      assigned[rank].push_back(gpu);
      ++extra_users[gpu];
    }
  }
  const Words& visible = node[local_rank].gpus;
  std::vector<int> numbers;
  for (int number = 0; number < std::ssize(visible); ++number) {
    if (std::ranges::count(assigned[local_rank], visible[number]) > 0) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

double cpu_share_of_rank(const std::vector<RankResources>& node, int local_rank) {
  const Words& own = node[local_rank].cpus;
  if (own.empty()) {
    return 1 / static_cast<double>(node.size());
  }
  double share = 0;
  for (const std::uint64_t cpu : own) {
    const auto sharers = std::ranges::count_if(node, [&](const RankResources& rank) {
      return std::ranges::binary_search(rank.cpus, cpu);
    });
    share += 1 / static_cast<double>(sharers);
  }
  return share / static_cast<double>(own.size());
}

}  // namespace tallywalk
