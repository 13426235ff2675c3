#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"

namespace muster {

// Something wrong with a file or flag that the user gave: `file:line:column: cause`. The program exits with 2.
class InputError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Input beyond these limits is refused.
inline constexpr size_t kMaxFileBytes = size_t{1} << 30;
inline constexpr int kMaxNesting = 100;
// YAML aliases may add this much to a file, counted as JSON.
inline constexpr size_t kMaxAliasBytes = size_t{32} << 20;

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The file's text as UTF-8, from UTF-8 or UTF-16 with or without a byte-order mark. `-` is standard input.
// Throws InputError.
std::string ReadTextFile(const std::string& path);

// `file:line:column` of the byte at `offset`. Costs O(offset).
std::string PlaceInText(const std::string& file_name, std::string_view text, size_t offset);

// One YAML or JSON document from a user's file, as JSON that remembers its lines.
class Document {
 public:
  struct State;
  explicit Document(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  // Valid as long as any copy of the document.
  Json root() const;
  // `file:line:column` of a value in this document. Costs O(file), so ask only when reporting.
  std::string Where(const Json& value) const;
  // Throws InputError with the place, the field's path and the cause.
  [[noreturn]] void Fail(const FieldError& error) const;

 private:
  std::shared_ptr<const State> state_;
};

// The non-empty documents in `text`, typed as kubectl types them. Throws InputError, which names `file_name`.
std::vector<Document> ParseDocuments(std::string_view text, const std::string& file_name);

}  // namespace muster
