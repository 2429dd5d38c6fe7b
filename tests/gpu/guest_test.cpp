// The library in a program that makes CUDA calls of its own.
#include <cuda_runtime_api.h>

#include "tallywalk/tallywalk.hpp"
#include "tests/support/gpu.hpp"

namespace tallywalk {
namespace {

using GpuGuest = GpuTest;

TEST_F(GpuGuest, AnEarlierErrorOfTheCallersIsNotTheLibrarys) {
  const std::string process =
      "kind = 'birth-death'\ntimes = [1]\ntrajectories = 100\ndeath = 'n'\n";
  const std::string chains = "chains = 32\nsteps = 64\nwarmup = 0\n";
  for (const std::string& text :
       {process + "birth = '2'\nmethod = 'events'", process + "birth = '2'\nmethod = 'direct'",
        process + "birth = '2 + sin(t)'",
        "kind = 'markov-chain'\nmatrix = [[0.5, 0.5], [0.5, 0.5]]\n" + chains,
        "kind = 'metropolis'\nvariables = ['x']\nlog_density = '-x^2'\ninitial = { x = 0 }\n" +
            chains}) {
    SCOPED_TRACE(text);
    ASSERT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
    EXPECT_NO_THROW(StudyFile::parse(text).run({Backend::cuda}));
  }
  cudaGetLastError();
}

TEST_F(GpuGuest, AnEngineLeavesTheCallersDeviceCurrent) {
  const Device last = devices().back();
  Engine engine({"2", "n"}, {.times = {1}, .trajectories = 100}, last);
  for (int call = 0; call < 2; ++call) {
    ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
    EXPECT_GT(engine.simulate().mean[0], 0);
    int current = -1;
    cudaGetDevice(&current);
    EXPECT_EQ(current, 0);
  }
}

}  // namespace
}  // namespace tallywalk
