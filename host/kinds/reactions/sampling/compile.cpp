#include "host/kinds/reactions/sampling/compile.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/kinds/reactions/sampling/stages.hpp"
#include "kernels/lanes/one_lane.hpp"

namespace tallywalk {
namespace {

using kernels::CompiledNetwork;

void add_fixed_changes(const ReactionModel& model, CompiledNetwork& network) {
  std::size_t longest = 0;
  for (const ModelReaction& reaction : model.reactions) {
    longest = std::max(longest, reaction.changes.size());
  }
  const std::size_t stride = model.reactions.size() + 1 + kernels::short_table;
  network.change_table.resize(model.species * stride);
  for (std::size_t k = 0; k < model.reactions.size(); ++k) {
    for (const auto& [species, amount] : model.reactions[k].changes) {
      network.changes.push_back({species, static_cast<int>(amount)});
      network.change_table[species * stride + k] = static_cast<int>(amount);
    }
    network.changes.resize((k + 1) * longest);
  }
}

/// Whether the first populations are fixed, and no trajectory can outgrow 32-bit integers.
bool fits_plain_counts(const ReactionModel& model, const CompiledNetwork& network) {
  double gain = 0;
  for (const kernels::SpeciesChange& change : network.changes) {
    gain = std::max<double>(gain, change.amount);
  }
  const double most_events = network.settings.max_events + 4.0 * kernels::blocks_between_checks;
  for (int species = 0; species < model.species; ++species) {
    const std::optional<double> first = model.initial[species].constant();
    if (!first || *first + gain * most_events >= 0x1p31) {
      return false;
    }
  }
  return true;
}

/// The spacing of the boundaries after the first, if it is even but for the rounding of the times.
std::optional<double> even_spacing(std::span<const double> boundaries) {
  if (boundaries.size() < 3) {
    return std::nullopt;
  }
  const std::span<const double> times = boundaries.subspan(1);
  const double spacing = (times.back() - times[0]) / static_cast<double>(times.size() - 1);
  const double rounding = 0x1p-50 * std::max(std::abs(times[0]), std::abs(times.back()));
  for (std::size_t k = 0; k < times.size(); ++k) {
    if (std::abs(times[0] + static_cast<double>(k) * spacing - times[k]) >
        std::min(rounding, 1e-9 * spacing)) {
      return std::nullopt;
    }
  }
  return spacing;
}

void add_boundaries(const ReactionModel& model, CompiledNetwork& network) {
  const std::optional<double> spacing = even_spacing(model.boundaries);
  network.settings.evenly_spaced = spacing.has_value();
  int observation = 0;
  for (std::size_t k = 0; k < model.boundaries.size(); ++k) {
    const double time = model.boundaries[k];
    const double next = model.boundaries[std::min(k + 1, model.boundaries.size() - 1)];
    const double length =
        (spacing && k > 0 && next > time ? *spacing : next - time) / network.settings.unit;
    const auto head = static_cast<float>(length);
    network.boundaries.push_back({head, static_cast<float>(length - head),
                                  time == model.times[observation] ? observation++ : -1});
  }
}

kernels::ReactionPlan settings_of(const ReactionModel& model, kernels::StreamKey key,
                                  std::uint64_t max_events) {
  const double unit = std::ldexp(1, std::ilogb(std::max(model.duration(), 0x1p-1000)));
  max_events = std::min(max_events, max_reaction_events);
  // A block serves two steps, so this allows for several rejected candidates for each event.
  const std::uint64_t max_blocks = 4 * max_events + model.boundaries.size() + (1 << 20);
  return {.key = key,
          .boundary_count = static_cast<int>(model.boundaries.size()),
          .observations = static_cast<int>(model.times.size()),
          .unit = unit,
          .rate_scale = unit / std::numbers::ln2,
          .least_rate = model.least_rate(),
          .parameter_rows = static_cast<int>(model.uncertain.rows()),
          .max_events = static_cast<std::uint32_t>(max_events),
          .max_blocks = static_cast<std::uint32_t>(std::min(max_blocks, max_reaction_events))};
}

}  // namespace

CompiledNetwork compile_network(const ReactionModel& model, kernels::StreamKey key,
                                std::uint64_t max_events) {
  CompiledNetwork network;
  network.settings = settings_of(model, key, max_events);
  network.shape = {.species = model.species,
                   .reactions = static_cast<int>(model.reactions.size()),
                   .tabled_parameters = model.uncertain.tabled,
                   .drawn_parameters = static_cast<int>(model.uncertain.laws.size()),
                   .defined = static_cast<int>(model.defined.size()),
                   .time_slot = model.time_slot};
  network.parameter_table = model.uncertain.table;
  for (int species = 0; species < model.species; ++species) {
    network.initial.push_back(model.initial[species].constant().value_or(0));
  }
  add_fixed_changes(model, network);
  add_boundaries(model, network);
  write_stages(model, network);
  // A formula that is evaluated at an event reads the time of that event.
  const auto reads_time = [&](const ModelReaction& reaction) {
    return std::ranges::any_of(reaction.terms,
                               [&](const VariableTerm& term) {
                                 return std::ranges::any_of(
                                     term.law.arguments, [&](const Formula& argument) {
                                       return argument.depends_on(model.time_slot);
                                     });
                               }) ||
           (reaction.rate.depends_on(model.time_slot) && reaction.rate.data() != nullptr);
  };
  network.shape.tracks_time |= std::ranges::any_of(model.reactions, reads_time);
  const kernels::NetworkView& shape = network.shape;
  const bool changes_in_time = shape.tracks_time || shape.boundary_width > kernels::piece_columns ||
                               model.boundaries.size() > model.times.size() + 1;
  network.general = shape.coefficient_count + shape.defined + shape.outcomes > 0 ||
                    model.time_slot > model.species || changes_in_time ||
                    !fits_plain_counts(model, network);
  return network;
}

}  // namespace tallywalk
