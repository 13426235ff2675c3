#pragma once

#include <deque>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "engine/engine.h"

namespace muster {

// An API server around the engine whose watch lags and whose writes fail, all drawn from a seed. It checks the
// invariants, with books of its own, as each decision is made and as each write lands.
class UnrulyCluster {
 public:
  UnrulyCluster(uint64_t seed, Settings settings);

  int Draw(int bound) { return static_cast<int>(random_() % bound); }
  bool Chance(int percent) { return Draw(100) < percent; }

  // For anything but pods.
  void Apply(Object object);
  void Create(Pod pod);
  void Change(const std::string& name, const std::function<void(Pod&)>& change);
  void Delete(const std::string& name);
  void Restart();

  // Some of what is under way, chosen at random.
  void Stir();
  void Pass(Duration duration);
  // With no more faults, until the engine has nothing left to do. False if that does not come.
  bool ComeToRest();
  // What an engine that had never seen the cluster would decide about it now.
  std::vector<Decision> SecondOpinion() const;

  Time now() const { return now_; }
  const std::map<std::string, Pod>& pods() const { return pods_; }
  const std::map<std::string, Object>& objects() const { return objects_; }
  // Every decision so far, as text.
  const std::string& history() const { return history_; }

 private:
  struct Event {
    Object object;
    bool gone = false;
  };

  Engine Started() const;
  void Decide();
  void Deliver();
  void Write(const Decision& decision);
  void WriteBind(const Bind& bind);
  void WriteEviction(const Evict& evict);
  void FinishTerminating();

  void CheckDecisions(const std::vector<Decision>& decisions);
  void CheckNode(const Pod& bound) const;
  void CheckGang(const Pod& bound) const;
  void CheckQueues(const Pod& bound) const;

  std::mt19937_64 random_;
  Settings settings_;
  Time now_{std::chrono::hours(1000)};
  bool faults_ = true;
  int uids_ = 0;
  std::map<std::string, Object> objects_;
  std::map<std::string, Pod> pods_;
  Engine engine_;
  std::deque<Event> watch_;
  std::vector<Decision> writes_;
  // As the engine has reason to believe.
  std::map<std::string, Pod> seen_;
  std::set<std::string> assumed_;
  std::set<std::string> evicted_;
  std::string history_;
};

}  // namespace muster
