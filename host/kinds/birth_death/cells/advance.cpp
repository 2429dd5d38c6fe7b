// Shares a caller's cells out among threads, or hands them to a GPU.
#include <algorithm>
#include <atomic>

#include "host/formula/cuda_source.hpp"
#include "host/kinds/birth_death/cells/model.hpp"
#include "host/schedule/backend.hpp"
#include "host/schedule/devices.hpp"
#include "host/schedule/thread_team.hpp"
#include "kernels/birth_death/cuda/cells.hpp"
#include "kernels/launcher.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

/// A thread takes at least the cells that fill the widest lanes.
constexpr ChunkLimits cell_chunks = {.fewest = 64, .most = 1 << 14};

/// Advances the cells at these places in the batch, and returns the number of events.
std::uint64_t advance_chunk(const CellModel::Prepared& model, const kernels::CellBatch& batch,
                            std::uint64_t time_step, Range places,
                            kernels::CellEvaluator& evaluator) {
  std::uint64_t events = 0;
  const auto run = [&](std::uint64_t first, std::uint32_t count) {
    const std::uint64_t place = first - batch.first;
    kernels::CellReport report = advance_cells_on_cpu(batch, place, place + count, evaluator);
    if (kernels::CellFault& fault = report.fault; fault.status != kernels::CellStatus::done) {
      fault.time_step = time_step;
      for (int k = 0; k < batch.parameter_count; ++k) {
        const auto [values, value] = batch.parameters[k];
        fault.parameters[k] = values != nullptr ? values[fault.cell - batch.first] : value;
      }
      model.refuse(fault);
    }
    events += report.events;
  };
  kernels::for_each_batch(batch.first + places.begin, batch.first + places.end, cell_chunks.most,
                          run);
  return events;
}

}  // namespace

std::uint64_t advance(const CellModel& model, std::span<std::int64_t> populations,
                      const std::vector<CellValues>& parameters, FirstCell first,
                      const TimeStep& step, const Options& options) {
  const FloatingPointScope scope;
  if (options.backend == Backend::cuda) {
    throw InputError("arrays in host memory are advanced on the CPU", "backend",
                     "keep the arrays on the device to advance them there");
  }
  const CellModel::Prepared& prepared = model.prepared();
  const kernels::CellBatch batch = prepared.batch(populations, parameters, first, step);
  std::atomic<std::uint64_t> events = 0;
  ParallelLoop loop(batch.count, cell_chunks, options);
  loop.run([&] {
    const auto evaluator = prepared.make_evaluator();
    loop.for_each_chunk([&](Range chunk) {
      events += advance_chunk(prepared, batch, step.number, chunk, *evaluator);
    });
  });
  return events;
}

struct GpuCells::State {
  CellModel model;
  std::unique_ptr<kernels::CellLauncher> launcher;
};

GpuCells::GpuCells(CellModel model, void* stream) : state_(new State{std::move(model)}) {
  const kernels::Program* program = state_->model.prepared().program();
  if (program == nullptr) {
    throw InputError("cells on a GPU need both rates as formulas", "",
                     "to use C++ code, call tallywalk/cell_step.hpp from a kernel of your own");
  }
  const FloatingPointScope scope;
  require_gpu();
  state_->launcher = make_gpu_launcher<kernels::CellLauncher>([&] {
    std::vector<double> data;
    const std::string source = print_function("cell_rates", *program, data);
    const auto parameters = static_cast<int>(state_->model.varying().size());
    return kernels::make_gpu_cell_launcher(source, parameters, data, stream);
  });
}

GpuCells::GpuCells(GpuCells&&) noexcept = default;
GpuCells& GpuCells::operator=(GpuCells&&) noexcept = default;
GpuCells::~GpuCells() = default;

std::uint64_t GpuCells::advance(std::span<std::int64_t> populations,
                                const std::vector<CellValues>& parameters, FirstCell first,
                                const TimeStep& step) {
  enqueue(populations, parameters, first, step);
  return wait();
}

void GpuCells::enqueue(std::span<std::int64_t> populations,
                       const std::vector<CellValues>& parameters, FirstCell first,
                       const TimeStep& step) {
  const FloatingPointScope scope;
  const CellModel::Prepared& model = state_->model.prepared();
  const kernels::CellBatch batch = model.batch(populations, parameters, first, step);
  if (batch.count == 0) {
    return;
  }
  state_->launcher->check_address(populations.data(), "populations");
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (parameters[k].is_array) {
      state_->launcher->check_address(parameters[k].values.data(), model.varying()[k]);
    }
  }
  state_->launcher->enqueue(batch, step.number);
}

std::uint64_t GpuCells::wait() {
  const FloatingPointScope scope;
  const kernels::CellReport report = state_->launcher->take_report();
  if (report.fault.status != kernels::CellStatus::done) {
    state_->model.prepared().refuse(report.fault);
  }
  return report.events;
}

}  // namespace tallywalk
