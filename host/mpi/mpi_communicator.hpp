// Carries the scheduler's messages over MPI.
#pragma once

#include <mpi.h>

#include <list>

#include "host/schedule/communicator.hpp"

namespace tallywalk::mpi {

/// Making and destroying one are collective. A failed call goes to the communicator's error
/// handler, which by default ends all ranks.
class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm original);
  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;
  ~MpiCommunicator() override;

  RankInfo rank_info() const override { return rank_info_; }
  void send(int to, Channel channel, Words words) override;
  std::optional<Message> poll(Channel channel) override;
  void flush() override;
  std::vector<Words> gather_on_node(const Words& words) override;

 private:
  struct Outgoing {
    Words words;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  MPI_Comm duplicate_ = MPI_COMM_NULL;
  /// The ranks that share this one's memory.
  MPI_Comm node_ = MPI_COMM_NULL;
  RankInfo rank_info_;
  std::list<Outgoing> outgoing_;
};

}  // namespace tallywalk::mpi
