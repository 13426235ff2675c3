#include "cli/live/selector_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>

#include "formats/document.h"
#include "formats/table.h"

namespace muster {
namespace {

class SelectorFlagParser {
 public:
  explicit SelectorFlagParser(std::string_view text) : text_(text), rest_(text) {}

  LabelSelector Parse() {
    LabelSelector selector;
    if (AtEnd()) return selector;
    do {
      selector.requirements.push_back(ParseRequirement());
    } while (Take(","));
    if (!AtEnd()) Fail("a comma");
    return selector;
  }

 private:
  Requirement ParseRequirement() {
    using enum Requirement::Op;
    const bool negated = Take("!");
    Requirement requirement{.key = Word(), .op = negated ? kDoesNotExist : kExists};
    if (requirement.key.empty()) Fail("a label key");
    if (negated || AtEnd() || rest_.starts_with(',')) return requirement;
    if (const bool differs = Take("!="); differs || Take("==") || Take("=")) {
      requirement.op = differs ? kNotIn : kIn;
      requirement.values = {Word()};
      return requirement;
    }
    const bool excludes = Take("notin");
    if (!excludes && !Take("in")) Fail("=, !=, in or notin");
    requirement.op = excludes ? kNotIn : kIn;
    if (!Take("(")) Fail("(");
    do {
      requirement.values.push_back(Word());
    } while (Take(","));
    if (!Take(")")) Fail(")");
    return requirement;
  }

  bool AtEnd() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return rest_.empty();
  }

  bool Take(std::string_view token) {
    if (AtEnd() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string Word() {
    if (AtEnd()) return {};
    const auto in_word = [](unsigned char c) {
      return std::isalnum(c) || c == '-' || c == '_' || c == '.' || c == '/';
    };
    std::string word(rest_.begin(), std::ranges::find_if_not(rest_, in_word));
    rest_.remove_prefix(word.size());
    return word;
  }

  [[noreturn]] void Fail(std::string_view expected) const {
    throw InputError(Printable(fmt::format(R"(--selector: expected {} at character {} of "{}")", expected,
                                           text_.size() - rest_.size() + 1, text_)));
  }

  const std::string_view text_;
  std::string_view rest_;
};

}  // namespace

LabelSelector ParseSelectorFlag(std::string_view text) { return SelectorFlagParser(text).Parse(); }

}  // namespace muster
