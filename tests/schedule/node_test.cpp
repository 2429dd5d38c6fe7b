#include "host/schedule/node.hpp"

#include <gmock/gmock.h>
#include <sched.h>

#include <thread>

namespace tallywalk {
namespace {

using Assignment = std::vector<std::vector<int>>;

/// The device numbers that each rank takes, given the identities of the GPUs that each sees.
Assignment assign(const std::vector<Words>& visible) {
  std::vector<RankResources> node;
  node.reserve(visible.size());
  for (const Words& gpus : visible) {
    node.push_back({.gpus = gpus});
  }
  Assignment numbers;
  for (int rank = 0; rank < std::ssize(node); ++rank) {
    numbers.push_back(gpus_of_rank(node, rank));
  }
  return numbers;
}

TEST(Node, RanksThatSeeEveryGpuTakeThemInTurn) {
  EXPECT_EQ(assign({{7, 8, 9}, {7, 8, 9}}), (Assignment{{0, 2}, {1}}));
  EXPECT_EQ(assign(std::vector(5, Words{7, 8})), (Assignment{{0}, {1}, {0}, {1}, {0}}));
}

TEST(Node, RanksThatAreBoundToGpusLeaveNoneIdle) {
  EXPECT_EQ(assign({{1, 2}, {3, 4}}), (Assignment{{0, 1}, {0, 1}}));
  EXPECT_EQ(assign({{1, 2}, {1, 2}, {3, 4}, {3, 4}}), (Assignment{{0}, {1}, {0}, {1}}));
  EXPECT_EQ(assign({{1, 2}, {2, 1}}), (Assignment{{0}, {0}}));
  EXPECT_EQ(assign({{1, 2}, {1}, {}}), (Assignment{{1}, {0}, {}}));
}

TEST(Node, ACpuIsSplitAmongTheRanksThatMayRunOnIt) {
  const std::vector<RankResources> node = {
      {.cpus = {0, 1, 2, 3}}, {.cpus = {2, 3}}, {.cpus = {4, 5}}, {.cpus = {2, 3}}};
  EXPECT_DOUBLE_EQ(cpu_share_of_rank(node, 0), (2 + 2.0 / 3) / 4);
  EXPECT_DOUBLE_EQ(cpu_share_of_rank(node, 1), 1.0 / 3);
  EXPECT_DOUBLE_EQ(cpu_share_of_rank(node, 2), 1);
}

TEST(Node, TheAffinityMaskIsTheThreadsOwn) {
  const std::jthread pinned([last = affinity_mask().back()] {
    cpu_set_t only{};
    CPU_SET(last, &only);
    ASSERT_EQ(sched_setaffinity(0, sizeof only, &only), 0);
    EXPECT_EQ(affinity_mask(), Words{last});
  });
}

}  // namespace
}  // namespace tallywalk
