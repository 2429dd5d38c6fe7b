#include "host/mpi/mpi_communicator.hpp"

#include <climits>

#include "host/batch/run_request.hpp"
#include "host/batch/sweep_run.hpp"
#include "host/kinds/kinds.hpp"
#include "host/schedule/scheduler.hpp"
#include "tallywalk/floating_point.hpp"
#include "tallywalk/mpi.hpp"

namespace tallywalk::mpi {
namespace {

void check(int status) {
  if (status != MPI_SUCCESS) {
    std::string text(MPI_MAX_ERROR_STRING, 0);
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    throw RunError("MPI failed: " + text.substr(0, length));
  }
}

void check_started() {
  int started = 0;
  check(MPI_Initialized(&started));
  if (started == 0) {
    throw InputError("MPI has not been initialised", "", "call MPI_Init_thread first");
  }
}

}  // namespace

MpiCommunicator::MpiCommunicator(MPI_Comm original) {
  check_started();
  check(MPI_Comm_dup(original, &duplicate_));
  check(MPI_Comm_rank(duplicate_, &rank_info_.rank));
  check(MPI_Comm_size(duplicate_, &rank_info_.ranks));
  check(MPI_Comm_split_type(duplicate_, MPI_COMM_TYPE_SHARED, rank_info_.rank, MPI_INFO_NULL,
                            &node_));
  check(MPI_Comm_rank(node_, &rank_info_.local_rank));
}

MpiCommunicator::~MpiCommunicator() {
  MPI_Comm_free(&node_);
  MPI_Comm_free(&duplicate_);
}

void MpiCommunicator::send(int to, Channel channel, Words words) {
  if (words.size() > INT_MAX) {
    throw RunError("a rank's counts are over the limit of 16 GiB for one message");
  }
  Outgoing& message = outgoing_.emplace_back(Outgoing{std::move(words)});
  check(MPI_Isend(message.words.data(), static_cast<int>(message.words.size()), MPI_UINT64_T, to,
                  static_cast<int>(channel), duplicate_, &message.request));
}

std::optional<Communicator::Message> MpiCommunicator::poll(Channel channel) {
  outgoing_.remove_if([](Outgoing& message) {
    int is_sent = 0;
    check(MPI_Test(&message.request, &is_sent, MPI_STATUS_IGNORE));
    return is_sent != 0;
  });
  int found = 0;
  MPI_Message handle = MPI_MESSAGE_NULL;
  MPI_Status status{};
  // A probe that finds nothing may itself bring a message in, so it takes two to be sure.
  for (int probe = 0; probe < 2 && found == 0; ++probe) {
    check(MPI_Improbe(MPI_ANY_SOURCE, static_cast<int>(channel), duplicate_, &found, &handle,
                      &status));
  }
  if (found == 0) {
    return std::nullopt;
  }
  int count = 0;
  check(MPI_Get_count(&status, MPI_UINT64_T, &count));
  Message message{status.MPI_SOURCE, Words(count)};
  check(MPI_Mrecv(message.words.data(), count, MPI_UINT64_T, &handle, MPI_STATUS_IGNORE));
  return message;
}

void MpiCommunicator::flush() {
  for (Outgoing& message : outgoing_) {
    check(MPI_Wait(&message.request, MPI_STATUS_IGNORE));
  }
  outgoing_.clear();
}

std::vector<Words> MpiCommunicator::gather_on_node(const Words& words) {
  int local_ranks = 0;
  check(MPI_Comm_size(node_, &local_ranks));
  const auto size = static_cast<int>(words.size());
  std::vector<int> sizes(local_ranks);
  check(MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, node_));
  std::vector<Words> all;
  for (int rank = 0; rank < local_ranks; ++rank) {
    Words& message = all.emplace_back(rank == rank_info_.local_rank ? words : Words(sizes[rank]));
    check(MPI_Bcast(message.data(), sizes[rank], MPI_UINT64_T, rank, node_));
  }
  return all;
}

std::optional<Result> run(MPI_Comm communicator, const Study& study, const Options& options) {
  const FloatingPointScope scope;
  MpiCommunicator ranks(communicator);
  return run_study(study, options, &ranks);
}

std::optional<SweepOutcome> run(MPI_Comm communicator, const SweepStudy& study,
                                const PointCallback& on_point, const Options& options) {
  const FloatingPointScope scope;
  MpiCommunicator ranks(communicator);
  return run_sweep(study, true, on_point, options, &ranks);
}

std::optional<Report> run(MPI_Comm communicator, const StudyFile& study, const Options& options,
                          const Batch& batch) {
  const FloatingPointScope scope;
  MpiCommunicator ranks(communicator);
  return execute(study.source(), {.options = options, .batch = batch, .ranks = &ranks});
}

}  // namespace tallywalk::mpi
