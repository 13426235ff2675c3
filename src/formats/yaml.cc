#include "formats/yaml.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <boost/json/serialize.hpp>
#include <charconv>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "formats/document.h"

namespace muster {
namespace {

constexpr const char* kNoBreakSpaceCause = "a no-break space; replace it with a plain space";

template <size_t N>
bool IsOneOf(std::string_view text, const char* const (&words)[N]) {
  return std::ranges::any_of(words, [&](const char* word) { return text == word; });
}

template <typename T, typename... Base>
std::optional<T> WholeOf(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<std::string> NumberAsJson(std::string text) {
  if (text.empty() || text.find_first_of("+-.0123456789") != 0) return std::nullopt;
  std::erase(text, '_');
  const char* sign = text[0] == '-' ? "-" : "";
  std::string_view digits = text;
  if (text[0] == '-' || text[0] == '+') digits.remove_prefix(1);
  if (digits.find_first_of(".0123456789") != 0) return std::nullopt;

  constexpr std::array<std::pair<std::string_view, int>, 6> kBases = {
      {{"0x", 16}, {"0X", 16}, {"0o", 8}, {"0b", 2}, {"0", 8}, {"", 10}}};
  for (const auto& [prefix, base] : kBases) {
    if (!digits.starts_with(prefix)) continue;
    const auto whole = WholeOf<uint64_t>(digits.substr(prefix.size()), base);
    if (whole && *whole <= INT64_MAX) return fmt::format("{}{}", sign, *whole);
  }
  const auto real = WholeOf<double>(digits);
  return real ? std::optional(fmt::format("{}{}", sign, *real)) : std::nullopt;
}

std::string StringAsJson(const std::string& text) { return boost::json::serialize(boost::json::string_view(text)); }

std::string PlainScalarAsJson(const std::string& text) {
  if (IsOneOf(text, {"", "~", "null", "Null", "NULL"})) return "null";
  if (IsOneOf(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON"})) return "true";
  if (IsOneOf(text, {"false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF"})) return "false";
  std::optional<std::string> number = NumberAsJson(text);
  return number ? *std::move(number) : StringAsJson(text);
}

struct YamlValue {
  enum class Type : uint8_t { kPlain, kString, kList, kMapping };
  Type type;
  YAML::Mark mark;
  std::string text;
  std::vector<const YamlValue*> children;  // A mapping's alternate between key and value.
  // With aliases expanded.
  size_t bytes = 0;
  int height = 1;
  bool closed = false;

  bool scalar() const { return type == Type::kPlain || type == Type::kString; }
};

// Builds each document as a tree in which an alias is a second pointer, so that its cost is known before it is paid.
class YamlConverter : public YAML::EventHandler {
 public:
  explicit YamlConverter(const std::string& file_name) : file_name_(file_name) {}

  ConvertedYaml Finish() && { return std::move(out_); }

  [[noreturn]] void Fail(const YAML::Mark& mark, const std::string& cause) const {
    throw InputError(fmt::format("{}:{}:{}: {}", file_name_, mark.line + 1, mark.column + 1, cause));
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp answers a token that cannot start a document with an endless run of empty documents.
    if (mark.pos == std::exchange(last_start_, mark.pos)) Fail(mark, "unexpected character");
  }

  void OnDocumentEnd() override {
    const YamlValue& root = values_.front();
    if (root.type != YamlValue::Type::kPlain || PlainScalarAsJson(root.text) != "null") {
      Write(root);
      out_.json += '\n';
    }
    values_.clear();
    anchors_.clear();
  }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { OnScalar(mark, "?", anchor, "null"); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const bool plain = tag == "?" || tag.ends_with(":int") || tag.ends_with(":float") || tag.ends_with(":bool") ||
                       tag.ends_with(":null");
    if (plain && text.starts_with("\u00A0")) Fail(mark, kNoBreakSpaceCause);
    if (plain && (text.starts_with("\u201C") || text.starts_with("\u2018"))) {
      Fail(mark, "a curly quote; replace it with a straight one");
    }
    Open(plain ? YamlValue::Type::kPlain : YamlValue::Type::kString, mark, anchor).text = text;
    Close();
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const YamlValue& value = *anchors_.at(anchor);
    if (!value.closed) Fail(mark, "this alias is inside the value that it names");
    alias_bytes_ += value.bytes;
    if (alias_bytes_ > kMaxAliasBytes) {
      Fail(mark, fmt::format("aliases expand to more than the limit of {} MiB", kMaxAliasBytes >> 20));
    }
    CheckNesting(mark, value.height);
    Attach(value);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    Open(YamlValue::Type::kList, mark, anchor);
  }
  void OnSequenceEnd() override { Close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    Open(YamlValue::Type::kMapping, mark, anchor);
  }
  void OnMapEnd() override {
    ResolveKeys(*open_.back());
    Close();
  }

 private:
  using KeyIndex = std::map<std::string_view, const YamlValue*>;

  void CheckNesting(const YAML::Mark& mark, int height) const {
    if (std::ssize(open_) + height > kMaxNesting + 1) {
      Fail(mark, fmt::format("nested deeper than the limit of {} levels", kMaxNesting));
    }
  }

  YamlValue& Open(YamlValue::Type type, const YAML::Mark& mark, YAML::anchor_t anchor) {
    CheckNesting(mark, 1);
    YamlValue& value = values_.emplace_back(YamlValue{.type = type, .mark = mark});
    if (anchor != YAML::NullAnchor) anchors_[anchor] = &value;
    return *open_.emplace_back(&value);
  }

  void Close() {
    constexpr size_t kPunctuation = 3;
    YamlValue& value = *open_.back();
    open_.pop_back();
    value.closed = true;
    value.bytes += value.text.size() + kPunctuation;
    if (!open_.empty()) Attach(value);
  }

  void Attach(const YamlValue& value) {
    YamlValue& parent = *open_.back();
    parent.children.push_back(&value);
    parent.bytes += value.bytes;
    parent.height = std::max(parent.height, value.height + 1);
  }

  // Refuses a repeated key, and replaces `<<` by the entries that the mapping does not give itself.
  void ResolveKeys(YamlValue& mapping) const {
    const std::vector<const YamlValue*> written = std::exchange(mapping.children, {});
    std::vector<const YamlValue*> merged;
    KeyIndex keys;
    for (size_t i = 0; i + 1 < written.size(); i += 2) {
      const YamlValue& key = *written[i];
      const YamlValue& value = *written[i + 1];
      if (!key.scalar()) Fail(key.mark, "a key must be a string; if this is a template, render it first");
      if (key.type == YamlValue::Type::kPlain && key.text == "<<") {
        const auto sources = value.type == YamlValue::Type::kList ? value.children : std::vector{&value};
        merged.insert(merged.end(), sources.begin(), sources.end());
      } else if (const auto [first, added] = keys.emplace(key.text, &key); added) {
        mapping.children.insert(mapping.children.end(), {&key, &value});
      } else {
        Fail(key.mark,
             fmt::format("the key {} is already set on line {}{}", StringAsJson(key.text), first->second->mark.line + 1,
                         open_.size() == 1 ? "; if a new object starts here, put --- before it" : ""));
      }
    }
    for (const YamlValue* source : merged) Merge(*source, keys, mapping);
  }

  void Merge(const YamlValue& source, KeyIndex& keys, YamlValue& mapping) const {
    if (source.type != YamlValue::Type::kMapping) Fail(source.mark, "<< needs a mapping or a list of mappings");
    for (size_t i = 0; i < source.children.size(); i += 2) {
      if (!keys.emplace(source.children[i]->text, source.children[i]).second) continue;
      mapping.children.insert(mapping.children.end(), {source.children[i], source.children[i + 1]});
    }
  }

  void Write(const YamlValue& value) {
    out_.origins.push_back({out_.json.size(), value.mark.line + 1, value.mark.column + 1});
    if (value.scalar()) {
      out_.json += value.type == YamlValue::Type::kPlain ? PlainScalarAsJson(value.text) : StringAsJson(value.text);
      return;
    }
    const bool mapping = value.type == YamlValue::Type::kMapping;
    out_.json += mapping ? '{' : '[';
    for (size_t i = 0; i < value.children.size(); ++i) {
      if (i > 0) out_.json += ',';
      if (mapping) out_.json += StringAsJson(value.children[i++]->text) + ':';
      Write(*value.children[i]);
    }
    out_.json += mapping ? '}' : ']';
  }

  const std::string& file_name_;
  ConvertedYaml out_;
  std::deque<YamlValue> values_;  // Of the current document, its root first.
  std::vector<YamlValue*> open_;
  std::map<YAML::anchor_t, const YamlValue*> anchors_;
  size_t alias_bytes_ = 0;
  int last_start_ = -1;
};

// yaml-cpp reads a whole flow collection before it reports its start, too late for the limit on nesting to be quick.
void CheckRunsOfBrackets(std::string_view text, const std::string& file_name) {
  constexpr int kLongestRun = 10 * kMaxNesting;
  int run = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ' ' || text[i] == '\n') continue;
    run = text[i] == '[' || text[i] == '{' ? run + 1 : 0;
    if (run <= kLongestRun) continue;
    throw InputError(
        fmt::format("{}: nested deeper than the limit of {} levels", PlaceInText(file_name, text, i), kMaxNesting));
  }
}

std::string ExplainYamlError(const YAML::Exception& error) {
  namespace messages = YAML::ErrorMsg;
  if (error.msg == messages::EOF_IN_SCALAR || error.msg == messages::DOC_IN_SCALAR) {
    return "a quote before this point is never closed";
  }
  if (error.msg == messages::MAP_VALUE) return "unexpected \":\"; check the indentation, or quote the value";
  if (error.msg == messages::END_OF_MAP || error.msg == messages::END_OF_SEQ)
    return "this does not line up with the lines above it";
  if (error.msg == messages::END_OF_MAP_FLOW) return "expected \",\" or \"}\"";
  if (error.msg == messages::END_OF_SEQ_FLOW) return "expected \",\" or \"]\"";
  return error.msg;
}

std::string DescribeYamlError(const YAML::Exception& error, std::string_view text, size_t offset,
                              const std::string& file_name) {
  // yaml-cpp stumbles over a tab only later, and blames something else.
  const size_t line = offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
  const size_t content = text.find_first_not_of(' ', line);
  if (content < text.size() && text[content] == '\t')
    return PlaceInText(file_name, text, content) + ": a tab; indent with spaces";
  if (text.substr(line).starts_with("```")) return PlaceInText(file_name, text, line) + ": a Markdown fence; remove it";
  const size_t previous_line = line < 2 ? 0 : text.rfind('\n', line - 2) + 1;
  if (const size_t space = text.find(":\u00A0", previous_line); space < offset) {
    return PlaceInText(file_name, text, space + 1) + ": " + kNoBreakSpaceCause;
  }
  return PlaceInText(file_name, text, offset) + ": " + ExplainYamlError(error);
}

}  // namespace

ConvertedYaml ConvertYaml(std::string_view text, const std::string& file_name) {
  CheckRunsOfBrackets(text, file_name);
  // yaml-cpp accepts an unclosed quote if the text ends with a line break, so end with a comment.
  std::istringstream stream(std::string(text) + (text.ends_with('\n') ? "#" : "\n#"));
  YamlConverter converter(file_name);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(converter)) {
    }
  } catch (const YAML::Exception& error) {
    const size_t offset = error.mark.is_null() ? text.size() : std::min<size_t>(error.mark.pos, text.size());
    throw InputError(DescribeYamlError(error, text, offset, file_name));
  }
  return std::move(converter).Finish();
}

}  // namespace muster
