#include "host/kinds/reactions/model/sbml/math.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "host/formula/parse.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

using Texts = std::vector<std::string>;

struct Pattern {
  std::size_t arity;
  const char* text;
};

/// The functions with a fixed number of arguments.
const std::map<ASTNodeType_t, Pattern>& patterns() {
  static const std::map<ASTNodeType_t, Pattern> table = {
      {AST_DIVIDE, {2, "({0}/{1})"}},
      {AST_POWER, {2, "({0}^{1})"}},
      {AST_FUNCTION_POWER, {2, "({0}^{1})"}},
      {AST_FUNCTION_ROOT, {2, "if({0} == 2, sqrt({1}), {1}^(1/{0}))"}},
      {AST_FUNCTION_ABS, {1, "abs({0})"}},
      {AST_FUNCTION_EXP, {1, "exp({0})"}},
      {AST_FUNCTION_LN, {1, "log({0})"}},
      {AST_FUNCTION_LOG, {2, "(log({1})/log({0}))"}},
      {AST_FUNCTION_FLOOR, {1, "floor({0})"}},
      {AST_FUNCTION_CEILING, {1, "(-floor(-{0}))"}},
      {AST_FUNCTION_FACTORIAL, {1, "floor(exp(lgamma({0} + 1)) + 0.5)"}},
      {AST_FUNCTION_SIN, {1, "sin({0})"}},
      {AST_FUNCTION_COS, {1, "cos({0})"}},
      {AST_FUNCTION_TAN, {1, "(sin({0})/cos({0}))"}},
      {AST_FUNCTION_SEC, {1, "(1/cos({0}))"}},
      {AST_FUNCTION_CSC, {1, "(1/sin({0}))"}},
      {AST_FUNCTION_COT, {1, "(cos({0})/sin({0}))"}},
      {AST_FUNCTION_SINH, {1, "((expm1({0}) - expm1(-{0}))/2)"}},
      {AST_FUNCTION_COSH, {1, "((exp({0}) + exp(-{0}))/2)"}},
      {AST_FUNCTION_TANH, {1, "tanh({0})"}},
      {AST_FUNCTION_QUOTIENT, {2, "if({0}/{1} < 0, -floor(-{0}/{1}), floor({0}/{1}))"}},
      {AST_FUNCTION_REM, {2, "({0} - {1}*if({0}/{1} < 0, -floor(-{0}/{1}), floor({0}/{1})))"}},
      {AST_LOGICAL_NOT, {1, "({0} == 0)"}},
      {AST_LOGICAL_IMPLIES, {2, "max({0} == 0, {1} != 0)"}},
      {AST_RELATIONAL_NEQ, {2, "({0} != {1})"}}};
  return table;
}

std::string number_text(double value) {
  if (std::isfinite(value)) {
    return std::signbit(value) ? fmt::format("({})", value) : fmt::format("{}", value);
  }
  return std::isnan(value) ? "(0/0)" : value > 0 ? "(1/0)" : "(-1/0)";
}

std::string joined(const Texts& parts, const char* between, const char* if_none) {
  return parts.empty() ? if_none : fmt::format("({})", fmt::join(parts, between));
}

/// Each argument as a truth value, or each pair of neighbours in a relation.
Texts each_as(const Texts& arguments, const char* relation) {
  Texts parts;
  for (std::size_t k = 0; k + (relation != nullptr ? 1 : 0) < arguments.size(); ++k) {
    parts.push_back(relation != nullptr
                        ? fmt::format("({} {} {})", arguments[k], relation, arguments[k + 1])
                        : fmt::format("({} != 0)", arguments[k]));
  }
  return parts;
}

std::string piecewise_text(const Texts& arguments) {
  std::string text = arguments.size() % 2 == 1 ? arguments.back() : "(0/0)";
  for (std::size_t k = arguments.size() / 2; k-- > 0;) {
    text = fmt::format("if({}, {}, {})", arguments[2 * k + 1], arguments[2 * k], text);
  }
  return text;
}

/// The operations that take any number of arguments.
std::optional<std::string> list_text(ASTNodeType_t type, const Texts& arguments) {
  static const std::map<ASTNodeType_t, const char*> relations = {{AST_RELATIONAL_EQ, "=="},
                                                                 {AST_RELATIONAL_GEQ, ">="},
                                                                 {AST_RELATIONAL_GT, ">"},
                                                                 {AST_RELATIONAL_LEQ, "<="},
                                                                 {AST_RELATIONAL_LT, "<"}};
  if (const auto relation = relations.find(type); relation != relations.end()) {
    return joined(each_as(arguments, relation->second), "*", "1");
  }
  switch (type) {
    case AST_PLUS:
      return joined(arguments, " + ", "0");
    case AST_TIMES:
      return joined(arguments, "*", "1");
    case AST_MINUS:
      return arguments.size() == 1 ? "(-" + arguments[0] + ")" : joined(arguments, " - ", "(0/0)");
    case AST_LOGICAL_AND:
      return joined(each_as(arguments, nullptr), "*", "1");
    case AST_LOGICAL_OR:
      return fmt::format("({} > 0)", joined(each_as(arguments, nullptr), " + ", "0"));
    case AST_LOGICAL_XOR:
      return fmt::format("({0} != 2*floor({0}/2))",
                         joined(each_as(arguments, nullptr), " + ", "0"));
    case AST_FUNCTION_MIN:
      return (arguments.size() > 1 ? "min" : "") + joined(arguments, ", ", "(0/0)");
    case AST_FUNCTION_MAX:
      return (arguments.size() > 1 ? "max" : "") + joined(arguments, ", ", "(0/0)");
    case AST_FUNCTION_PIECEWISE:
      return piecewise_text(arguments);
    default:
      return std::nullopt;
  }
}

std::optional<std::string> leaf_text(const ASTNode& node, const SbmlSymbols& symbols) {
  switch (node.getType()) {
    case AST_NAME:
      return symbols.meaning(node.getName() != nullptr ? node.getName() : "");
    case AST_NAME_TIME:
      return symbols.time_name;
    case AST_NAME_AVOGADRO:
      return "6.02214179e23";
    case AST_CONSTANT_E:
      return number_text(std::numbers::e);
    case AST_CONSTANT_PI:
      return number_text(std::numbers::pi);
    case AST_CONSTANT_TRUE:
      return "1";
    case AST_CONSTANT_FALSE:
      return "0";
    default:
      return node.isNumber() ? std::optional(number_text(node.getValue())) : std::nullopt;
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
std::string text_of(const ASTNode& node, const SbmlSymbols& symbols, const std::string& owner,
                    int depth) {
  if (std::optional<std::string> leaf = leaf_text(node, symbols)) {
    return *leaf;
  }
  Texts arguments;
  std::size_t length = 0;
  // libSBML nests a long sum or product to the left, and the formula need not.
  const ASTNode* first = &node;
  std::vector<const ASTNode*> children;
  do {
    for (unsigned k = first->getNumChildren(); k-- > 1;) {
      children.push_back(first->getChild(k));
    }
    first = first->getChild(0);
  } while (first != nullptr && first->getType() == node.getType() && first->getNumChildren() > 0 &&
           (node.getType() == AST_PLUS || node.getType() == AST_TIMES));
  if (first != nullptr) {
    children.push_back(first);
  }
  std::ranges::reverse(children);
  for (const ASTNode* child : children) {
    if (depth > max_formula_depth || length > max_formula_length) {
      refuse_sbml(fmt::format("a formula in {} that is too long or too deeply nested", owner),
                  "split it with assignment rules");
    }
    length += arguments.emplace_back(text_of(*child, symbols, owner, depth + 1)).size();
  }
  if (std::optional<std::string> text = list_text(node.getType(), arguments)) {
    return *text;
  }
  const auto pattern = patterns().find(node.getType());
  if (pattern == patterns().end() || pattern->second.arity != arguments.size()) {
    const char* name = node.getType() == AST_FUNCTION_DELAY     ? "delay"
                       : node.getType() == AST_FUNCTION_RATE_OF ? "rateOf"
                                                                : node.getName();
    refuse_sbml(fmt::format("the function {} in {}, which cannot be simulated",
                            name != nullptr ? name : "without a name", owner),
                "rewrite the model without it");
  }
  return fmt::format(fmt::runtime(pattern->second.text), arguments.front(), arguments.back());
}

}  // namespace

void refuse_sbml(const std::string& what, const std::string& hint) {
  throw InputError("the SBML file has " + what, "model", hint);
}

std::string formula_text(const ASTNode* math, const SbmlSymbols& symbols,
                         const std::string& owner) {
  if (math == nullptr) {
    refuse_sbml(fmt::format("no formula in {}", owner), "give it one");
  }
  return text_of(*math, symbols, owner, 0);
}

bool has_node(const ASTNode* math, const std::function<bool(const ASTNode&)>& test) {
  for (std::vector<const ASTNode*> open = {math}; !open.empty();) {
    const ASTNode* node = open.back();
    open.pop_back();
    if (node != nullptr && test(*node)) {
      return true;
    }
    for (unsigned k = 0; node != nullptr && k < node->getNumChildren(); ++k) {
      open.push_back(node->getChild(k));
    }
  }
  return false;
}

std::optional<SplitLaw> split_net_rate(const ASTNode* math, const SbmlSymbols& symbols,
                                       const std::string& owner) {
  std::string factors;
  const ASTNode* difference = nullptr;
  for (std::vector<const ASTNode*> open = {math}; !open.empty();) {
    const ASTNode* node = open.back();
    open.pop_back();
    const unsigned children = node->getNumChildren();
    if (node->getType() == AST_TIMES) {
      for (unsigned k = 0; k < children; ++k) {
        open.push_back(node->getChild(k));
      }
    } else if (node->getType() == AST_DIVIDE && children == 2) {
      factors += "/" + formula_text(node->getChild(1), symbols, owner);
      open.push_back(node->getChild(0));
    } else if (node->getType() != AST_MINUS) {
      factors += "*" + formula_text(node, symbols, owner);
    } else if (children != 2 || std::exchange(difference, node) != nullptr) {
      return std::nullopt;
    }
  }
  // a - b - c has no two sides, and neither has a sum with a negative term.
  const auto is_plain = [](const ASTNode* side) { return side->getType() != AST_MINUS; };
  if (difference == nullptr || !is_plain(difference->getChild(0)) ||
      !is_plain(difference->getChild(1))) {
    return std::nullopt;
  }
  return SplitLaw{formula_text(difference->getChild(0), symbols, owner) + factors,
                  formula_text(difference->getChild(1), symbols, owner) + factors};
}

}  // namespace tallywalk
