// Runs a study across the ranks of an MPI communicator. Link tallywalk::mpi.
#pragma once

#include <mpi.h>

#include <optional>

#include "tallywalk/study_file.hpp"

/// Every rank makes the same call with the same study. Rank 0 gets the result, with the numbers of
/// a run in one process. An error on any rank is thrown on all of them.
///
/// Only the calling thread calls MPI, so the main thread needs `MPI_THREAD_FUNNELED`. Messages go
/// through a duplicate of the communicator. A point's callback runs on the rank that finishes it.
namespace tallywalk::mpi {

std::optional<Result> run(MPI_Comm communicator, const Study& study, const Options& options = {});

std::optional<SweepOutcome> run(MPI_Comm communicator, const SweepStudy& study,
                                const PointCallback& on_point, const Options& options = {});

/// Only rank 0 touches the batch's folder.
std::optional<Report> run(MPI_Comm communicator, const StudyFile& study,
                          const Options& options = {}, const Batch& batch = {});

}  // namespace tallywalk::mpi
