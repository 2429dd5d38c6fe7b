// The scheduler's messages, on MPI.
#pragma once

#include <mpi.h>

#include <list>

#include "host/run/peers.hpp"

namespace tallywalk::mpi {

/// Making and destroying one are collective. A failed call goes to the communicator's error
/// handler, which by default ends all ranks.
class Communicator final : public Peers {
 public:
  explicit Communicator(MPI_Comm original);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() override;

  Place place() const override { return place_; }
  void send(int to, Channel channel, Words words) override;
  std::optional<Message> poll(Channel channel) override;
  void flush() override;

 private:
  struct Outgoing {
    Words words;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  MPI_Comm own_ = MPI_COMM_NULL;
  Place place_;
  std::list<Outgoing> outgoing_;
};

}  // namespace tallywalk::mpi
