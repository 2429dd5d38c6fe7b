#include <cmath>
#include <ranges>

#include "host/formula/compile.hpp"
#include "host/formula/log_space.hpp"
#include "host/kinds/mcmc/model/sampler_model.hpp"
#include "tests/fuzz/target.hpp"

namespace tallywalk {
namespace {

/// Enough rows for sums to become loops, in three groups.
std::shared_ptr<const DataTable> grouped_rows() {
  DataTable data{.names = {"g", "k", "y"}, .columns = {{}, {}, {}}, .texts = {{}, {}, {}}};
  for (int row = 0; row < 50; ++row) {
    data.columns[0].push_back(NAN);
    data.texts[0].emplace_back(1, "ABC"[row % 3]);
    data.columns[1].push_back(row % 4);
    data.columns[2].push_back(std::sin(row));
  }
  return std::make_shared<DataTable>(data);
}

void run(const kernels::Program& program, int variables) {
  const std::vector<double> inputs(std::size_t{kernels::block_step} * variables, 0.3);
  kernels::Interpreter().run(program, inputs.data(), kernels::block_step, kernels::block_step);
}

}  // namespace

/// The first letter of each line makes it a prior, a definition, a likelihood or the log density. A
/// model that is accepted must compile and run, with one result for each name.
void fuzz(std::string_view bytes) {
  static const auto data = grouped_rows();
  Metropolis stated{.parameters = {{"c", 2}}, .data = data};
  for (const auto line : std::views::split(bytes, '\n')) {
    const std::string text(line.begin(), line.end());
    if (text.starts_with('x')) {
      stated.log_density = text.substr(1);
    } else if (!text.empty()) {
      (text[0] == 'p'   ? stated.priors
       : text[0] == 'd' ? stated.define
                        : stated.likelihood)
          .push_back(text.substr(1));
    }
  }
  const SamplerModel model(stated);
  const Formula density = unconstrained(*model.density, model.bounds);
  has_gradient(density);
  run(lower_gradient(density, model.size()), model.size());
  const kernels::Program derived = lower_formulas(model.derived);
  run(derived, model.size());
  if (derived.results.size() != model.derived_names.size()) {
    __builtin_trap();
  }
}

}  // namespace tallywalk
