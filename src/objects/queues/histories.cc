#include <charconv>

#include "objects/api.h"

namespace muster {
namespace {

uint64_t ReadHash(const Json& value) {
  const std::string_view text = value.String();
  uint64_t hash = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), hash, 16);
  if (error != std::errc() || end != text.data() + text.size()) value.Fail("expected up to 16 hexadecimal digits");
  return hash;
}

Duration ReadLength(const Json& seconds) { return std::chrono::seconds(ReadCount(seconds).value_or(0)); }

History ReadHistory(const Json& object) {
  History history{.ref = ReadClusterRef(kHistoryKind, object)};
  for (const Json& entry : object["runs"].Items()) {
    History::Runs& runs = history.runs.emplace_back(History::Runs{ReadHash(Required(entry, "sort"))});
    for (const Json& seconds : entry["seconds"].Items()) runs.lengths.push_back(ReadLength(seconds));
  }
  for (const Json& entry : object["timedOut"].Items())
    history.timed_out.push_back({ReadHash(Required(entry, "job")), ReadLength(entry["seconds"])});
  for (const Json& mark : object["marks"].Items()) history.marks.push_back(ReadHash(mark));
  return history;
}

}  // namespace

Api HistoriesApi() {
  return {
      .kinds = {Readable<ReadHistory>(
          {.group = "muster.dev", .versions = {"v1"}, .name = "History", .plural = "histories", .namespaced = false})}};
}

}  // namespace muster
