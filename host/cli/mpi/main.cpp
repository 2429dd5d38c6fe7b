// The same command line, across the ranks that mpirun or srun starts.
#include <cstdio>

#include "host/cli/commands.hpp"
#include "host/mpi/mpi_communicator.hpp"

int main(int argc, char** argv) {
  tallywalk::cli::reserve_standard_descriptors();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int status = tallywalk::cli::failed;
  try {
    tallywalk::mpi::MpiCommunicator world(MPI_COMM_WORLD);
    status = tallywalk::cli::execute(argc, argv, &world);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  // A launcher ends all ranks when one fails, so none may exit before rank 0 has had its say.
  std::fflush(nullptr);
  MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Finalize();
  return status;
}
