#include <cuda_runtime_api.h>

#include "tests/support/cells.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/gpu.hpp"

namespace tallywalk {
namespace {

class CellsOnGpu : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (!IsSkipped()) {
      ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    }
  }

  ~CellsOnGpu() override {
    for (void* array : arrays_) {
      cudaFree(array);
    }
    if (stream != nullptr) {
      cudaStreamDestroy(stream);
    }
  }

  /// The copy is only enqueued, so a kernel in another stream would not see it.
  template <class T>
  std::span<T> upload(const std::vector<T>& values) {
    EXPECT_EQ(cudaMalloc(&arrays_.emplace_back(), values.size() * sizeof(T)), cudaSuccess);
    cudaMemcpyAsync(arrays_.back(), values.data(), values.size() * sizeof(T),
                    cudaMemcpyHostToDevice, stream);
    return {static_cast<T*>(arrays_.back()), values.size()};
  }

  static std::vector<std::int64_t> download(std::span<std::int64_t> array) {
    std::vector<std::int64_t> values(array.size());
    cudaMemcpy(values.data(), array.data(), array.size_bytes(), cudaMemcpyDeviceToHost);
    return values;
  }

  cudaStream_t stream = nullptr;

 private:
  std::vector<void*> arrays_;
};

TEST_F(CellsOnGpu, GetThePopulationsOfTheCpu) {
  const CellModel model = Patches::model("ricker");
  Patches patches(5003);
  GpuCells gpu(model, stream);
  const auto populations = upload(patches.populations);
  const std::span<const double> lambda = upload(patches.lambda);
  const std::span<const double> capacity = upload(patches.capacity);
  const auto events =
      gpu.advance(populations, {lambda, capacity, 0.4}, FirstCell(near_a_carry), {7, 1.0, 1.75});
  EXPECT_EQ(events, patches.advance_part(model, 0, 5003, near_a_carry));
  EXPECT_EQ(download(populations), patches.populations);
}

TEST_F(CellsOnGpu, AnErrorStopsTheLaterStepsAndSurfacesOnWaiting) {
  GpuCells gpu(CellModel({"K - n"}, {"K"}, {.max_events = 500}), stream);
  std::vector<std::int64_t> start(600, 2);
  std::vector<double> limit(600, 6);
  limit[321] = 5.5;
  const auto populations = upload(start);
  gpu.enqueue(populations, {std::span<const double>(upload(limit))}, FirstCell(1000), {9, 0, 100});
  gpu.enqueue(populations, {8.0}, FirstCell(1000), {10, 0, 100});
  EXPECT_THAT([&] { gpu.wait(); },
              fails_with("cell 1321 in time step 9", "birth is -0.5 at n = 6", "K = 5.5"));
  EXPECT_EQ(download(populations)[321], 2);

  gpu.advance(populations, {8.0}, FirstCell(0), {10, 0, 100});
  EXPECT_EQ(download(populations), std::vector<std::int64_t>(600, 8));
  EXPECT_THAT([&] { gpu.advance(populations, {1e6}, FirstCell(0), {11, 0, 100}); },
              fails_with<RunError>("max_events = 500"));
  start[5] = -1;
  EXPECT_THAT([&] { gpu.advance(upload(start), {8.0}, FirstCell(0), {12, 0, 1}); },
              fails_with("cell 5 ", "population is -1"));
}

TEST_F(CellsOnGpu, ArraysOnAnotherGpuAreRefused) {
  if (devices().size() < 3) {
    GTEST_SKIP() << "there is only one CUDA device";
  }
  GpuCells gpu(CellModel({"a"}, {"a"}), stream);
  const auto here = upload(std::vector<std::int64_t>(10));
  void* elsewhere = nullptr;
  cudaSetDevice(1);
  ASSERT_EQ(cudaMalloc(&elsewhere, 80), cudaSuccess);
  EXPECT_THAT([&] { gpu.advance(here, {1.0}, FirstCell(0), {0, 0, 1}); },
              fails_with("set up on GPU 0", "current device is GPU 1"));
  cudaSetDevice(0);
  const std::span populations(static_cast<std::int64_t*>(elsewhere), 10);
  const std::span rates(static_cast<const double*>(elsewhere), 10);
  EXPECT_THAT([&] { gpu.advance(populations, {1.0}, FirstCell(0), {0, 0, 1}); },
              fails_with("populations is on GPU 1"));
  EXPECT_THAT([&] { gpu.advance(here, {rates}, FirstCell(0), {0, 0, 1}); },
              fails_with("a is on GPU 1"));
  cudaFree(elsewhere);
}

TEST_F(CellsOnGpu, LeaveTheCallersLastErrorAlone) {
  GpuCells gpu(CellModel({"1"}), stream);
  const auto populations = upload(std::vector<std::int64_t>(10));
  ASSERT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
  EXPECT_GT(gpu.advance(populations, {}, FirstCell(0), {0, 0, 5}), 0);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
}

}  // namespace
}  // namespace tallywalk
