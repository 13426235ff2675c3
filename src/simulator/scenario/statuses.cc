#include "simulator/scenario/statuses.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <variant>

#include "objects/fields.h"
#include "simulator/scenario/names.h"

namespace muster {
namespace {

struct StatusMessage {
  std::string text;
};
using StatusField = std::variant<std::string, StatusMessage, Resources, std::vector<std::string>>;
using StatusFields = std::map<std::string_view, StatusField>;

StatusFields FieldsOf(const GroupStatus& status) {
  constexpr std::array kPhases = {"Pending", "Admitted", "Running", "Succeeded", "Failed"};
  return {{"phase", std::string(kPhases.at(static_cast<size_t>(status.phase)))},
          {"running", fmt::to_string(status.running)},
          {"succeeded", fmt::to_string(status.succeeded)},
          {"failed", fmt::to_string(status.failed)},
          {"message", StatusMessage{status.waiting_message}}};
}

StatusFields FieldsOf(const QueueStatus& status) {
  return {{"used", status.used},
          {"waiting", status.waiting},
          {"runningGangs", fmt::to_string(status.running_gangs)},
          {"waitingGangs", fmt::to_string(status.waiting_gangs)},
          {"message", StatusMessage{status.problem}}};
}

StatusFields FieldsOf(const ReservationStatus& status) {
  constexpr std::array kPhases = {"Pending", "Booked", "Active", "Expired"};
  return {{"phase", std::string(kPhases.at(static_cast<size_t>(status.phase)))},
          {"used", status.used},
          {"left", status.left},
          {"users", status.users},
          {"nodes", status.nodes},
          {"message", StatusMessage{status.message}}};
}

// Each returns what was found, or nothing if it matches.
std::optional<std::string> Mismatch(const std::string& found, const Json& expected) {
  return found == expected.Scalar() ? std::nullopt : std::optional(found);
}

std::optional<std::string> Mismatch(const StatusMessage& found, const Json& expected) {
  return Phrases(expected).Match(found.text) ? std::nullopt : std::optional('"' + found.text + '"');
}

std::optional<std::string> Mismatch(const std::vector<std::string>& found, const Json& expected) {
  return found == ReadNames(expected) ? std::nullopt : std::optional(fmt::format("[{}]", fmt::join(found, " ")));
}

std::optional<std::string> Mismatch(const Resources& found, const Json& expected) {
  for (const auto& [name, amount] : ReadResources(expected)) {
    if (found.Get(name) != amount) return FormatAmount(name, found.Get(name)) + ' ' + name;
  }
  return std::nullopt;
}

}  // namespace

Phrases::Phrases(const Json& value) {
  for (const Json& phrase : OneOrMany(value)) phrases_.push_back(phrase.Scalar());
}

bool Phrases::Match(std::string_view message) const {
  return std::ranges::all_of(phrases_, [&](const std::string& phrase) {
    const bool forbidden = phrase.starts_with('!');
    return (message.find(phrase.substr(forbidden ? 1 : 0)) == std::string_view::npos) == forbidden;
  });
}

std::string Phrases::Describe() const {
  std::string text;
  for (const std::string& phrase : phrases_) {
    text += text.empty() ? " " : ", ";
    text += phrase.starts_with('!') ? "lacking \"" + phrase.substr(1) + '"' : "saying \"" + phrase + '"';
  }
  return text;
}

void CompareStatus(const std::string& name, const std::optional<ObjectStatus>& status, const Json& expected,
                   std::vector<std::string>& failures) {
  if (!status) return failures.push_back(name + " has no status");
  const StatusFields fields = std::visit([](const auto& each) { return FieldsOf(each); }, *status);
  std::vector<std::string_view> keys;
  for (const auto& field : fields) keys.push_back(field.first);
  RefuseUnknownKeys(expected, keys);
  for (const auto& entry : expected.Fields()) {
    const auto found =
        std::visit([&](const auto& field) { return Mismatch(field, entry.second); }, fields.at(entry.first));
    if (found)
      failures.push_back(
          fmt::format("{} of {}: expected {}, found {}", entry.first, name, entry.second.Dump(), *found));
  }
}

}  // namespace muster
