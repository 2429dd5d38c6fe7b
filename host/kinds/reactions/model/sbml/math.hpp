// Translates SBML's MathML into the text of formulas.
#pragma once

#include <sbml/SBMLTypes.h>

#include <functional>
#include <optional>
#include <string>

namespace tallywalk {

LIBSBML_CPP_NAMESPACE_USE

/// Throws an `InputError` about the key `model`, which says what the file has.
[[noreturn]] void refuse_sbml(const std::string& what, const std::string& hint);

struct SbmlSymbols {
  /// Gives the formula that an identifier stands for.
  std::function<std::string(const std::string&)> meaning;
  std::string time_name;
};

/// The formula for `math`. `owner` names the element that holds it, for messages.
std::string formula_text(const ASTNode* math, const SbmlSymbols& symbols, const std::string& owner);

/// The two directions of a reversible reaction's law, as formulas.
struct SplitLaw {
  std::string forward;
  std::string backward;
};

/// Splits a law of the form a - b, which may be multiplied or divided by further factors. Gives
/// nothing for any other form.
std::optional<SplitLaw> split_net_rate(const ASTNode* math, const SbmlSymbols& symbols,
                                       const std::string& owner);

/// Whether the node, or any below it, passes the test.
bool has_node(const ASTNode* math, const std::function<bool(const ASTNode&)>& test);

}  // namespace tallywalk
