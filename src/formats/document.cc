#include "formats/document.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/parser.hpp>
#include <utility>

#include "formats/table.h"
#include "formats/yaml.h"

namespace muster {

// All documents of a file share one parse. A value's line is worked out only when asked for, by following its path
// through the text.
struct Document::State {
  struct File {
    std::string name;
    std::string json;                            // The file itself, or what its YAML became.
    std::vector<ConvertedYaml::Origin> origins;  // Empty for a JSON file.
    JsonParser parser;

    std::string Place(size_t offset) const {
      if (origins.empty()) return PlaceInText(name, json, offset);
      const auto origin = std::ranges::upper_bound(origins, offset, {}, &ConvertedYaml::Origin::offset) - 1;
      return fmt::format("{}:{}:{}", name, origin->line, origin->column);
    }
  };
  std::shared_ptr<const File> file;
  size_t offset;  // In `file->json`.
  Json root;
};

namespace {

using SourceFile = Document::State::File;

// Steps over JSON text without checking it.
class JsonCursor {
 public:
  JsonCursor(const SourceFile& file, size_t offset) : file_(file), text_(file.json), at_(offset) { SkipSeparators(); }

  size_t offset() const { return at_; }
  bool AtEnd() const { return at_ >= text_.size(); }

  // Returns the value's text.
  std::string_view SkipValue() {
    const size_t start = at_;
    int depth = 0;
    do {
      const char c = text_[at_++];
      if (c == '"') {
        while (!AtEnd() && text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
        ++at_;
      } else if (c == '{' || c == '[') {
        if (++depth <= kMaxNesting + 1) continue;
        throw InputError(
            fmt::format("{}: nested deeper than the limit of {} levels", file_.Place(at_ - 1), kMaxNesting));
      } else if (c == '}' || c == ']') {
        --depth;
      } else if (depth == 0) {
        at_ = text_.find_first_of(",]} \t\n", at_);
      }
    } while (depth > 0 && !AtEnd());
    const std::string_view value = text_.substr(start, at_ - start);
    SkipSeparators();
    return value;
  }

  // From the start of a valid array or object to the start of one of its values.
  void Enter(const std::string& step) {
    const bool array = text_[at_++] == '[';
    SkipSeparators();
    if (array) {
      for (size_t left = std::stoul(step); left > 0; --left) SkipValue();
      return;
    }
    while (boost::json::parse(SkipValue()).as_string() != boost::json::string_view(step)) SkipValue();
  }

 private:
  void SkipSeparators() { at_ = text_.find_first_not_of(",: \t\n", at_); }

  const SourceFile& file_;
  std::string_view text_;
  size_t at_;
};

// Line breaks become `\n`. Files that were joined together may each have kept a byte-order mark.
std::string NormalizeLines(std::string_view text) {
  std::string normal;
  normal.reserve(text.size());
  while (!text.empty()) {
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    const auto length = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    normal += text.substr(0, length);
    text.remove_prefix(length);
    if (text.empty()) break;
    text.remove_prefix(text.starts_with("\r\r\n") ? 3 : text.starts_with("\r\n") ? 2 : 1);
    normal += '\n';
  }
  return normal;
}

// YAML in flow style also starts with a bracket, but seldom quotes its first key.
bool LooksLikeJson(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\n");
  const size_t content = text.find_first_not_of("[{ \t\n");
  if (content < text.size() && text.substr(content).starts_with("//")) return true;  // To be refused as such.
  return first < content && content < text.size() && text[content] == '"' &&
         text.find("\n---") == std::string_view::npos;
}

std::string ExplainJsonError(std::string_view text, size_t offset) {
  constexpr size_t kLongestQuote = 20;
  if (offset >= text.size()) return "the file ends inside a value";
  const std::string_view rest = text.substr(offset, std::min(text.find('\n', offset) - offset, kLongestQuote));
  if (rest.empty()) return "a line break inside a string";
  if (rest[0] == '/' || rest[0] == '#') return "comments are not allowed";
  const size_t before = text.substr(0, offset).find_last_not_of(" \t\n");
  if (before < offset && text[before] == ',' && (rest[0] == '}' || rest[0] == ']'))
    return "remove the comma before this bracket";
  return "unexpected " + Printable(rest);
}

// simdjson is fast but does not say where it failed; Boost.JSON does.
[[noreturn]] void FailJsonSyntax(const SourceFile& file, const std::string& fallback_cause) {
  for (JsonCursor cursor(file, 0); !cursor.AtEnd();) {
    const size_t start = cursor.offset();
    const std::string_view text = cursor.SkipValue();
    boost::json::parser parser({}, {.max_depth = kMaxNesting + 1});
    boost::json::error_code error;
    const size_t used = parser.write(text, error);
    if (!error) continue;
    const std::string cause = ExplainJsonError(text, used);
    throw InputError(fmt::format("{}: not valid JSON: {}", file.Place(start + used), cause));
  }
  throw InputError(fmt::format("{}:1:1: not valid JSON: {}", file.name, fallback_cause));
}

void RefuseRepeatedKeys(const Json& value) {
  if (value.type() == Json::Type::kArray) {
    for (const Json& item : value.Items()) RefuseRepeatedKeys(item);
  } else if (value.type() == Json::Type::kObject) {
    std::vector<std::string_view> keys;
    const auto fields = value.Fields();
    keys.reserve(fields.size());
    for (const auto& field : fields) keys.push_back(field.first);
    std::ranges::sort(keys);
    if (const auto repeat = std::ranges::adjacent_find(keys); repeat != keys.end()) {
      value[*repeat].Fail("this key is set again further on");
    }
    for (const auto& field : fields) RefuseRepeatedKeys(field.second);
  }
}

}  // namespace

Json Document::root() const { return state_->root; }

std::string Document::Where(const Json& value) const {
  JsonCursor cursor(*state_->file, state_->offset);
  for (const std::string& step : state_->root.PathTo(value)) cursor.Enter(step);
  return state_->file->Place(cursor.offset());
}

void Document::Fail(const FieldError& error) const {
  throw InputError(Where(error.value()) + ": " + error.Describe(state_->root));
}

std::vector<Document> ParseDocuments(std::string_view text, const std::string& file_name) {
  const auto file = std::make_shared<SourceFile>(SourceFile{.name = file_name, .json = NormalizeLines(text)});
  const bool is_json = LooksLikeJson(file->json);
  if (!is_json) {
    ConvertedYaml yaml = ConvertYaml(file->json, file_name);
    file->json = std::move(yaml.json);
    file->origins = std::move(yaml.origins);
  }

  std::vector<size_t> offsets;
  std::string array = "[";
  for (JsonCursor cursor(*file, 0); !cursor.AtEnd();) {
    if (!offsets.empty()) array += ',';
    offsets.push_back(cursor.offset());
    array += cursor.SkipValue();
  }
  array += ']';
  std::vector<Json> roots;
  try {
    roots = file->parser.Parse(array).Items();
  } catch (const JsonSyntaxError& error) {
    FailJsonSyntax(*file, error.what());
  }

  std::vector<Document> documents;
  for (size_t i = 0; i < roots.size(); ++i) {
    if (!roots[i]) continue;
    documents.emplace_back(std::make_shared<Document::State>(Document::State{file, offsets.at(i), roots[i]}));
    try {
      if (is_json) RefuseRepeatedKeys(roots[i]);
    } catch (const FieldError& error) {
      documents.back().Fail(error);
    }
  }
  return documents;
}

}  // namespace muster
