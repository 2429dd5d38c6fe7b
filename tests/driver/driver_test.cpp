// How the library copes with busy GPUs, old drivers and its caller's contexts. It needs no GPU.
#include <cuda.h>
#include <dlfcn.h>

#include "host/kinds/kinds.hpp"
#include "host/schedule/backend_choice.hpp"
#include "host/schedule/scheduler.hpp"
#include "kernels/cuda/compiled_kernel.cuh"
#include "tests/driver/fake_runtime.hpp"
#include "tests/support/errors.hpp"

namespace tallywalk {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Rank 1 of two on a node, which see the same GPUs. Rank 0 agrees with whatever it is told.
class SecondRank final : public Communicator {
 public:
  RankInfo rank_info() const override { return {1, 2, 1}; }
  void send(int /*to*/, Channel /*channel*/, Words words) override { last_ = std::move(words); }
  std::optional<Message> poll(Channel /*channel*/) override { return Message{0, last_}; }
  void flush() override {}
  std::vector<Words> gather_on_node(const Words& words) override { return {words, words}; }

 private:
  Words last_;
};

class Driver : public testing::Test {
 protected:
  UsableGpus opened(Backend backend = Backend::automatic, Communicator* ranks = nullptr) const {
    const Processors found = find_processors(plan_of(*job), {backend, 1}, ranks);
    return found.gpus ? found.gpus->get() : UsableGpus();
  }

  static std::vector<int> gpus_in(const UsableGpus& gpus) {
    std::vector<int> numbers;
    std::ranges::transform(gpus.devices, std::back_inserter(numbers), &Device::index);
    return numbers;
  }

  std::vector<bool> contexts() const {
    return {machine.gpus[0].has_context, machine.gpus[1].has_context, machine.gpus[2].has_context};
  }

  FakeMachine machine;
  Study study = BirthDeathStudy{{"1", "n"}, {.times = {1}, .trajectories = 100}};
  std::unique_ptr<Job> job = make_job(study);
};

TEST_F(Driver, ARankOpensOnlyItsOwnGpu) {
  SecondRank ranks;
  EXPECT_THAT(gpus_in(opened(Backend::automatic, &ranks)), ElementsAre(1));
  {
    // The pool outlives the stream's hold on the device.
    const kernels::GpuPoolScope pool_scope(1);
    const kernels::GpuStream stream(1);
  }
  EXPECT_THAT(contexts(), ElementsAre(false, true, false));
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  EXPECT_EQ(context, nullptr);
}

TEST_F(Driver, SmallOrNarrowWorkOpensNoGpu) {
  process_start_cost() = cuda_start_seconds;
  machine.counting = cudaErrorUnknown;
  const Study narrow = BirthDeathStudy{{"1000 + t", "n"}, {.times = {100}, .trajectories = 4}};
  for (const Study& small : {study, narrow}) {
    // A look at the GPUs would have left a note about their driver.
    EXPECT_EQ(outcome(run(small)).run->note, "");
  }
}

TEST_F(Driver, TheCallerGetsItsDeviceBack) {
  cudaSetDevice(2);
  {
    const kernels::GpuStream stream(1);
    EXPECT_EQ(kernels::current_device(), 1);
  }
  EXPECT_EQ(kernels::current_device(), 2);
}

TEST_F(Driver, GpusThatAreBusyOrTooOldAreLeftOutWithANote) {
  EXPECT_THAT(gpus_in(opened()), ElementsAre(0, 1, 2));
  EXPECT_EQ(opened().note, "");

  machine.gpus[0].loading = cudaErrorNoKernelImageForDevice;
  machine.gpus[1].opening = cudaErrorDevicesUnavailable;
  EXPECT_THAT(gpus_in(opened()), ElementsAre(2));
  EXPECT_THAT(opened().note, testing::ContainsRegex("GPU 0.*no kernel image.*GPU 1.*busy"));
  SecondRank ranks;
  EXPECT_THAT(gpus_in(opened(Backend::cuda, &ranks)), ElementsAre(2));

  machine.gpus[2].opening = cudaErrorMemoryAllocation;
  process_start_cost() = 0;
  const Result result =
      run(BirthDeathStudy{{"1", "n"}, {.times = {1}, .trajectories = 2'000'000}}, {.threads = 1});
  EXPECT_EQ(outcome(result).run->backend, "cpu");
  EXPECT_THAT(outcome(result).run->note, HasSubstr("out of memory"));
  EXPECT_THAT([&] { opened(Backend::cuda); }, fails_with<DeviceError>("no device", "busy"));
}

TEST_F(Driver, AnOldDriverGetsANoteButAMissingOneDoesNot) {
  machine.counting = cudaErrorInsufficientDriver;
  machine.driver_version = 11'080;
  EXPECT_THAT(opened().note, HasSubstr("the NVIDIA driver supports CUDA 11.8"));
  EXPECT_EQ(opened(Backend::cpu).note, "");
  machine.driver_version = 0;
  EXPECT_EQ(opened().note, "");
  EXPECT_THAT([&] { opened(Backend::cuda); }, fails_with<DeviceError>("no NVIDIA driver"));
}

TEST_F(Driver, AKernelIsACubinWhereTheDriverCannotTakePtx) {
  std::string text = "extern \"C\" __global__ void nothing() {}";
  const auto images_loaded = [&] {
    const kernels::KernelSource source(text += ";");
    machine.images.clear();
    const kernels::CompiledKernel kernel(source, "nothing");
    return machine.images;
  };
  EXPECT_THAT(images_loaded(), ElementsAre("ptx"));
  machine.has_jit = false;
  EXPECT_THAT(images_loaded(), ElementsAre("ptx", "cubin"));

  machine.has_jit = true;
  machine.driver_version = kernels::KernelSource::compiler_version() - 10;
  EXPECT_THAT(images_loaded(), ElementsAre("cubin"));
  machine.architecture = 990;
  EXPECT_THAT(images_loaded(), ElementsAre("ptx"));
}

TEST_F(Driver, EqualSourcesAreLoadedOnce) {
  for (const char* body : {"{ }", "{  }", "{ }"}) {
    const kernels::KernelSource source(std::string("extern \"C\" __global__ void once() ") + body);
    const kernels::CompiledKernel kernel(source, "once");
  }
  EXPECT_THAT(machine.images, ElementsAre("ptx", "ptx"));
}

TEST_F(Driver, NvrtcFindsItsBuiltinsAlreadyLoaded) {
  const int version = kernels::KernelSource::compiler_version();
  const std::string name = "libnvrtc-builtins.so." + std::to_string(version / 1000) + "." +
                           std::to_string(version % 1000 / 10);
  EXPECT_NE(dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD), nullptr);
}

}  // namespace
}  // namespace tallywalk
