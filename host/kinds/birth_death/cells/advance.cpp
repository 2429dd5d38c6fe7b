// Shares a caller's cells out among threads, or hands them to a GPU.
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "config.hpp"
#include "host/base/cancellation.hpp"
#include "host/formula/cuda_source.hpp"
#include "host/kinds/birth_death/cells/model.hpp"
#include "host/schedule/devices.hpp"
#include "kernels/birth_death/cuda/cells.hpp"
#include "kernels/launcher.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds tick{100};
/// The cells that fill the widest lanes.
constexpr std::uint64_t smallest_share = 64;
constexpr std::uint64_t largest_share = 1 << 14;

/// One call on the CPU. The leader is the caller's thread, which alone reports progress.
class CellTeam {
 public:
  CellTeam(const CellModel::Prepared& model, const kernels::CellBatch& batch,
           std::uint64_t time_step, const Options& options)
      : model_(model), batch_(batch), time_step_(time_step), options_(options) {}

  void serve(std::uint64_t share, bool leader) noexcept {
    try {
      const auto evaluator = model_.make_evaluator();
      const CancellationCheck check([&] { heed(leader); });
      for (std::uint64_t begin = 0; (begin = next_.fetch_add(share)) < batch_.count;) {
        run(begin, std::min(begin + share, batch_.count), *evaluator);
        check_cancellation();
      }
      while (leader && options_.progress && done_ < batch_.count) {
        std::this_thread::yield();
        check_cancellation();
      }
    } catch (...) {
      if (!failed_.exchange(true)) {
        error_ = std::current_exception();
      }
    }
  }

  std::uint64_t events() const {
    if (error_) {
      std::rethrow_exception(error_);
    }
    return events_;
  }

 private:
  void run(std::uint64_t begin, std::uint64_t end, kernels::CellEvaluator& evaluator) {
    const auto run_batch = [&](std::uint64_t first, std::uint32_t count) {
      const std::uint64_t place = first - batch_.first;
      const auto report = advance_cells_on_cpu(batch_, place, place + count, evaluator);
      if (report.fault.status != kernels::CellStatus::done) {
        refuse(report.fault);
      }
      events_ += report.events;
      done_ += count;
    };
    kernels::for_each_batch(batch_.first + begin, batch_.first + end, largest_share, run_batch);
  }

  [[noreturn]] void refuse(kernels::CellFault fault) const {
    fault.time_step = time_step_;
    for (int k = 0; k < batch_.parameter_count; ++k) {
      const auto [values, value] = batch_.parameters[k];
      fault.parameters[k] = values != nullptr ? values[fault.cell - batch_.first] : value;
    }
    model_.refuse(fault);
  }

  void heed(bool leader) {
    bool wanted = !failed_;
    if (wanted && leader && options_.progress && Clock::now() - reported_ >= tick) {
      reported_ = Clock::now();
      wanted = options_.progress({done_, batch_.count});
    }
    if (!wanted) {
      throw Cancelled();
    }
  }

  const CellModel::Prepared& model_;
  const kernels::CellBatch& batch_;
  std::uint64_t time_step_;
  const Options& options_;
  Clock::time_point reported_ = Clock::now();
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<std::uint64_t> events_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

}  // namespace

std::uint64_t advance(const CellModel& model, std::span<std::int64_t> populations,
                      const std::vector<CellValues>& parameters, FirstCell first,
                      const TimeStep& step, const Options& options) {
  if (options.backend == Backend::cuda) {
    throw InputError("arrays in host memory are advanced on the CPU", "backend",
                     "keep the arrays on the device to advance them there");
  }
  const kernels::CellBatch batch = model.prepared().batch(populations, parameters, first, step);
  const std::uint64_t threads =
      std::min(choose_devices({Backend::cpu, options.threads}, false).size(),
               batch.count / smallest_share + 1);
  const std::uint64_t share =
      threads == 1 ? largest_share
                   : std::clamp(batch.count / (8 * threads), smallest_share, largest_share);
  CellTeam team(model.prepared(), batch, step.number, options);
#pragma omp parallel num_threads(static_cast<int>(threads))
  team.serve(share, omp_get_thread_num() == 0);
  return team.events();
}

struct GpuCells::State {
  CellModel model;
  std::unique_ptr<kernels::CellQueue> queue;
};

GpuCells::GpuCells(CellModel model, void* stream) : state_(new State{std::move(model)}) {
  const kernels::Program* program = state_->model.prepared().program();
  if (program == nullptr) {
    throw InputError("cells on a GPU need both rates as formulas", "",
                     "to use C++ code, call tallywalk/cell_step.hpp from a kernel of your own");
  }
  choose_devices({Backend::cuda}, true);
  if constexpr (built_with_cuda) {
    std::vector<double> data;
    const std::string source = print_function("cell_rates", *program, data);
    state_->queue = kernels::make_cell_queue(
        source, static_cast<int>(state_->model.varying().size()), data, stream);
  }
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
  const CellModel::Prepared& model = state_->model.prepared();
  const kernels::CellBatch batch = model.batch(populations, parameters, first, step);
  if (batch.count == 0) {
    return;
  }
  state_->queue->check_address(populations.data(), "populations");
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (parameters[k].is_array) {
      state_->queue->check_address(parameters[k].values.data(), model.varying()[k]);
    }
  }
  state_->queue->enqueue(batch, step.number);
}

std::uint64_t GpuCells::wait() {
  const kernels::CellReport report = state_->queue->take_report();
  if (report.fault.status != kernels::CellStatus::done) {
    state_->model.prepared().refuse(report.fault);
  }
  return report.events;
}

}  // namespace tallywalk
