#include "web/filter.h"

#include <cctype>

#include "objects/fields.h"

namespace muster {
namespace {

std::string_view WithoutOuterSpaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

bool IsInName(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-'; }

// A full stop may end a sentence, or be inside a name.
bool StandsAlone(std::string_view before, std::string_view after) {
  if (after.starts_with('.')) after.remove_prefix(1);
  return (before.empty() || (!IsInName(before.back()) && before.back() != '.')) &&
         (after.empty() || !IsInName(after[0]));
}

}  // namespace

TextFilter::TextFilter(std::string_view text) {
  text = WithoutOuterSpaces(text);
  whole_ = text.size() > 2 && text.starts_with('"') && text.ends_with('"');
  wanted_ = LowerCase(whole_ ? text.substr(1, text.size() - 2) : text);
}

bool TextFilter::Matches(std::string_view text) const {
  const auto same = [](char c, char lower) { return (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) == lower; };
  for (size_t at = 0; at + wanted_.size() <= text.size(); ++at) {
    if (!std::equal(text.data() + at, text.data() + at + wanted_.size(), wanted_.data(), same)) continue;
    if (!whole_ || StandsAlone(text.substr(0, at), text.substr(at + wanted_.size()))) return true;
  }
  return false;
}

WantedJob::WantedJob(std::string_view text) : path_(PathInTitle(WithoutOuterSpaces(text))) {}

bool WantedJob::Names(std::string_view path) const {
  return !path_.empty() && (path == path_ || path.substr(path.find('/') + 1) == path_);
}

}  // namespace muster
