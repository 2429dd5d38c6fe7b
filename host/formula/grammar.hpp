// The syntax of formulas, for PEGTL. Every token takes the blanks after it.
#pragma once

#include <tao/pegtl.hpp>

namespace tallywalk::grammar {

using namespace tao::pegtl;

template <class Rule>
struct Token : seq<Rule, star<space>> {};
template <char... Letters>
struct Symbol : Token<string<Letters...>> {};

struct Digits : list<plus<digit>, one<'_'>> {};
struct Mantissa : sor<seq<Digits, opt<one<'.'>, opt<Digits>>>, seq<one<'.'>, Digits>> {};
struct Number : seq<Mantissa, opt<one<'e', 'E'>, opt<one<'+', '-'>>, plus<digit>>> {};

// Any letter beyond ASCII may be part of a name, so that Greek ones work.
struct Letter : sor<identifier_first, utf8::ranges<0xC0, 0xD6, 0xD8, 0xF6, 0xF8, 0x1FFF, 0xB5>> {};
struct Word : seq<Letter, star<sor<Letter, digit>>> {};
// An index is a column's name or a label from the data, so it may hold any character but ].
struct Index : seq<one<'['>, until<one<']'>>> {};
struct Name : seq<Word, opt<star<space>, Index>> {};
struct FunctionName : Word {};

struct Expression;
struct Signed;
struct Close : Symbol<')'> {};
struct End : eof {};
struct Argument : seq<Expression> {};
struct Call : if_must<at<Token<Word>, one<'('>>, Token<FunctionName>, Symbol<'('>,
                      list_must<Argument, Symbol<','>>, Close> {};
struct Group : if_must<Symbol<'('>, Expression, Close> {};
struct Atom : sor<Token<Number>, Call, Token<Name>, Group> {};

struct Power : if_must<sor<Symbol<'^'>, Symbol<'*', '*'>>, Signed> {};
struct Negate : if_must<Symbol<'-'>, Signed> {};
struct Signed : sor<Negate, if_must<Symbol<'+'>, Signed>, seq<Atom, opt<Power>>> {};

struct Multiply : if_must<Symbol<'*'>, Signed> {};
struct Divide : if_must<Symbol<'/'>, Signed> {};
struct Product : seq<Signed, star<sor<Multiply, Divide>>> {};

struct Add : if_must<Symbol<'+'>, Product> {};
struct Subtract : if_must<Symbol<'-'>, Product> {};
struct Sum : seq<Product, star<sor<Add, Subtract>>> {};

struct Relation
    : sor<string<'<', '='>, string<'>', '='>, string<'=', '='>, string<'!', '='>, one<'<', '>'>> {};
struct Comparison : if_must<Token<Relation>, Sum> {};
// a < b < c means one thing in mathematics and another in C, so it is refused.
struct NoSecondRelation : not_at<Relation> {};
struct Expression : seq<Sum, opt<Comparison, must<NoSecondRelation>>> {};

struct Whole : must<star<space>, Expression, End> {};
struct OnlyName : seq<star<space>, Token<Name>, eof> {};

}  // namespace tallywalk::grammar
