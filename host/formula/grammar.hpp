// The syntax of formulas, for Boost.Spirit X3. Every token takes the blanks after it. What matches
// is reported in postfix order to the builder that `x3::with<BuilderTag>` supplies.
#pragma once

#include <boost/locale/utf.hpp>
#include <boost/spirit/home/x3.hpp>
#include <string>
#include <string_view>

#include "host/formula/formula.hpp"

namespace tallywalk::grammar {

namespace x3 = boost::spirit::x3;
using x3::lit;

struct BuilderTag;

/// Matches `rule`, and then calls `action(builder, the text that matched)`.
constexpr auto report(auto rule, auto action) {
  return x3::omit[x3::raw[rule][([action](auto& context) {
    const auto& text = x3::_attr(context);
    action(x3::get<BuilderTag>(context), std::string(text.begin(), text.end()));
  })]];
}

/// Matches nothing, and calls `action(builder, the text that is left)`.
constexpr auto then(auto action) {
  return x3::eps[([action](auto& context) {
    const auto& rest = x3::_where(context);
    action(x3::get<BuilderTag>(context), std::string_view(rest.begin(), rest.end()));
  })];
}

/// Matches `rule`, or else has the builder throw a syntax error.
constexpr auto must(const auto& rule, const char* advice = "a number, a name or ( belongs there") {
  return rule | then([advice](auto& builder, auto rest) { builder.fail_at(rest, advice); });
}

constexpr auto push(Op op) {
  return then([op](auto& builder, auto /*rest*/) { builder.formula().push(op); });
}

constexpr auto nest(int levels) {
  return then([levels](auto& builder, auto /*rest*/) { builder.nest(levels); });
}

/// Matches one letter beyond ASCII, so that Greek names work.
struct ForeignLetter : x3::parser<ForeignLetter> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  bool parse(const char*& first, const char* last, const auto&... /*contexts*/) const {
    const char* next = first;
    const auto code = boost::locale::utf::utf_traits<char>::decode(next, last);
    // The exceptions are the micro sign, and the signs for times and divide.
    const bool is_letter = code == 0xB5 || (code >= 0xC0 && code < 0x2000 && (code | 0x20) != 0xF7);
    first = is_letter ? next : first;
    return is_letter;
  }
};

// X3's own classes of characters depend on the locale.
constexpr auto blanks = x3::omit[*(lit(' ') | x3::char_('\t', '\r'))];
constexpr auto digit = x3::omit[x3::char_('0', '9')];
constexpr auto letter = x3::omit[x3::char_('a', 'z') | x3::char_('A', 'Z')] | '_' | ForeignLetter();

constexpr auto token(auto rule) {
  return rule >> blanks;
}

constexpr auto digits = +digit % '_';
constexpr auto mantissa = (digits >> -('.' >> -digits)) | ('.' >> digits);
constexpr auto number = mantissa >> -((lit('e') | 'E') >> -(lit('+') | '-') >> +digit);

constexpr auto word = letter >> *(letter | digit);
// An index is a column's name or a label from the data, so it may hold any character but ].
constexpr auto name = word >> -(blanks >> '[' >> x3::omit[*~x3::char_(']')] >> ']');

constexpr x3::rule<class ExpressionTag> expression = "expression";
constexpr x3::rule<class FactorTag> factor = "factor";

constexpr auto closing = must(token(')'), "an operator or a closing ) belongs there");
constexpr auto argument = must(expression) >> then([](auto& to, auto) { to.argument(); });
constexpr auto call = &(token(word) >> '(') >>
                      token(report(word, [](auto& to, const auto& text) { to.open_call(text); })) >>
                      token('(') >> argument % token(',') >> closing >>
                      then([](auto& to, auto) { to.close_call(); });
constexpr auto atom = token(report(number, [](auto& to, const auto& text) { to.number(text); })) |
                      call |
                      token(report(name, [](auto& to, const auto& text) { to.name(text); })) |
                      (token('(') >> must(expression) >> closing);

constexpr auto operation(auto symbol, const auto& operand, Op op) {
  return token(symbol) >> must(operand) >> push(op);
}

// All recursion passes through a factor, so the depth is counted there.
constexpr auto factor_def = nest(1) >>
                            (operation('-', factor, Op::negate) | (token('+') >> must(factor)) |
                             (atom >> -operation(lit('^') | "**", factor, Op::power))) >>
                            nest(-1);
constexpr auto product = factor >> *(operation('*', factor, Op::multiply) |
                                     operation('/', factor, Op::divide));
constexpr auto sum = product >>
                     *(operation('+', product, Op::add) | operation('-', product, Op::subtract));

constexpr auto comparison =
    operation(lit("<="), sum, Op::less_equal) | operation(lit(">="), sum, Op::greater_equal) |
    operation(lit("=="), sum, Op::equal) | operation(lit("!="), sum, Op::not_equal) |
    operation('<', sum, Op::less) | operation('>', sum, Op::greater);
// a < b < c means one thing in mathematics and another in C, so it is refused.
constexpr auto expression_def = sum >> -(comparison >> must(!(lit('<') | '>' | "==" | "!="),
                                                            "write (a < b)*(b < c) for a < b < c"));

BOOST_SPIRIT_DEFINE(expression, factor)

constexpr auto whole = blanks >> must(expression) >>
                       must(x3::eoi, "an operator belongs there; write 2*n for 2n");
constexpr auto only_name = blanks >> token(name) >> x3::eoi;

}  // namespace tallywalk::grammar
