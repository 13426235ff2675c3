#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/decision.h"
#include "tests/engine/properties/reference/cluster_state.h"

namespace muster::properties {

// The record of one run: the first check that failed, how often things happened, and a log.
class Journal {
 public:
  // Writing the log is slow, so a run that fails is repeated with it.
  enum class Log : uint8_t { kOff, kOn };
  explicit Journal(Log log) : logging_(log == Log::kOn) {}

  // `check` starts with the number of its invariant.
  void Fail(std::string_view check, const std::string& details);
  void Count(const std::string& what) { ++counts_[what]; }

  void SetTime(Time now) { now_ = now; }
  // `verb` says who acts, and fills a column of its own.
  void Write(std::string_view verb, std::string_view text);
  void Write(const Fact& fact);
  void Write(const Decision& decision);

  bool logging() const { return logging_; }
  const std::optional<std::string>& failure() const { return failure_; }
  const std::map<std::string, int>& counts() const { return counts_; }
  const std::vector<std::string>& lines() const { return lines_; }

 private:
  bool logging_;
  Time now_;
  std::optional<std::string> failure_;
  std::map<std::string, int> counts_;
  std::vector<std::string> lines_;
};

}  // namespace muster::properties
