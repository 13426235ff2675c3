#include "engine/gangs/run_history.h"

#include <algorithm>
#include <span>

namespace muster {

namespace {

// These keep the stored object below 400 KB.
constexpr size_t kMostSorts = 1024;
constexpr size_t kMostRunsOfASort = 32;
constexpr size_t kMostTimedOut = 1000;
constexpr size_t kMostMarks = 1000;

// A job that ends sooner has most likely failed to start, which says nothing of how long its like run.
constexpr Duration kShortestRun = std::chrono::minutes(1);
constexpr size_t kFewestRuns = 3;
constexpr size_t kLatestRuns = 16;

std::string_view StemOf(std::string_view name) {
  const size_t digit = name.find_first_of("0123456789");
  if (digit == std::string_view::npos) return name;
  const size_t dash = name.rfind('-', digit);
  return name.substr(0, dash == std::string_view::npos ? digit : dash);
}

}  // namespace

// FNV-1a.
uint64_t StableHashOf(std::string_view text, uint64_t seed) {
  uint64_t hash = 0xcbf29ce484222325 ^ seed;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return (hash ^ text.size()) * 0x100000001b3;
}

JobSorts SortsOf(const JobTraits& job) {
  const uint64_t of_shape = StableHashOf("shape", job.shape);
  const uint64_t of_user = StableHashOf(job.user, of_shape + 1);
  return {StableHashOf(StemOf(job.name), StableHashOf(job.queue, of_user)), of_user, StableHashOf(job.queue, of_shape),
          of_shape, 0};
}

void RunHistory::Learn(const JobSorts& sorts, Duration ran) {
  if (ran < kShortestRun) return;
  for (const uint64_t sort : sorts) {
    const auto [known, is_new] = by_sort_.try_emplace(sort);
    if (is_new) known->second = runs_.insert(runs_.end(), {sort});
    runs_.splice(runs_.end(), runs_, known->second);
    std::vector<Duration>& lengths = known->second->lengths;
    if (lengths.size() >= kMostRunsOfASort) lengths.erase(lengths.begin());
    lengths.push_back(std::chrono::ceil<std::chrono::seconds>(ran));
  }
  for (; runs_.size() > kMostSorts; runs_.pop_front()) by_sort_.erase(runs_.front().sort);
  has_news_ = true;
}

std::optional<RunTimeGuess> RunHistory::Guess(const JobSorts& sorts, Duration elapsed) const {
  bool knows_enough = false;
  for (const uint64_t sort : sorts) {
    const auto known = by_sort_.find(sort);
    if (known == by_sort_.end()) continue;
    const std::vector<Duration>& lengths = known->second->lengths;
    knows_enough |= lengths.size() >= kFewestRuns;
    std::array<Duration, kLatestRuns> longer{};
    size_t count = 0;
    for (auto length = lengths.rbegin(); length != lengths.rend() && count < longer.size(); ++length) {
      if (*length > elapsed) longer[count++] = *length;
    }
    if (count < kFewestRuns) continue;
    std::ranges::sort(std::span(longer).first(count));
    return RunTimeGuess{longer[count / 10], longer[count / 2], longer[count * 9 / 10]};
  }
  // It has outlasted all its like. Such jobs tend to go on for about as long again.
  if (!knows_enough || elapsed <= Duration{0}) return std::nullopt;
  return RunTimeGuess{elapsed + elapsed / 10, 2 * elapsed, 5 * elapsed};
}

void RunHistory::NoteTimedOut(uint64_t job, Duration limit) {
  std::erase_if(timed_out_, [job](const History::TimedOut& other) { return other.job == job; });
  if (timed_out_.size() >= kMostTimedOut) timed_out_.erase(timed_out_.begin());
  timed_out_.push_back({job, limit});
  has_news_ = has_pressing_news_ = true;
}

std::optional<Duration> RunHistory::TimedOutAt(uint64_t job) const {
  const auto found = std::ranges::find(timed_out_, job, &History::TimedOut::job);
  return found == timed_out_.end() ? std::nullopt : std::optional(found->limit);
}

bool RunHistory::HasMark(Mark mark, std::string_view uid) const {
  return !marks_.empty() && std::ranges::count(marks_, StableHashOf(uid, static_cast<uint64_t>(mark))) > 0;
}

void RunHistory::SetMark(Mark mark, std::string_view uid, bool marked) {
  if (HasMark(mark, uid) == marked) return;
  const uint64_t hash = StableHashOf(uid, static_cast<uint64_t>(mark));
  std::erase(marks_, hash);
  if (marks_.size() >= kMostMarks) marks_.erase(marks_.begin());
  if (marked) marks_.push_back(hash);
  has_news_ = has_pressing_news_ = true;
}

void RunHistory::Restore(const History& stored) {
  *this = {};
  for (const History::Runs& runs : stored.runs) {
    if (!by_sort_.contains(runs.sort)) by_sort_[runs.sort] = runs_.insert(runs_.end(), runs);
  }
  timed_out_ = stored.timed_out;
  marks_ = stored.marks;
}

History RunHistory::Save(std::string name) {
  has_news_ = has_pressing_news_ = false;
  return {
      {.kind = std::string(kHistoryKind), .name = std::move(name)}, {runs_.begin(), runs_.end()}, timed_out_, marks_};
}

}  // namespace muster
