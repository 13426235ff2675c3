#include <gtest/gtest.h>

#include <functional>

#include "engine/engine.h"
#include "tests/engine/builders.h"

namespace muster {
namespace {

std::shared_ptr<const Wishes> Wishing(Wishes wishes) { return std::make_shared<const Wishes>(std::move(wishes)); }

// Two nodes in two racks. Half of each is taken.
ReasonCode CodeOf(const std::function<void(Pod&)>& change) {
  Engine engine{Settings{}};
  for (const std::string name : {"a", "b"}) {
    engine.Set(GpuMachine(name, 8, name));
    Pod running = WaitingPod("on-" + name, Asking(4));
    running.node_name = name;
    running.relations = std::make_shared<const Relations>(Relations{.host_ports = {{.port = 80}}});
    engine.Set(std::move(running));
  }
  Queue small = QueueNamed("small");
  small.limit = {{kGpu, 1}};
  engine.Set(std::move(small));
  for (const std::string name : {"p", "q"}) {
    Pod pod = WaitingPod(name, Asking(4));
    pod.membership = InGang("g", 2);
    change(pod);
    engine.Set(std::move(pod));
  }
  ReasonCode code = ReasonCode::kNone;
  for (int second = 0; second < 5; ++second) {
    for (const Decision& decision : engine.Decide(Time{std::chrono::seconds(second)})) {
      if (const auto* waiting = std::get_if<ReportWaiting>(&decision)) code = waiting->code;
    }
  }
  return code;
}

TEST(ReasonCodes, NameTheCause) {
  const auto related = [](const Relations& relations) {
    return [=](Pod& pod) { pod.relations = std::make_shared<const Relations>(relations); };
  };
  const struct {
    std::string_view code;
    std::function<void(Pod&)> change;
  } cases[] = {
      {"", [](Pod& /*pod*/) {}},
      {"NotEnoughMembers", [](Pod& pod) { pod.membership = InGang("g", 3); }},
      {"QueueNotFound", [](Pod& pod) { pod.wishes = Wishing({.queue = "absent"}); }},
      {"QuotaExceeded", [](Pod& pod) { pod.wishes = Wishing({.queue = "small"}); }},
      {"PodInvalid", [](Pod& pod) { pod.problem = "not understood"; }},
      {"NoSuitableNode", [](Pod& pod) { pod.demands = Asking(16); }},
      {"InsufficientCapacity", [](Pod& pod) { pod.demands = Asking(8); }},
      {"ClaimNotReady", related({.volume_claims = {{"absent"}}})},
      {"ConstraintsUnmet", related({.host_ports = {{.port = 80}}})},
      {"TopologyUnmet",
       [](Pod& pod) { pod.wishes = Wishing({.topology = {.required_level = std::string(kRackLabel)}}); }},
      {"WaitingForVictims",
       [](Pod& pod) {
         pod.demands = Asking(8);
         pod.priority = 10;
       }},
  };
  for (const auto& c : cases) EXPECT_EQ(NameOf(CodeOf(c.change)), c.code);
}

}  // namespace
}  // namespace muster
