#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace muster {

// What the text in the dashboard's filter box picks out. Case is ignored. Text in double quotes matches only whole
// names, so that "job-1" leaves out job-10.
class TextFilter {
 public:
  explicit TextFilter(std::string_view text);

  bool empty() const { return wanted_.empty(); }
  // True for any text if it is empty.
  bool Matches(std::string_view text) const;
  template <typename Texts = std::initializer_list<std::string_view>>
  bool MatchesAny(const Texts& texts) const {
    return empty() || std::ranges::any_of(texts, [this](std::string_view text) { return Matches(text); });
  }

 private:
  std::string wanted_;
  bool whole_ = false;
};

// A job's name as a person gives it: `gang ml/train`, `ml/train` or `train`.
class WantedJob {
 public:
  explicit WantedJob(std::string_view text);

  // Whether it could mean the object with this `namespace/name`.
  bool Names(std::string_view path) const;
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// `ml/train` of `gang ml/train`.
inline std::string_view PathInTitle(std::string_view title) { return title.substr(title.find(' ') + 1); }

}  // namespace muster
