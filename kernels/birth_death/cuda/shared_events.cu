#include <cassert>

#include "kernels/birth_death/cuda/events_kernel.cuh"
#include "kernels/birth_death/cuda/shared_events.hpp"
#include "kernels/cuda/reduce.cuh"

namespace tallywalk::kernels {
namespace {

using namespace one_lane;

/// A study gets a block for each so many events, which take it a millisecond or two.
constexpr u64 events_per_thread_block = u64{trajectory_threads} * 4096;
constexpr u32 shared_rounds = 1 << 14;

/// The study that a block works on, and its number among that study's blocks.
struct BlockShare {
  u32 study;
  u32 block;
};

__global__ void __launch_bounds__(trajectory_threads, 4)
    shared_events_kernel(const EventLaunch* __restrict__ launches,
                         const BlockShare* __restrict__ shares) {
  extern __shared__ u32 near_counts[];
  const auto [study, block] = shares[blockIdx.x];
  const EventLaunch& launch = launches[study];
  if (launch.plan.by_sojourns) {
    run_events<true>(launch, block, near_counts);
  } else {
    run_events<false>(launch, block, near_counts);
  }
}

/// Gathers tables on the host, so that one copy takes them all to the device.
class TableArena {
 public:
  /// The bytes that a table takes, with the padding that aligns the next.
  static u64 padded(u64 bytes) {
    return (bytes + sizeof(float4) - 1) / sizeof(float4) * sizeof(float4);
  }

  TableArena(const GpuStream& stream, u64 capacity) : on_device_(stream) {
    on_device_.resize(capacity);
    bytes_.reserve(capacity);
  }

  /// Returns the address that the values will have on the device.
  template <class T>
  const T* add(std::span<const T> values) {
    const u64 offset = bytes_.size();
    const std::span<const std::byte> added = std::as_bytes(values);
    bytes_.insert(bytes_.end(), added.begin(), added.end());
    bytes_.resize(padded(bytes_.size()));
    assert(bytes_.size() <= on_device_.size());
    return reinterpret_cast<const T*>(on_device_.data() + offset);
  }

  void upload() { on_device_.upload(bytes_); }

 private:
  std::vector<std::byte> bytes_;
  GpuArray<std::byte> on_device_;
};

/// A study's place in the launch's buffers.
struct Slice {
  SharedEvents* study;
  ObservationGrid grid;
  u32 threads;
  u64 first_thread;
  u64 first_cell;
};

class SharedLaunch {
 public:
  explicit SharedLaunch(int device) : stream_(device) {}

  /// Adds a study, unless the launch would then take over a quarter of the free memory.
  void add(SharedEvents& study) {
    const ObservationGrid grid =
        ObservationGrid::around(study.window.observed, SharedEvents::most_cells);
    assert(grid.width > study.window.observed.high - study.window.observed.low);
    const u32 blocks = std::min<u64>(study.expected_events / events_per_thread_block,
                                     study.pending.count / trajectory_threads) +
                       1;
    const u32 threads = blocks * trajectory_threads;
    u64 table_bytes = sizeof(EventLaunch) + blocks * sizeof(BlockShare) +
                      study.window.table.size() * sizeof(float4);
    with_tables(study.window.plan, [&](auto table) {
      table_bytes += TableArena::padded(table.size_bytes());
      return table.data();
    });
    const u64 bytes = table_bytes + threads * sizeof(TrajectoryState) +
                      grid.cells() * (sizeof(Counter) + sizeof(CountedCell));
    if (bytes_ + bytes <= stream_.free_bytes() / 4) {
      slices_.push_back({&study, grid, threads, threads_, cells_});
      threads_ += threads;
      cells_ += grid.cells();
      table_bytes_ += table_bytes;
      bytes_ += bytes;
    }
  }

  void run() {
    if (slices_.empty()) {
      return;
    }
    counters_.resize(slices_.size());
    counters_.zero();
    counts_.resize(cells_);
    counts_.zero();
    unfinished_.resize(threads_);

    TableArena arena(stream_, table_bytes_ + 2 * sizeof(float4));
    std::vector<EventLaunch> launches;
    std::vector<BlockShare> shares;
    u32 near_cells = 0;
    for (u32 study = 0; study < slices_.size(); ++study) {
      const EventWindow& window = slices_[study].study->window;
      const auto place = [&](auto table) { return arena.add(table); };
      launches.push_back(event_launch(window, with_tables(window.plan, place), place));
      launches.back().work = work_of(study);
      near_cells = std::max(near_cells, launches.back().work.counts.near.cells());
      for (u32 block = 0; block < slices_[study].threads / trajectory_threads; ++block) {
        shares.push_back({study, block});
      }
    }
    const EventLaunch* const launches_there = arena.add<EventLaunch>(launches);
    const BlockShare* const shares_there = arena.add<BlockShare>(shares);
    arena.upload();
    stream_.launch(shared_events_kernel,
                   {static_cast<u32>(shares.size()), trajectory_threads, near_cells * sizeof(u32)},
                   launches_there, shares_there);
    hand_back();
  }

 private:
  /// Each thread holds one trajectory at a time, and no observation falls outside the grid.
  TrajectoryLaunch work_of(u32 study) const {
    const Slice& slice = slices_[study];
    const ObservationGrid near =
        ObservationGrid::around(slice.study->window.observed, event_near_cells);
    return {.threads = slice.threads,
            .pending = slice.study->pending,
            .claim = 1,
            .rounds = shared_rounds,
            .poll_mask = shared_rounds - 1,
            .most_idle = slice.threads,
            .unfinished = unfinished_.data() + slice.first_thread,
            .unfinished_room = slice.threads,
            .counters = counters_.data() + study,
            .counts = {near, slice.grid, counts_.data() + slice.first_cell}};
  }

  void hand_back() {
    const std::vector<LaunchCounters> counters = counters_.download(counters_.size());
    const bool any_unfinished = std::ranges::any_of(
        counters, [](const LaunchCounters& one) { return one.suspended + one.stopped > 0; });
    const std::vector<TrajectoryState> unfinished =
        unfinished_.download(any_unfinished ? threads_ : 0);
    const std::vector<CountedCell> cells = take_counted_cells(stream_, counts_);
    auto cell = cells.begin();
    for (std::size_t k = 0; k < slices_.size(); ++k) {
      const auto& [study, grid, threads, first_thread, first_cell] = slices_[k];
      study->events = counters[k].events;
      study->pending.skip(std::min(counters[k].claimed, study->pending.count));
      for (u32 place = 0; any_unfinished && place < threads; ++place) {
        if (place < counters[k].suspended || place >= threads - counters[k].stopped) {
          study->unfinished.push_back(unfinished[first_thread + place]);
        }
      }
      for (; cell != cells.end() && cell->cell < first_cell + grid.cells(); ++cell) {
        study->counted.push_back({grid.observation(cell->cell - first_cell), cell->count});
      }
    }
  }

  GpuStream stream_;
  std::vector<Slice> slices_;
  /// The totals over the slices.
  u64 threads_ = 0;
  u64 cells_ = 0;
  u64 table_bytes_ = 0;
  u64 bytes_ = 0;
  GpuArray<LaunchCounters> counters_{stream_};
  GpuArray<Counter> counts_{stream_};
  GpuArray<TrajectoryState> unfinished_{stream_};
};

}  // namespace

void launch_shared_events(int device, std::span<SharedEvents* const> studies) {
  SharedLaunch launch(device);
  for (SharedEvents* study : studies) {
    launch.add(*study);
  }
  launch.run();
}

}  // namespace tallywalk::kernels
