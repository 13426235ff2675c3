#pragma once

// CEL's syntax. No rule fails after one of its parts has matched, short of raising an error, so the parser's actions
// never have to be undone. Every token takes the blanks that follow it.

#include <tao/pegtl.hpp>

namespace muster::cel::grammar {

using namespace tao::pegtl;

struct Blanks : star<sor<space, seq<two<'/'>, until<eolf>>>> {};
template <char... Letters>
struct Token : seq<string<Letters...>, Blanks> {};
template <char... Letters>
struct Word : seq<keyword<Letters...>, Blanks> {};

struct Exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, plus<digit>> {};
struct Real : sor<seq<star<digit>, one<'.'>, plus<digit>, opt<Exponent>>, seq<plus<digit>, Exponent>> {};
struct Whole : seq<opt<one<'-'>>, sor<seq<string<'0', 'x'>, plus<xdigit>>, plus<digit>>, opt<one<'u', 'U'>>> {};

struct QuoteEnd : failure {};
template <char Quote, typename Escape>
struct Quoted : sor<seq<three<Quote>, must<sor<until<three<Quote>, sor<Escape, utf8::any>>, QuoteEnd>>>,
                    seq<one<Quote>, must<sor<until<one<Quote>, sor<Escape, utf8::not_one<'\n', '\r'>>>, QuoteEnd>>>> {};
template <typename Escape>
struct AnyQuoted : sor<Quoted<'\'', Escape>, Quoted<'"', Escape>> {};
struct Text : sor<AnyQuoted<seq<one<'\\'>, utf8::any>>, seq<one<'r', 'R'>, AnyQuoted<failure>>> {};

struct Name : identifier {};
struct Expr;
struct Mark : success {};  // Where a list of operands starts.
template <char Bracket>
struct Close : Token<Bracket> {};

struct Arguments : seq<Token<'('>, Mark, opt<list_must<Expr, Token<','>>>, must<Close<')'>>> {};
struct CallTail : seq<Arguments> {};
struct MethodTail : seq<Arguments> {};
struct FieldTail : success {};
template <typename Item>
struct Items : opt<Item, star<Token<','>, Item>, opt<Token<','>>> {};
struct ListLiteral : seq<Token<'['>, Mark, Items<Expr>, must<Close<']'>>> {};
struct Entry : seq<Expr, must<Close<':'>, Expr>> {};
struct MapLiteral : seq<Token<'{'>, Mark, Items<Entry>, must<Close<'}'>>> {};
struct Primary : sor<seq<sor<Real, seq<not_at<one<'-'>, Real>, Whole>, Text>, Blanks>, seq<Name, Blanks, opt<CallTail>>,
                     seq<Token<'('>, must<Expr, Close<')'>>>, ListLiteral, MapLiteral> {};

struct OptionalField : seq<Token<'.'>, Token<'?'>, must<Name>, Blanks> {};
struct Field : seq<Token<'.'>, must<Name>, Blanks, sor<MethodTail, FieldTail>> {};
struct OptionalIndex : seq<Token<'['>, Token<'?'>, must<Expr, Close<']'>>> {};
struct Index : seq<Token<'['>, must<Expr, Close<']'>>> {};
struct Member : seq<Primary, star<sor<OptionalField, Field, OptionalIndex, Index>>> {};

// Matches `Rule`, and lets the parser count how deep it is.
template <typename Rule>
struct Nested : seq<Rule> {};

struct Unary;
struct Prefixed : seq<sor<Token<'!'>, Token<'-'>>, must<Nested<Unary>>> {};
struct Unary : sor<Member, Prefixed> {};

template <typename Operator, typename Operand>
struct Infix : seq<Operator, must<Nested<Operand>>> {};
template <typename Operator, typename Operand>
struct Chain : seq<Operand, star<Infix<Operator, Operand>>> {};
struct Product : Chain<sor<Token<'*'>, Token<'/'>, Token<'%'>>, Unary> {};
struct Sum : Chain<sor<Token<'+'>, Token<'-'>>, Product> {};
struct Relation : Chain<sor<Token<'<', '='>, Token<'>', '='>, Token<'<'>, Token<'>'>, Token<'=', '='>, Token<'!', '='>,
                            Word<'i', 'n'>>,
                        Sum> {};
struct Conjunction : Chain<Token<'&', '&'>, Relation> {};
struct Disjunction : Chain<Token<'|', '|'>, Conjunction> {};
struct Branches : seq<Token<'?'>, must<Nested<Disjunction>, Close<':'>, Expr>> {};
struct Expr : seq<Nested<seq<Disjunction, opt<Branches>>>> {};

struct Source : seq<Blanks, must<Expr, eof>> {};

}  // namespace muster::cel::grammar
