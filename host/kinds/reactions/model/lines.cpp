// Reads the lines of text that stand for reactions, definitions and triggers.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/base/wording.hpp"
#include "host/kinds/reactions/model/lines.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr const char* reaction_form =
    "write a reaction as in \"infection: S + I -> 2 I @ beta*S*I\"; the name or a side may be "
    "left out";

bool is_decimal_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool may_be_in_name(char letter) {
  return is_decimal_digit(letter) || letter == '_' || (letter & 0x80) != 0 ||
         ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

/// Splits `text` at each `separator` that is outside all brackets.
std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t k = 0; k <= text.size(); ++k) {
    if (k == text.size() || (depth == 0 && text[k] == separator)) {
      parts.push_back(without_blanks(text.substr(start, k - start)));
      start = k + 1;
    } else {
      depth += (text[k] == '(' ? 1 : 0) - (text[k] == ')' ? 1 : 0);
    }
  }
  return parts;
}

[[noreturn]] void refuse_line(const char* key, std::string_view line, const std::string& problem,
                              const std::string& hint) {
  throw InputError(fmt::format("{} holds \"{}\", which {}", key, shortened(line), problem), key,
                   hint);
}

/// A term ends with its species, and whatever stands before that is the coefficient.
ReactionTerm parse_term(std::string_view text, std::string_view line) {
  std::size_t name = text.size();
  while (name > 0 && may_be_in_name(text[name - 1])) {
    --name;
  }
  while (name < text.size() && is_decimal_digit(text[name])) {
    ++name;
  }
  if (name == text.size()) {
    refuse_line("reactions", line,
                fmt::format("has no species in the term \"{}\"", shortened(text)),
                "join terms such as A, 2 B and poisson(3) C with +");
  }
  std::string_view coefficient = without_blanks(text.substr(0, name));
  if (coefficient.size() > 1 && coefficient.ends_with('*')) {
    coefficient = without_blanks(coefficient.substr(0, coefficient.size() - 1));
  }
  return {std::string(text.substr(name)), coefficient.empty() ? "1" : std::string(coefficient)};
}

std::vector<ReactionTerm> parse_side(std::string_view text, std::string_view line) {
  std::vector<ReactionTerm> terms;
  if (text = without_blanks(text); !text.empty() && text != "0" && text != "∅") {
    for (const std::string_view term : split_outside_brackets(text, '+')) {
      terms.push_back(parse_term(term, line));
    }
  }
  return terms;
}

std::string side_text(const std::vector<ReactionTerm>& side) {
  std::vector<std::string> terms;
  terms.reserve(side.size());
  for (const auto& [species, coefficient] : side) {
    terms.push_back(coefficient == "1" ? species : fmt::format("{} {}", coefficient, species));
  }
  return fmt::format("{}", fmt::join(terms, " + "));
}

NamedFormula parse_assignment(std::string_view text, const char* key, const char* hint) {
  const std::size_t sign = text.find('=');
  if (sign == nowhere || text.substr(sign).starts_with("==")) {
    refuse_line(key, without_blanks(text), "is no name, = and formula", hint);
  }
  return {std::string(without_blanks(text.substr(0, sign))),
          std::string(without_blanks(text.substr(sign + 1)))};
}

}  // namespace

std::string_view without_blanks(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

Reaction Reaction::parse(std::string_view line) {
  const std::size_t at = line.find('@');
  std::string_view equation = line.substr(0, at);
  for (const std::string_view both_ways : {"<-", "<=", "⇌", "↔"}) {
    if (equation.find(both_ways) != nowhere) {
      refuse_line("reactions", line, "does not only go from left to right",
                  "write each direction as a reaction with its own rate");
    }
  }
  Reaction reaction;
  if (const std::size_t colon = equation.find(':'); colon != nowhere) {
    reaction.name = without_blanks(equation.substr(0, colon));
    equation.remove_prefix(colon + 1);
  }
  std::string_view arrow = "->";
  for (const std::string_view other : {"-->", "→"}) {
    arrow = equation.find(other) != nowhere ? other : arrow;
  }
  const std::size_t middle = equation.find(arrow);
  if (middle == nowhere || middle != equation.rfind(arrow)) {
    refuse_line("reactions", line, "does not have exactly one ->", reaction_form);
  }
  if (at == nowhere || without_blanks(line.substr(at + 1)).empty()) {
    refuse_line("reactions", line, "has no rate after an @", reaction_form);
  }
  reaction.reactants = parse_side(equation.substr(0, middle), line);
  reaction.products = parse_side(equation.substr(middle + arrow.size()), line);
  reaction.rate = without_blanks(line.substr(at + 1));
  return reaction;
}

std::string Reaction::text() const {
  const std::string equation = fmt::format("{} -> {}", side_text(reactants), side_text(products));
  return fmt::format("{}{}{} @ {}", name, name.empty() ? "" : ": ", without_blanks(equation), rate);
}

NamedFormula NamedFormula::parse(std::string_view line) {
  return parse_assignment(line, "define", "write, for example, \"total = S + I + R\"");
}

Trigger Trigger::parse(std::string_view line) {
  constexpr const char* form = "write, for example, \"P2 > 30: P = 100, P2 = 0\"";
  const std::size_t colon = line.find(':');
  if (colon == nowhere) {
    refuse_line("triggers", line, "has no : after its condition", form);
  }
  Trigger trigger{std::string(without_blanks(line.substr(0, colon)))};
  for (const std::string_view text : split_outside_brackets(line.substr(colon + 1), ',')) {
    trigger.assignments.push_back(parse_assignment(text, "triggers", form));
  }
  return trigger;
}

std::optional<OutcomeCall> split_outcome(std::string_view text) {
  text = without_blanks(text);
  const std::size_t open = text.find('(');
  if (open == nowhere || !text.ends_with(')')) {
    return std::nullopt;
  }
  const std::string_view argument = text.substr(open + 1, text.size() - open - 2);
  int depth = 0;
  for (const char letter : argument) {
    depth += (letter == '(' ? 1 : 0) - (letter == ')' ? 1 : 0);
    if (depth < 0) {
      return std::nullopt;
    }
  }
  return OutcomeCall{without_blanks(text.substr(0, open)), without_blanks(argument)};
}

}  // namespace tallywalk
