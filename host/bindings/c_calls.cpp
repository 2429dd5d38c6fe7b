// The C interface: errors, options and cells.
#include "host/bindings/c_calls.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "host/kinds/birth_death/cells/model.hpp"
#include "version.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
struct tallywalk_cells {
  tallywalk::CellModel model;
  std::optional<tallywalk::GpuCells> gpu = {};
};

namespace tallywalk {
namespace {

/// The last error is kept in buffers of fixed size, so that even a lack of memory can be reported.
thread_local std::array<char, 4096> last_error = {};

tallywalk_status failure(tallywalk_status status, std::string_view message) {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

CellModel model_of(const tallywalk_cell_model& model) {
  const auto varying = texts_of(model.parameters, model.parameter_count, "parameters");
  CellSettings settings{.seed = model.seed};
  if (model.max_events > 0) {
    settings.max_events = model.max_events;
  }
  return cell_model_of(
      model.name != nullptr ? std::optional<std::string>(model.name) : std::nullopt,
      model.birth != nullptr ? std::optional<Rate>(model.birth) : std::nullopt,
      model.death != nullptr ? std::optional<Rate>(model.death) : std::nullopt, {}, varying,
      settings);
}

std::span<std::int64_t> populations_of(std::int64_t* populations, std::size_t count) {
  return {count > 0 ? given(populations, "populations") : nullptr, count};
}

std::vector<CellValues> values_of(const tallywalk_values* parameters, std::size_t parameter_count,
                                  std::size_t count) {
  std::vector<CellValues> values;
  values.reserve(parameter_count);
  for (std::size_t k = 0; k < parameter_count; ++k) {
    const auto [by_cell, for_all] = given(parameters, "parameters")[k];
    values.push_back(by_cell != nullptr ? CellValues(std::span(by_cell, count)) : for_all);
  }
  return values;
}

GpuCells& gpu_of(tallywalk_cells* cells) {
  if (!given(cells, "cells")->gpu) {
    throw InputError("the cells have no stream", "", "call tallywalk_cells_use_stream first");
  }
  return *cells->gpu;
}

void report(std::uint64_t count, std::uint64_t* events) {
  if (events != nullptr) {
    *events = count;
  }
}

}  // namespace

tallywalk_status record_exception() noexcept {
  try {
    throw;
  } catch (const InputError& error) {
    return failure(TALLYWALK_INPUT_ERROR, error.what());
  } catch (const Cancelled& error) {
    return failure(TALLYWALK_CANCELLED, error.what());
  } catch (const std::exception& error) {
    return failure(TALLYWALK_RUN_ERROR, error.what());
  } catch (...) {
    return failure(TALLYWALK_RUN_ERROR, "a callback threw an unknown exception");
  }
}

std::vector<std::string> texts_of(const char* const* texts, std::size_t count, const char* name) {
  std::vector<std::string> copies;
  copies.reserve(count);
  for (std::size_t k = 0; k < count; ++k) {
    copies.emplace_back(given(given(texts, name)[k], name));
  }
  return copies;
}

Options options_of(const tallywalk_options* options) {
  if (options == nullptr) {
    return {};
  }
  if (options->backend < TALLYWALK_BACKEND_AUTO || options->backend > TALLYWALK_BACKEND_CUDA) {
    throw InputError("there is no back end " + std::to_string(options->backend), "backend",
                     "give one of the TALLYWALK_BACKEND values");
  }
  Options converted{static_cast<Backend>(options->backend), options->threads};
  if (options->progress != nullptr) {
    converted.progress = [from = *options](const Progress& now) {
      return from.progress(now.done, now.total, from.context) != 0;
    };
  }
  return converted;
}

}  // namespace tallywalk

using namespace tallywalk;

const char* tallywalk_version() {
  return project_version;
}

const char* tallywalk_last_error() {
  return last_error.data();
}

tallywalk_status tallywalk_refuse(const char* message) {
  return guarded([&] { throw InputError(given(message, "message")); });
}

tallywalk_status tallywalk_cells_create(const tallywalk_cell_model* model,
                                        tallywalk_cells** cells) {
  return create(cells, [&] { return model_of(*given(model, "model")); });
}

tallywalk_status tallywalk_cells_use_stream(tallywalk_cells* cells, void* stream) {
  return guarded([&] { cells->gpu = GpuCells(given(cells, "cells")->model, stream); });
}

void tallywalk_cells_free(tallywalk_cells* cells) {
  delete cells;
}

tallywalk_status tallywalk_advance(tallywalk_cells* cells, int64_t* populations, size_t count,
                                   const tallywalk_values* parameters, size_t parameter_count,
                                   uint64_t first_cell, uint64_t step, double t0, double t1,
                                   const tallywalk_options* options, uint64_t* events) {
  return guarded([&] {
    const auto array = populations_of(populations, count);
    const auto values = values_of(parameters, parameter_count, count);
    const FirstCell first(first_cell);
    report(given(cells, "cells")->gpu
               ? cells->gpu->advance(array, values, first, {step, t0, t1})
               : advance(cells->model, array, values, first, {step, t0, t1}, options_of(options)),
           events);
  });
}

tallywalk_status tallywalk_enqueue(tallywalk_cells* cells, int64_t* populations, size_t count,
                                   const tallywalk_values* parameters, size_t parameter_count,
                                   uint64_t first_cell, uint64_t step, double t0, double t1) {
  return guarded([&] {
    gpu_of(cells).enqueue(populations_of(populations, count),
                          values_of(parameters, parameter_count, count), FirstCell(first_cell),
                          {step, t0, t1});
  });
}

tallywalk_status tallywalk_wait(tallywalk_cells* cells, uint64_t* events) {
  return guarded([&] { report(gpu_of(cells).wait(), events); });
}
