// tallywalk._core, whose types are in _core.pyi. Long calls run without the interpreter's lock.
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <omp.h>

#include "host/batch/devices_listing.hpp"
#include "host/batch/report_data.hpp"
#include "host/bindings/trees.hpp"
#include "host/io/json.hpp"
#include "host/kinds/birth_death/cells/model.hpp"
#include "host/kinds/birth_death/output/listing.hpp"
#include "host/kinds/mcmc/io.hpp"
#include "python/core/values.hpp"
#include "tallywalk/floating_point.hpp"
#include "tallywalk/tallywalk.hpp"
#include "version.hpp"

namespace tallywalk {
namespace {

namespace nb = nanobind;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

template <class Action>
auto unlocked(Action action) {
  const FloatingPointScope scope;
  const nb::gil_scoped_release release;
  return action();
}

void raise_as(const char* type, const Error& error) {
  const nb::object kind = nb::module_::import_("tallywalk._errors").attr(type);
  const nb::object raised =
      kind(to_text(error.what()), to_text(error.key()), to_text(error.hint()));
  PyErr_SetObject(kind.ptr(), raised.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const DeviceError& error) {
    raise_as("DeviceError", error);
  } catch (const Cancelled& error) {
    raise_as("Cancelled", error);
  } catch (const Error& error) {
    raise_as("RunError", error);
  }
}

/// Calls `action(options)` without the lock. A signal's handler, such as that of Ctrl-C, runs at
/// each report of progress. What it or `progress` raises cancels the run, and is raised after it.
template <class Action>
auto interruptible(int backend, int threads, nb::handle progress, Action action) {
  std::exception_ptr raised;
  const auto report = [&](const Progress& now) {
    const nb::gil_scoped_acquire lock;
    try {
      if (PyErr_CheckSignals() != 0) {
        throw nb::python_error();
      }
      return progress.is_none() || !progress(now.done, now.total).is(Py_False);
    } catch (const nb::python_error&) {
      raised = std::current_exception();
      return false;
    }
  };
  try {
    return unlocked(
        [&] { return action(Options{static_cast<Backend>(backend), threads, report}); });
  } catch (const Cancelled&) {
    std::rethrow_exception(raised ? raised : std::current_exception());
  }
}

/// The kept draws: for each variable, an array with a row for each chain.
nb::dict draws_of(const Report& report) {
  nb::dict arrays;
  const auto add = [&](const auto& result) {
    if constexpr (requires { result.empirical->draws; }) {
      const Draws none;
      const Draws& draws = result.empirical ? result.empirical->draws : none;
      for (std::size_t k = 0; k < draws.values.size(); ++k) {
        arrays[to_text(draws.variables[k])] =
            to_matrix(draws.values[k], draws.chains, draws.length);
      }
    }
  };
  if (report.sweep() == nullptr) {
    std::visit(add, report.result());
  }
  return arrays;
}

/// The names of a report's tables, and the columns by name of the first table that is `wanted`.
nb::tuple table_of(const Report& report, const std::vector<std::string>& wanted) {
  std::vector<std::string> names;
  std::map<std::string, std::vector<std::pair<std::string, FrameColumn>>> frames;
  TidyTables tables([&](const std::string& name, const std::vector<std::string>& columns) {
    names.push_back(name);
    if (std::ranges::count(wanted, name) == 0) {
      return TidyTable::Sink();
    }
    auto& frame = frames[name];
    for (const std::string& column : columns) {
      frame.emplace_back(column, FrameColumn());
    }
    return TidyTable::Sink([&frame](std::span<const Cell> row) {
      for (std::size_t k = 0; k < frame.size(); ++k) {
        frame[k].second.add(k < row.size() ? row[k] : Cell());
      }
    });
  });
  unlocked([&] { report.report_data().add_tables(tables); });
  nb::dict columns;
  const auto first = std::ranges::find_first_of(wanted, names);
  for (const auto& [name, column] : frames[first == wanted.end() ? "" : *first]) {
    columns[to_text(name)] = column.to_python();
  }
  return nb::make_tuple(names, columns);
}

void bind_studies(nb::module_& module) {
  nb::class_<Report>(module, "Report")
      .def("values",
           [](const Report& self) { return to_python(unlocked([&] { return tree_of(self); })); })
      .def("draws", draws_of)
      .def("table", table_of)
      .def(
          "json", [](const Report& self) { return self.json(); }, Unlocked())
      .def("summary", [](const Report& self) { return to_text(self.summary()); })
      .def("html",
           [](const Report& self) { return to_text(unlocked([&] { return self.html(); })); })
      .def("write", &Report::write, Unlocked());

  nb::class_<StudyFile>(module, "Study")
      .def_static("load", &StudyFile::load, Unlocked())
      .def_static("from_values",
                  [](const nb::dict& values, const std::vector<std::string>& overrides) {
                    return study_from_tree(from_python(values), overrides);
                  })
      .def(
          "compute",
          [](const StudyFile& self, bool sampled, int backend, int threads,
             const std::optional<nb::callable>& progress,
             const std::optional<std::filesystem::path>& folder, bool overwrite) {
            const Batch batch{folder.value_or(""), overwrite};
            return interruptible(backend, threads, progress ? nb::handle(*progress) : nb::none(),
                                 [&](const Options& options) {
                                   return sampled ? self.run(options, batch)
                                                  : self.exact(options, batch);
                                 });
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg());
}

template <class Device>
using Populations = nb::ndarray<std::int64_t, nb::c_contig, Device>;
template <class Device>
using Columns = std::vector<std::variant<nb::ndarray<const double, nb::c_contig, Device>, double>>;

template <class Device>
std::vector<CellValues> values_of(const Columns<Device>& columns) {
  std::vector<CellValues> values;
  values.reserve(columns.size());
  for (const auto& column : columns) {
    const auto* array = std::get_if<0>(&column);
    values.push_back(array != nullptr ? CellValues(std::span(array->data(), array->size()))
                                      : std::get<double>(column));
  }
  return values;
}

void bind_cells(nb::module_& module) {
  using Cpu = nb::device::cpu;
  using Cuda = nb::device::cuda;
  using Given = std::optional<std::variant<std::string, std::vector<double>>>;
  constexpr auto rate = [](const Given& given) -> std::optional<Rate> {
    return given ? std::optional(std::visit([](const auto& form) { return Rate(form); }, *given))
                 : std::nullopt;
  };
  nb::class_<CellModel>(module, "CellModel")
      .def(
          "__init__",
          [rate](CellModel* self, const std::optional<std::string>& name, const Given& birth,
                 const Given& death, const Parameters& fixed,
                 const std::vector<std::string>& varying, std::uint64_t seed,
                 std::uint64_t max_events) {
            new (self) CellModel(
                cell_model_of(name, rate(birth), rate(death), fixed, varying, {seed, max_events}));
          },
          nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
          nb::arg())
      .def(
          "advance",
          [](const CellModel& self, const Populations<Cpu>& cells, const Columns<Cpu>& columns,
             std::uint64_t first, std::uint64_t step, double t0, double t1, int threads) {
            return interruptible(0, threads, nb::none(), [&](const Options& options) {
              return advance(self, {cells.data(), cells.size()}, values_of<Cpu>(columns),
                             FirstCell(first), {step, t0, t1}, options);
            });
          },
          nb::arg().noconvert(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());

  nb::class_<GpuCells>(module, "GpuCells")
      .def("__init__",
           [](GpuCells* self, const CellModel& model, std::uintptr_t stream) {
             new (self) GpuCells(model, std::bit_cast<void*>(stream));
           })
      .def(
          "advance",
          [](GpuCells& self, const Populations<Cuda>& cells, const Columns<Cuda>& columns,
             std::uint64_t first, std::uint64_t step, double t0, double t1) {
            return unlocked([&] {
              return self.advance({cells.data(), cells.size()}, values_of<Cuda>(columns),
                                  FirstCell(first), {step, t0, t1});
            });
          },
          nb::arg().noconvert(), nb::arg().noconvert(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
}

nb::object diagnosis(const Draws& draws, std::size_t superchains) {
  return to_python(
      unlocked([&] { return Json::parse(diagnostics_json(draws, diagnose(draws, superchains))); }));
}

/// Draws as an array whose indices are the variable, the chain and the draw.
using DrawArray = nb::ndarray<const double, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

nb::object diagnose_array(const std::vector<std::string>& variables, const DrawArray& array,
                          std::size_t superchains) {
  Draws draws{variables, array.shape(1), array.shape(2)};
  const std::size_t each = draws.chains * draws.length;
  for (std::size_t k = 0; k < array.shape(0); ++k) {
    draws.values.emplace_back(array.data() + k * each, array.data() + (k + 1) * each);
  }
  return diagnosis(draws, superchains);
}

nb::object diagnose_files(const std::vector<std::filesystem::path>& paths,
                          std::size_t superchains) {
  return diagnosis(unlocked([&] { return read_draws(paths); }), superchains);
}

/// A column of a data frame is an array of numbers or a list of labels.
using FrameColumn =
    std::variant<nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>,
                 std::vector<std::string>>;

nb::object diagnose_table(const std::vector<std::string>& names, std::vector<FrameColumn> columns,
                          std::size_t superchains) {
  DataTable table{.names = names};
  for (FrameColumn& column : columns) {
    if (const auto* numbers = std::get_if<0>(&column)) {
      table.columns.emplace_back(numbers->data(), numbers->data() + numbers->size());
      table.texts.emplace_back();
    } else {
      table.columns.emplace_back(std::get<1>(column).size(), NAN);
      table.texts.push_back(std::get<1>(std::move(column)));
    }
  }
  return diagnosis(unlocked([&] { return draws_in(table); }), superchains);
}

}  // namespace
}  // namespace tallywalk

NB_MODULE(_core, module) {
  using namespace tallywalk;
  nb::register_exception_translator(translate);
  module.attr("version") = project_version;
  bind_studies(module);
  bind_cells(module);
  module.def("diagnose", diagnose_array);
  module.def("diagnose_files", diagnose_files);
  module.def("diagnose_table", diagnose_table);
  module.def("release_threads", [] { omp_pause_resource_all(omp_pause_soft); });
  module.def("models", [] { return models_listing(true); });
  module.def("devices", [] { return devices_listing(true); });
}
