#include "host/kinds/mcmc/model/update.hpp"

#include <fmt/format.h>

#include "host/base/wording.hpp"
#include "host/formula/log_space.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {

Update parse_update(std::string_view text, const Scope& scope, std::span<const Bounds> bounds) {
  const std::string key = "updates";
  const int variable = slot_of(drawn_name(text, key), scope.variables, key);
  const std::string_view call = text.substr(text.find('~') + 1);
  const bool is_discrete = called_name(call) == "discrete";
  if (!is_discrete && called_name(call) != "metropolis") {
    return {parse_statement(text, scope, key)};
  }
  const std::vector<std::string_view> arguments = call_arguments(call);
  if (arguments.size() != (is_discrete ? 3 : 1)) {
    throw InputError(fmt::format("{} cannot be read at \"{}\"", key, shortened(text)), key,
                     is_discrete ? "write discrete(low, high, LOG_WEIGHT), with nothing after it"
                                 : "write metropolis(LOG_DENSITY), with nothing after it");
  }
  Update update{{variable, {is_discrete ? Distribution::uniform : Distribution::flat, {}}},
                is_discrete ? kernels::UpdateKind::discrete : kernels::UpdateKind::metropolis,
                in_log_space(parse_formula(arguments.back(), scope, key), bounds)};
  for (int end = 0; end < 2; ++end) {
    update.law.arguments.push_back(parse_formula(is_discrete ? arguments[end] : "0", scope, key));
  }
  return update;
}

}  // namespace tallywalk
