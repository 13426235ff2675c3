#include "tests/engine/properties/world/journal.h"

#include <fmt/format.h>

#include "tests/engine/properties/world/describe.h"

namespace muster::properties {

void Journal::Fail(std::string_view check, const std::string& details) {
  if (failure_) return;
  const std::string failure = fmt::format("[{}] {}", check, details);
  Write("FAILED", failure);
  failure_ = failure;
}

void Journal::Write(std::string_view verb, std::string_view text) {
  // What follows a failure would only hide it.
  if (logging_ && !failure_) lines_.push_back(fmt::format("{} {:<7} {}", ClockTime(now_), verb, text));
}

void Journal::Write(const Fact& fact) {
  if (!logging_) return;
  const ObjectRef& ref = RefOf(*fact.object);
  Write("told", fmt::format("{} {} {}", ref.kind.substr(ref.kind.rfind('/') + 1), ref.name,
                            fact.gone ? "is gone" : Describe(*fact.object)));
}

void Journal::Write(const Decision& decision) {
  if (logging_) Write("DECIDES", Describe(decision));
}

}  // namespace muster::properties
