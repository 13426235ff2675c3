#pragma once

#include <array>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/history.h"

namespace muster {

// The sorts of job that one job is of, as hashes, from the narrowest to that of all jobs.
using JobSorts = std::array<uint64_t, 5>;

struct JobTraits {
  std::string_view user;
  std::string_view queue;
  std::string_view name;  // Only what comes before any number counts, so `sweep-17` is like `sweep-18`.
  uint64_t shape = 0;
};
JobSorts SortsOf(const JobTraits& job);

// The same in every process, unlike std::hash.
uint64_t StableHashOf(std::string_view text, uint64_t seed = 0);

// How long a job will have run when it ends. About four in five end between `least` and `most`.
struct RunTimeGuess {
  Duration least{};
  Duration likely{};
  Duration most{};
};

// What the engine has seen of an object, that the object does not show and a new leader must know.
enum class Mark : uint8_t {
  kProtectedLate,  // A pod that started as preemptible, on what other queues are owed, and says otherwise now.
  kBrokeWord,      // A pod that a reservation could count on to go, and that has since put off its end or its eviction.
  kIdled,          // A controller whose pod was evicted for idling, until it has another bound.
};

// What has been learnt from the jobs that ended, in bounded room.
class RunHistory {
 public:
  void Learn(const JobSorts& sorts, Duration ran);
  // From the narrowest sort that has enough runs longer than `elapsed`. Nothing while too little is known.
  std::optional<RunTimeGuess> Guess(const JobSorts& sorts, Duration elapsed) const;
  bool empty() const { return runs_.empty(); }

  void NoteTimedOut(uint64_t job, Duration limit);
  // The limit at which the job was stopped, if it was.
  std::optional<Duration> TimedOutAt(uint64_t job) const;

  void SetMark(Mark mark, std::string_view uid, bool marked);
  bool HasMark(Mark mark, std::string_view uid) const;

  void Restore(const History& stored);
  History Save(std::string name);
  bool has_news() const { return has_news_; }
  bool has_pressing_news() const { return has_pressing_news_; }

 private:
  std::list<History::Runs> runs_;  // The least recently added to first.
  std::map<uint64_t, std::list<History::Runs>::iterator> by_sort_;
  std::vector<History::TimedOut> timed_out_;
  std::vector<uint64_t> marks_;  // Hashes, the oldest first.
  bool has_news_ = false;
  bool has_pressing_news_ = false;
};

}  // namespace muster
