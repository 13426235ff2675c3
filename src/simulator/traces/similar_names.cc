#include "simulator/traces/similar_names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <set>

namespace muster {
namespace {

const utf8proc_uint8_t* Utf8BytesOf(const std::string& text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.c_str());
}

std::string FoldedName(const std::string& name) {
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> folded(utf8proc_NFKC_Casefold(Utf8BytesOf(name)),
                                                                       &std::free);
  const std::string text = folded ? reinterpret_cast<const char*>(folded.get()) : name;
  return text.substr(0, text.find_last_not_of('.') + 1);
}

// Two forms of a name look the same, so its characters beyond ASCII are spelled out.
std::string NameWithCodePoints(const std::string& name) {
  std::vector<std::string> points;
  for (size_t at = 0; at < name.size();) {
    utf8proc_int32_t point = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(Utf8BytesOf(name) + at, -1, &point);
    if (size <= 0) break;
    if (point >= 0x80) points.push_back(fmt::format("U+{:04X}", point));
    at += size;
  }
  return points.empty() ? fmt::format("\"{}\"", name) : fmt::format("\"{}\" ({})", name, fmt::join(points, " "));
}

void NoteSimilarAmong(const std::set<std::string>& names, std::string_view plural, const TraceNotes& note) {
  constexpr size_t kMostShown = 10;
  std::map<std::string, std::vector<std::string>> spellings;
  for (const std::string& name : names) spellings[FoldedName(name)].push_back(NameWithCodePoints(name));
  std::vector<std::string> groups;
  for (const auto& [folded, group] : spellings) {
    if (group.size() > 1) groups.push_back(fmt::to_string(fmt::join(group, " and ")));
  }
  if (groups.empty()) return;
  if (const size_t count = groups.size(); count > kMostShown) {
    groups.resize(kMostShown);
    groups.push_back(fmt::format("and {} more", count - kMostShown));
  }
  note(
      fmt::format("these {} differ only in case or Unicode form, or by a final dot, and are kept apart: {}. To join "
                  "them, spell them alike",
                  plural, fmt::join(groups, "; ")));
}

}  // namespace

void NoteSimilarNames(const Trace& trace, const TraceNotes& note) {
  std::set<std::string> queues;
  std::set<std::string> users;
  for (const Queue& queue : trace.queues) queues.insert(queue.ref.name);
  for (const TraceJob& job : trace.jobs) {
    queues.insert(job.queue.empty() ? std::string(kDefaultQueue) : job.queue);
    users.insert(job.user);
  }
  NoteSimilarAmong(queues, "queues", note);
  NoteSimilarAmong(users, "users", note);
}

}  // namespace muster
