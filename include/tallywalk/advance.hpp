// Moves the caller's own populations through one time step, exactly and in place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tallywalk/birth_death.hpp"

namespace tallywalk {

struct CellSettings {
  std::uint64_t seed = 0;
  /// A cell that has this many events in one time step, rounded up to a multiple of 4, fails.
  std::uint64_t max_events = 100'000'000;
};

/// The rates of every cell, which may not depend on t. Any thread may use it, and copies are cheap.
class CellModel {
 public:
  /// `varying` names the parameters whose values come with each call, at most 32.
  explicit CellModel(const BirthDeath& model, std::vector<std::string> varying = {},
                     const CellSettings& settings = {});
  /// One of `built_in_models()`, whose parameters are each `fixed` or `varying`.
  static CellModel named(const std::string& name, Parameters fixed,
                         const std::vector<std::string>& varying,
                         const CellSettings& settings = {});

  const std::vector<std::string>& varying() const;

  class Prepared;
  const Prepared& prepared() const { return *prepared_; }

 private:
  std::shared_ptr<const Prepared> prepared_;
};

/// A varying parameter: an array with a value for each cell, or one number for all of them.
struct CellValues {
  CellValues(double for_all) : value(for_all) {}
  CellValues(std::span<const double> by_cell) : values(by_cell), is_array(true) {}
  CellValues(const std::vector<double>& by_cell) : CellValues(std::span(by_cell)) {}

  std::span<const double> values;
  double value = 0;
  bool is_array = false;
};

/// The number, in the whole domain, of an array's first cell. The others follow it.
struct FirstCell {
  explicit FirstCell(std::uint64_t cell) : number(cell) {}
  std::uint64_t number;
};

/// The seed, the step's number and the cell's number name a stream, so no two calls on one cell may
/// share a step's number.
struct TimeStep {
  TimeStep(std::uint64_t step, double t0, double t1) : number(step), from(t0), to(t1) {}
  std::uint64_t number;
  double from;
  double to;
};

/// Draws every event of every cell, on the CPU, and returns how many there were. `parameters`
/// follows the model's `varying()`. The populations do not depend on how the domain is split.
///
/// A cell that reaches a rate that is not valid throws an `InputError`, and one that runs away a
/// `RunError`. It then keeps its old population, and each other cell has its old or its new one.
std::uint64_t advance(const CellModel& model, std::span<std::int64_t> populations,
                      const std::vector<CellValues>& parameters, FirstCell first,
                      const TimeStep& step, const Options& options = {});

/// `advance` for arrays in device memory, with the same populations as on the CPU. It serves one
/// thread at a time, whose current device must be the one that it was made on.
class GpuCells {
 public:
  /// Compiles the model's formulas. `stream` is a `cudaStream_t` that outlives this.
  GpuCells(CellModel model, void* stream);
  GpuCells(GpuCells&&) noexcept;
  GpuCells& operator=(GpuCells&&) noexcept;
  ~GpuCells();

  /// `enqueue`, then `wait`.
  std::uint64_t advance(std::span<std::int64_t> populations,
                        const std::vector<CellValues>& parameters, FirstCell first,
                        const TimeStep& step);

  /// Puts one kernel into the stream, and neither waits nor allocates on the device. Once a cell
  /// has failed, later kernels do nothing until `wait` has thrown its error.
  void enqueue(std::span<std::int64_t> populations, const std::vector<CellValues>& parameters,
               FirstCell first, const TimeStep& step);
  /// Waits for the stream, and returns the number of events since the last call.
  std::uint64_t wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tallywalk
