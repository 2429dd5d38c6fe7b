#include "host/mpi/mpi_communicator.hpp"

#include <climits>

#include "host/batch/run_request.hpp"
#include "host/batch/sweep_run.hpp"
#include "host/kinds/kinds.hpp"
#include "host/schedule/scheduler.hpp"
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
  check(MPI_Comm_dup(original, &own_));
  check(MPI_Comm_rank(own_, &rank_info_.rank));
  check(MPI_Comm_size(own_, &rank_info_.ranks));
  MPI_Comm node = MPI_COMM_NULL;
  check(MPI_Comm_split_type(own_, MPI_COMM_TYPE_SHARED, rank_info_.rank, MPI_INFO_NULL, &node));
  check(MPI_Comm_rank(node, &rank_info_.local_rank));
  check(MPI_Comm_size(node, &rank_info_.local_ranks));
  check(MPI_Comm_free(&node));
}

MpiCommunicator::~MpiCommunicator() {
  MPI_Comm_free(&own_);
}

void MpiCommunicator::send(int to, Channel channel, Words words) {
  if (words.size() > INT_MAX) {
    throw RunError("a rank's counts are over the limit of 16 GiB for one message");
  }
  Outgoing& message = outgoing_.emplace_back(Outgoing{std::move(words)});
  check(MPI_Isend(message.words.data(), static_cast<int>(message.words.size()), MPI_UINT64_T, to,
                  static_cast<int>(channel), own_, &message.request));
}

std::optional<Communicator::Message> MpiCommunicator::poll(Channel channel) {
  outgoing_.remove_if([](Outgoing& message) {
    int gone = 0;
    check(MPI_Test(&message.request, &gone, MPI_STATUS_IGNORE));
    return gone != 0;
  });
  int found = 0;
  MPI_Message handle = MPI_MESSAGE_NULL;
  MPI_Status status{};
  // A probe that finds nothing may itself bring a message in, so it takes two to be sure.
  for (int probe = 0; probe < 2 && found == 0; ++probe) {
    check(MPI_Improbe(MPI_ANY_SOURCE, static_cast<int>(channel), own_, &found, &handle, &status));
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

std::optional<Result> run(MPI_Comm communicator, const Study& study, const Options& options) {
  MpiCommunicator ranks(communicator);
  return run_study(study, options, &ranks);
}

std::optional<SweepOutcome> run(MPI_Comm communicator, const SweepStudy& study,
                                const PointCallback& on_point, const Options& options) {
  MpiCommunicator ranks(communicator);
  return run_sweep(study, true, on_point, options, &ranks);
}

std::optional<Report> run(MPI_Comm communicator, const StudyFile& study, const Options& options,
                          const Batch& batch) {
  MpiCommunicator ranks(communicator);
  return execute(study.source(), {.options = options, .batch = batch, .ranks = &ranks});
}

}  // namespace tallywalk::mpi
