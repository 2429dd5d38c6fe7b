#include "host/kinds/finite_chain/model/chain_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/base/wording.hpp"
#include "host/io/labels.hpp"
#include "host/kinds/finite_chain/model/chain_start.hpp"
#include "host/kinds/finite_chain/model/chain_states.hpp"
#include "host/kinds/finite_chain/model/discrete_target.hpp"
#include "host/kinds/finite_chain/model/stochastic_matrix.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

constexpr std::uint64_t max_width = std::uint64_t{1} << 29;

void require_size(const States& states, const TransitionMatrix& matrix, const char* key) {
  if (states.size() != matrix.size) {
    throw InputError(
        fmt::format("there are {} states, but the {} has {} rows", states.size(), key, matrix.size),
        "states", "give one label for each row");
  }
}

ChainModel estimated_model(const MarkovChain& chain) {
  if (chain.matrix.size > 0) {
    throw InputError("the study has both matrix and sequences", "sequences", "remove one of them");
  }
  ChainEstimate estimate = estimate_chain(*chain.sequences, chain.states);
  ChainModel model{.states = estimate.states, .notes = estimate.notes};
  for (auto entry = estimate.entries.begin(); entry != estimate.entries.end();
       model.matrix.end_row()) {
    for (; entry != estimate.entries.end() && entry->from == model.matrix.rows(); ++entry) {
      model.matrix.add(entry->to, entry->p);
    }
  }
  model.estimate = std::move(estimate);
  return model;
}

ChainModel build(const MarkovChain& chain, const ChainStart& /*initial*/) {
  if (chain.sequences) {
    return estimated_model(chain);
  }
  ChainModel model;
  StochasticMatrix stochastic = make_stochastic(chain.matrix, "matrix", model.notes);
  model.matrix = std::move(stochastic.rows);
  model.entry_rounding = stochastic.entry_rounding;
  const bool given = chain.states.size() > 0;
  if (given) {
    validate(chain.states, "states");
    require_size(chain.states, chain.matrix, "matrix");
  }
  if (chain.matrix.labels.empty()) {
    model.states = given ? chain.states : integer_states(1, chain.matrix.size);
    return model;
  }
  model.states = states_from_labels(chain.matrix.labels);
  validate(model.states, "matrix");
  if (given &&
      (chain.states.values != model.states.values || chain.states.names != model.states.names)) {
    model.notes.emplace_back("The labels in the matrix's file were used, not those of states.");
  }
  return model;
}

/// Returns the states of a Metropolis study that lists none.
States implied_states(const DiscreteMetropolis& chain) {
  if (const auto* matrix = std::get_if<TransitionMatrix>(&chain.proposal)) {
    return matrix->labels.empty() ? integer_states(1, matrix->size)
                                  : states_from_labels(matrix->labels);
  }
  for (const auto* list : {&chain.target, std::get_if<std::vector<double>>(&chain.prior),
                           std::get_if<std::vector<double>>(&chain.log_likelihood)}) {
    if (list != nullptr && !list->empty()) {
      return integer_states(1, list->size());
    }
  }
  throw InputError("the study has no states", "states",
                   "add, for example, states = { from = 1, to = 60 }");
}

DiscreteTarget find_target(const DiscreteMetropolis& chain, const ChainStart& initial) {
  if (const auto* integers = std::get_if<IntegersFrom>(&chain.states)) {
    if (!std::holds_alternative<Neighbours>(chain.proposal)) {
      throw InputError("the states have no end, so proposals must come from nearby", "proposal",
                       "write proposal = \"neighbour\", or { width = 10 }");
    }
    std::optional<double> start;
    if (const auto* value = std::get_if<double>(&initial)) {
      start = *value;
    } else if (const auto* weighted = std::get_if<StartWeights>(&initial)) {
      start = static_cast<double>(integers->first + std::ssize(weighted->weights) - 1);
    }
    return truncated_target(chain, *integers, start);
  }
  const auto& given = std::get<States>(chain.states);
  States states = given.size() > 0 ? given : implied_states(chain);
  validate(states, "states");
  return finite_target(chain, std::move(states));
}

/// Returns the row of a labelled proposal that belongs to each state, or nothing if its labels say
/// nothing about the states: if they only count the rows, or are names where the states are
/// numbers.
std::vector<std::uint32_t> proposal_rows(const std::vector<std::string>& labels,
                                         const States& states) {
  // A grid's 0.30000000000000004 is to match the label 0.3.
  const auto rounded = [](const States& of) {
    std::vector<std::string> names = of.names;
    for (const double value : of.values) {
      names.push_back(fmt::format("{:.14g}", value));
    }
    return names;
  };
  const States labelled = states_from_labels(labels);
  const std::vector<std::string> names = rounded(states);
  const auto matches = find_labels(names, rounded(labelled));
  std::vector<std::uint32_t> rows;
  for (std::size_t i = 0; i < matches.size() && matches[i]; ++i) {
    rows.push_back(*matches[i]);
  }
  if (rows.size() == names.size()) {
    return rows;
  }
  const bool any_match = std::ranges::any_of(matches, [](auto match) { return match.has_value(); });
  if (!is_numbering(labels) && (any_match || labelled.numeric() == states.numeric())) {
    throw InputError(fmt::format("the proposal has no label for the state \"{}\"",
                                 shortened(names[rows.size()])),
                     "proposal", "give it the labels of states, or none");
  }
  return {};
}

/// Moves row and column `order[i]` to index i.
void reorder(SparseRows& matrix, const std::vector<std::uint32_t>& order) {
  // The first pass moves the rows, and the second the columns.
  for (int pass = 0; pass < 2; ++pass) {
    SparseRows moved;
    for (const std::uint32_t i : order) {
      for (const std::uint32_t k : matrix.row(i)) {
        moved.add(matrix.column[k], matrix.value[k]);
      }
      moved.end_row();
    }
    matrix = moved.transposed();
  }
}

void set_proposal(ChainModel& model, const Neighbours& neighbours) {
  if (neighbours.width == 0 || neighbours.width > max_width) {
    throw InputError(fmt::format("the proposal has a width of {}", neighbours.width), "proposal",
                     fmt::format("give a width from 1 to {}", max_width));
  }
  model.moves = ChainModel::Moves::neighbours;
  model.width = neighbours.width;
}

void set_proposal(ChainModel& model, AnyState /*proposal*/) {
  model.moves = ChainModel::Moves::any_state;
}

void set_proposal(ChainModel& model, const TransitionMatrix& matrix) {
  model.matrix = make_stochastic(matrix, "proposal", model.notes).rows;
  require_size(model.states, matrix, "proposal");
  if (!matrix.labels.empty()) {
    if (const auto rows = proposal_rows(matrix.labels, model.states);
        !std::ranges::is_sorted(rows)) {
      reorder(model.matrix, rows);
    }
  }
}

/// An end is heavy if it has over a hundredth of the weight that an even spread would give it.
void note_heavy_ends(ChainModel& model) {
  double total = 0;
  for (const double log_weight : model.log_target) {
    total += std::exp(log_weight);
  }
  const auto [low, high] = std::ranges::minmax_element(model.states.values);
  std::vector<std::string> ends;
  for (const auto end : {low, high}) {
    const double p = std::exp(model.log_target[end - model.states.values.begin()]) / total;
    if (p * model.size() > 0.01) {
      ends.push_back(fmt::format("{:.2g} at theta = {}", p, *end));
    }
  }
  if (!ends.empty()) {
    model.notes.push_back(fmt::format(
        "The posterior is still heavy at an end of the states ({}); widen them if theta can lie "
        "beyond it.",
        fmt::join(ends, ", and ")));
  }
}

ChainModel build(const DiscreteMetropolis& chain, const ChainStart& initial) {
  DiscreteTarget target = find_target(chain, initial);
  ChainModel model{.states = std::move(target.states),
                   .log_target = std::move(target.log_weights),
                   .tail = target.tail};
  std::visit([&](const auto& proposal) { set_proposal(model, proposal); }, chain.proposal);
  if (std::holds_alternative<IntegersFrom>(chain.states)) {
    model.notes.push_back(fmt::format(
        "The states were followed up to theta = {}; an estimated {:.1g} of the posterior lies "
        "beyond. Any mixing time or spectral gap is that of the states followed.",
        model.states.values.back(), model.tail.mass));
    if (model.tail.moves_mean) {
      model.notes.emplace_back(
          "The exact mean is left out: the tail beyond is heavy enough to move it, or to make it "
          "infinite. A sampled mean misses that tail too.");
    }
  } else if (std::get<States>(chain.states).values.size() > 1) {
    note_heavy_ends(model);
  }
  return model;
}

void check_can_stop(const ChainModel& model, bool is_infinite) {
  if (is_infinite) {
    throw InputError("stop_at needs a finite set of states", "stop_at",
                     "give the states an end, as in { from = 0, to = 1000 }");
  }
  if (model.most_entries() > max_matrix_entries) {
    throw InputError(
        fmt::format("stop_at needs the chain's matrix, which would have over {} entries",
                    max_matrix_entries),
        "stop_at", "use fewer states, or a narrower proposal");
  }
}

}  // namespace

ChainModel make_chain_model(const FiniteChain& chain, const ChainEnsemble& ensemble) {
  ChainModel model =
      std::visit([&](const auto& kind) { return build(kind, ensemble.initial); }, chain);
  const auto* metropolis = std::get_if<DiscreteMetropolis>(&chain);
  const bool is_infinite =
      metropolis != nullptr && std::holds_alternative<IntegersFrom>(metropolis->states);
  model.start = find_start(model, ensemble.initial, is_infinite);
  if (!ensemble.stop_at.empty()) {
    check_can_stop(model, is_infinite);
    model.stop_states = find_stop_states(model.states, ensemble.stop_at);
  }
  if (ensemble.times.size() > std::min(max_chain_times, max_cells_at_times / model.size())) {
    throw InputError(
        fmt::format("{} times are too many for {} states", ensemble.times.size(), model.size()),
        "times",
        fmt::format("the limits are {} times, and {} for times by states", max_chain_times,
                    max_cells_at_times));
  }
  return model;
}

SparseRows with_absorbing_states(const SparseRows& matrix, std::span<const std::uint32_t> states) {
  SparseRows stopped;
  for (std::uint32_t i = 0; i < matrix.rows(); ++i, stopped.end_row()) {
    if (!states.empty() && states.front() == i) {
      states = states.subspan(1);
      stopped.add(i, 1);
      continue;
    }
    for (const std::uint32_t k : matrix.row(i)) {
      stopped.add(matrix.column[k], matrix.value[k]);
    }
  }
  return stopped;
}

ChainEnsemble validated(ChainEnsemble ensemble) {
  const std::vector<std::uint64_t>& times = ensemble.times;
  if (std::ranges::adjacent_find(times, std::greater_equal()) != times.end()) {
    throw InputError("times must increase", "times", "list each number of steps once, in order");
  }
  if (ensemble.steps == 0 && !times.empty()) {
    ensemble.steps = std::max<std::uint64_t>(times.back(), 1);
  }
  if (ensemble.warmup > max_chain_steps || ensemble.steps > max_chain_steps - ensemble.warmup) {
    throw InputError(fmt::format("warmup and steps add up to over {}", max_chain_steps), "steps",
                     "run more chains with fewer steps");
  }
  if (!times.empty() && times.back() > ensemble.warmup + ensemble.steps) {
    throw InputError(fmt::format("times goes up to {}, but a chain takes only {} steps",
                                 times.back(), ensemble.warmup + ensemble.steps),
                     "times", "leave steps out, or raise it");
  }
  return ensemble;
}

ChainEnsemble validated_for_sampling(ChainEnsemble ensemble) {
  ensemble = validated(std::move(ensemble));
  for (const auto& [key, count] :
       {std::pair{"chains", ensemble.chains}, std::pair{"steps", ensemble.steps}}) {
    if (count == 0) {
      throw InputError(fmt::format("{} is 0, or missing", key), key, "give a count of at least 1");
    }
  }
  if (ensemble.chains > max_chains ||
      ensemble.chains > INT64_MAX / (ensemble.warmup + ensemble.steps)) {
    throw InputError(fmt::format("chains is {}, which is too many", ensemble.chains), "chains",
                     "the limits are 2^44 chains, and 2^63 steps in all");
  }
  return ensemble;
}

}  // namespace tallywalk
