#pragma once

#include <optional>
#include <vector>

#include "tests/engine/properties/world/api_server.h"
#include "tests/engine/properties/world/controllers.h"
#include "tests/engine/properties/world/dice.h"
#include "tests/engine/properties/world/journal.h"
#include "tests/engine/properties/world/leader.h"

namespace muster::properties {

// A scheduler and an API server, between which watches lag and writes wait, pass each other and fail.
class UnrulyCluster {
 public:
  UnrulyCluster(Settings settings, Dice& dice, Journal& journal);

  // Starts a leader. Of the last one's writes in flight, some land and the rest are lost.
  void Restart();
  // Some of what is under way, with faults.
  void Stir();
  void Pass(Duration duration);
  // All that is under way, without faults and without time passing.
  void Settle();
  // Without faults, and waking the engine whenever it asks.
  void RunUntil(Time time);
  // Without faults, until the engine has nothing left to decide.
  void ComeToRest();

  ApiServer& api() { return api_; }
  Controllers& controllers() { return controllers_; }
  const Settings& settings() const { return settings_; }
  const Leader& leader() const { return *leader_; }
  // Binds, evictions, suspensions and resumptions that have yet to reach the API server.
  const std::vector<Decision>& in_flight() const { return in_flight_; }

  bool evicted_before_any_bind() const { return evicted_before_any_bind_; }

 private:
  enum class Faults : uint8_t { kOff, kOn };

  void Decide(Faults faults);
  void Send(Decision decision);
  void Land(const Decision& decision, Faults faults);
  void Land(const Bind& bind, Faults faults);
  void Land(const Evict& evict, Faults faults);
  void Land(const Suspend& suspend, Faults faults);
  void CheckRoomOnNode(const std::string& bound);

  Settings settings_;
  Dice& dice_;
  Journal& journal_;
  ApiServer api_;
  Controllers controllers_{api_};
  std::optional<Leader> leader_;
  std::vector<Decision> in_flight_;
  bool any_bind_ = false;
  bool evicted_before_any_bind_ = false;
  Time last_decision_ = api_.now();
};

}  // namespace muster::properties
