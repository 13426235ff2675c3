#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "model/claims.h"

namespace muster {

namespace cel {
struct Expression;
}

// A DRA device selector: a CEL expression over the variable `device`, with Kubernetes' libraries and limits.
// Immutable, so any thread may use it. Never throws. An evaluation costs microseconds; callers keep the verdict.
class DeviceSelector {
 public:
  struct Verdict {
    bool matches = false;
    std::string error;  // If set, the allocation must stop: an error does not mean "no match".
    int64_t cost = 0;   // Roughly, steps taken. An evaluation stops at a million.
  };

  explicit DeviceSelector(std::string_view source);

  // Why the expression cannot be run at all. Every verdict then carries this error.
  const std::string& problem() const { return problem_; }
  Verdict Evaluate(std::string_view driver, const Device& device) const;

 private:
  std::shared_ptr<const cel::Expression> root_;
  std::string problem_;
};

}  // namespace muster
