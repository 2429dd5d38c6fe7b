// Messages between the processes that share a run, without MPI's types.
#pragma once

#include <functional>
#include <optional>

#include "host/base/words.hpp"

namespace tallywalk {

/// A process's number among all ranks, and among the ranks of its node.
struct RankInfo {
  int rank = 0;
  int ranks = 1;
  int local_rank = 0;
};

/// Messages from one rank to another on one channel arrive in order. One thread makes all calls.
class Communicator {
 public:
  enum class Channel { work, collective };
  struct Message {
    int from;
    Words words;
  };

  virtual ~Communicator() = default;
  virtual RankInfo rank_info() const = 0;
  /// Neither `send` nor `poll` waits for another rank.
  virtual void send(int to, Channel channel, Words words) = 0;
  virtual std::optional<Message> poll(Channel channel) = 0;
  /// Waits until all that was sent has left.
  virtual void flush() = 0;
  /// Every rank calls this, and gets the `words` of each rank of its node, indexed by local rank.
  virtual std::vector<Words> gather_on_node(const Words& words) = 0;

  /// Polls until a message comes.
  Message wait(Channel channel);
};

/// A null communicator stands for a process that runs alone.
inline RankInfo rank_info_of(const Communicator* ranks) {
  return ranks == nullptr ? RankInfo() : ranks->rank_info();
}

/// Every rank runs its `action`. If any throws, all throw the same error, and `Cancelled` only if
/// there is no other.
void run_collectively(Communicator* ranks, const std::function<void()>& action);

/// Returns rank 0's `words` on every rank.
Words broadcast(Communicator* ranks, Words words);

/// Whether all ranks give the same `value`.
bool all_equal(Communicator& ranks, std::uint64_t value);

}  // namespace tallywalk
