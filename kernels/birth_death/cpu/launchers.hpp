// The birth-death launchers for one CPU thread, with the widest vectors that it has.
#pragma once

#include <array>
#include <memory>

#include "kernels/birth_death/launcher.hpp"

namespace tallywalk::kernels {

struct Program;

/// The number of trajectories in a batch, which is small enough to stay in the first-level cache.
inline constexpr u32 cpu_batch = 512;

/// One value for each trajectory, with room for a last vector that is not full.
template <class T>
using BatchColumn = std::array<T, cpu_batch + 64>;

std::unique_ptr<EventLauncher> make_cpu_event_launcher();

/// `rates` takes n and t, and gives birth and death. The launcher refers to it.
std::unique_ptr<ThinningLauncher> make_cpu_thinning_launcher(const Program& rates);

/// The launcher refers to the plan's tables.
std::unique_ptr<DirectLauncher> make_cpu_direct_launcher(const DirectPlan& plan);

}  // namespace tallywalk::kernels
