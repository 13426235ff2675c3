#include "cel/parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "cel/grammar.h"
#include "cel/literals.h"

namespace muster::cel {
namespace {

namespace pegtl = tao::pegtl;

constexpr size_t kMaxLength = 10'240;
// Parsing and evaluation recurse, so these bound the stack.
constexpr int kMaxNesting = 100;
constexpr int kMaxHeight = 250;

// Builds the tree bottom-up on a stack.
class TreeBuilder {
 public:
  using Kind = Expression::Kind;

  void PushLiteral(Value value) { stack_.push_back({.literal = std::move(value)}); }
  void PushName(std::string name) { stack_.push_back({.kind = Kind::kVariable, .name = std::move(name)}); }
  void Mark() { marks_.push_back(stack_.size()); }

  // Replaces the top `count` expressions by one that has them as operands.
  void Reduce(Kind kind, size_t count, std::string name = {}) {
    Expression parent{.kind = kind, .name = std::move(name)};
    const auto first = stack_.end() - static_cast<ptrdiff_t>(count);
    // A long chain of `||` stays flat.
    const bool extends = (kind == Kind::kAnd || kind == Kind::kOr) && first->kind == kind;
    if (extends) parent = std::move(*first);
    for (auto operand = extends ? first + 1 : first; operand != stack_.end(); ++operand) {
      parent.height = std::max(parent.height, operand->height + 1);
      parent.operands.push_back(std::move(*operand));
    }
    if (parent.height > kMaxHeight) throw Error(kTooDeep);
    stack_.erase(first, stack_.end());
    stack_.push_back(std::move(parent));
  }

  void ReduceToMark(Kind kind) { Reduce(kind, stack_.size() - TakeMark()); }

  // The function's name lies just below its arguments, and a method's receiver below that.
  void ReduceCall(Kind kind) {
    const size_t name_at = TakeMark() - 1;
    std::string name = std::move(stack_[name_at].name);
    stack_.erase(stack_.begin() + static_cast<ptrdiff_t>(name_at));
    Reduce(kind, stack_.size() - name_at + (kind == Kind::kMethod ? 1 : 0), std::move(name));
  }

  void ReduceField(Kind kind) {
    std::string name = std::move(stack_.back().name);
    stack_.back() = {.literal = name};
    Reduce(kind, 2, std::move(name));
  }

  // `text` starts with the operator.
  void ReduceInfix(std::string_view text) {
    if (text.starts_with("&&") || text.starts_with("||")) return Reduce(text[0] == '&' ? Kind::kAnd : Kind::kOr, 2);
    Reduce(Kind::kCall, 2, std::string(text.substr(0, text[1] == '=' || text[0] == 'i' ? 2 : 1)));
  }

  void Enter() {
    if (++nesting_ > kMaxNesting) throw Error(kTooDeep);
  }
  void Leave() { --nesting_; }

  Expression Finish() && { return std::move(stack_.back()); }

 private:
  static constexpr const char* kTooDeep = "the expression is nested too deeply";

  size_t TakeMark() {
    const size_t mark = marks_.back();
    marks_.pop_back();
    return mark;
  }

  std::vector<Expression> stack_;
  std::vector<size_t> marks_;
  int nesting_ = 0;
};

template <typename Rule>
struct Build : pegtl::nothing<Rule> {};

// What to do once a rule has matched `text`.
#define MUSTER_ON(Rule, step)                                 \
  template <>                                                 \
  struct Build<grammar::Rule> {                               \
    static void apply(const auto& input, TreeBuilder& tree) { \
      [[maybe_unused]] const auto text = input.string_view(); \
      tree.step;                                              \
    }                                                         \
  }
MUSTER_ON(Whole, PushLiteral(WholeLiteral(text)));
MUSTER_ON(Real, PushLiteral(RealLiteral(text)));
MUSTER_ON(Text, PushLiteral(TextLiteral(text)));
MUSTER_ON(Name, PushName(std::string(text)));
MUSTER_ON(Mark, Mark());
MUSTER_ON(ListLiteral, ReduceToMark(Expression::Kind::kList));
MUSTER_ON(MapLiteral, ReduceToMark(Expression::Kind::kMap));
MUSTER_ON(CallTail, ReduceCall(Expression::Kind::kCall));
MUSTER_ON(MethodTail, ReduceCall(Expression::Kind::kMethod));
MUSTER_ON(FieldTail, ReduceField(Expression::Kind::kSelect));
MUSTER_ON(OptionalField, ReduceField(Expression::Kind::kOptionalSelect));
MUSTER_ON(Index, Reduce(Expression::Kind::kSelect, 2));
MUSTER_ON(OptionalIndex, Reduce(Expression::Kind::kOptionalSelect, 2));
MUSTER_ON(Prefixed, Reduce(Expression::Kind::kCall, 1, std::string(1, text[0])));
MUSTER_ON(Branches, Reduce(Expression::Kind::kConditional, 3));
#undef MUSTER_ON

template <typename Operator, typename Operand>
struct Build<grammar::Infix<Operator, Operand>> {
  static void apply(const auto& input, TreeBuilder& tree) { tree.ReduceInfix(input.string_view()); }
};

// What a rule that must match is called in a message.
template <typename Rule>
std::string Expected(const Rule* /*rule*/) {
  if (std::is_same_v<Rule, grammar::Name>) return "a name";
  if (std::is_same_v<Rule, pegtl::eof>) return "an operator or the end";
  return "a value";
}
template <typename Body>
std::string Expected(const pegtl::sor<Body, grammar::QuoteEnd>* /*rule*/) {
  return "a closing quote";
}
template <char Bracket>
std::string Expected(const grammar::Close<Bracket>* /*rule*/) {
  return {'\'', Bracket, '\''};
}

template <typename Rule>
struct Reporting : pegtl::normal<Rule> {
  [[noreturn]] static void raise(const auto& input, TreeBuilder& /*tree*/) {
    const pegtl::position at = input.position();
    throw Error(fmt::format("syntax error at line {}, column {}: expected {}", at.line, at.column,
                            Expected(static_cast<const Rule*>(nullptr))));
  }
};

template <typename Rule>
struct Control : Reporting<Rule> {};

template <typename Rule>
struct Control<grammar::Nested<Rule>> : Reporting<grammar::Nested<Rule>> {
  static void start(const auto& /*input*/, TreeBuilder& tree) { tree.Enter(); }
  static void success(const auto& /*input*/, TreeBuilder& tree) { tree.Leave(); }
  static void failure(const auto& /*input*/, TreeBuilder& tree) { tree.Leave(); }
};

}  // namespace

Expression Parse(std::string_view source) {
  if (source.size() > kMaxLength) {
    throw Error(fmt::format("the expression has {} bytes; the limit is {}", source.size(), kMaxLength));
  }
  TreeBuilder tree;
  pegtl::memory_input input(source.data(), source.size(), "");
  pegtl::parse<grammar::Source, Build, Control>(input, tree);
  return std::move(tree).Finish();
}

}  // namespace muster::cel
