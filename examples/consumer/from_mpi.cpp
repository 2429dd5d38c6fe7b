// A study across the caller's communicator, and a grid that is split among the ranks.
#include <algorithm>
#include <tallywalk/mpi.hpp>
#include <tallywalk/tallywalk.hpp>

#include "check.hpp"

namespace tw = tallywalk;

namespace {

void study_across_ranks() {
  const tw::BirthDeathStudy study = {{.birth = "0.8*n*(1 - n/100)", .death = "0.4*n"},
                                     {.initial = 5, .times = {1, 10}, .trajectories = 20'000}};
  if (const auto result = tw::mpi::run(MPI_COMM_WORLD, study, {.threads = 1})) {
    check(std::get<tw::BirthDeathResult>(*result).empirical->mean ==
              tw::simulate(study.model, study.ensemble).mean,
          "the ranks together give the means of one process");
  }
}

/// The cells numbered from `first` up to `last`, after five time steps.
std::vector<std::int64_t> advanced(int first, int last) {
  const tw::CellModel model({.birth = "n*max(0, 1 - n/K)", .death = "0.2*n"}, {"K"});
  std::vector<std::int64_t> populations(last - first, 10);
  std::vector<double> capacity;
  for (int cell = first; cell < last; ++cell) {
    capacity.push_back(20 + cell % 50);
  }
  for (int step = 0; step < 5; ++step) {
    tw::advance(model, populations, {capacity}, tw::FirstCell(first),
                tw::TimeStep(step, step, step + 1), {.threads = 1});
  }
  return populations;
}

void grid_across_ranks() {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  constexpr int each = 1000;
  const std::vector<std::int64_t> own = advanced(rank * each, (rank + 1) * each);
  std::vector<std::int64_t> all(ranks * own.size());
  MPI_Gather(own.data(), each, MPI_INT64_T, all.data(), each, MPI_INT64_T, 0, MPI_COMM_WORLD);
  if (rank == 0) {
    check(all == advanced(0, ranks * each), "the split grid has the populations of the whole");
  }
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  study_across_ranks();
  grid_across_ranks();
  MPI_Finalize();
}
