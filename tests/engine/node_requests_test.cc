#include <gmock/gmock.h>

#include <chrono>
#include <map>
#include <set>

#include "engine/engine.h"
#include "tests/engine/builders.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// An engine, and an API server that keeps what it asks of the autoscaler.
class ScaleUp : public testing::Test {
 protected:
  void Set(Object object) {
    stored_.insert_or_assign(RefOf(object).Key(), object);
    engine_.Set(std::move(object));
  }
  void Remove(const std::string& key) {
    if (auto entry = stored_.extract(key)) engine_.Remove(entry.mapped());
  }
  void Configure() { engine_.Configure(settings_); }
  void Restart() {
    engine_ = Engine(settings_);
    for (const auto& [key, object] : stored_) engine_.Set(object);
  }

  void AddNode(const std::string& name, const std::string& rack = "r") {
    Node node = GpuMachine(name, 8, rack);
    node.created = now_;
    Set(std::move(node));
  }
  void AddGang(const std::string& name, int size, const std::shared_ptr<const Demands>& demands,
               const std::function<void(Pod&)>& change = {}) {
    for (int i = 0; i < size; ++i) {
      Pod pod = WaitingPod(name + std::to_string(i), demands, now_);
      if (size > 1) pod.membership = InGang(name, size);
      if (change) change(pod);
      Set(std::move(pod));
    }
  }
  void Answer(NodeRequestAnswer::State state, const std::string& message = {}) {
    Set(NodeRequestAnswer{{.kind = "Answer", .name = OnlyRequest().name}, state, message});
  }

  void Run(Duration duration = 5s) {
    const Time end = now_ + duration;
    while (now_ <= end) {
      const std::vector<Decision> decisions = engine_.Decide(now_);
      for (const Decision& decision : decisions) CarryOut(decision);
      if (decisions.empty()) now_ = std::max(now_, std::min(engine_.NextWake(), end + 1ms));
    }
  }

  const NodeRequest& OnlyRequest() const {
    if (requests_.size() != 1) throw std::runtime_error(std::to_string(requests_.size()) + " requests are open");
    return requests_.begin()->second;
  }
  Pod& PodNamed(const std::string& name) { return std::get<Pod>(stored_.at("Pod/ml/" + name)); }
  Node& NodeNamed(const std::string& name) { return std::get<Node>(stored_.at("Node//" + name)); }

  Settings settings_{.autoscaler = Autoscaler::kClusterAutoscaler};
  std::map<std::string, NodeRequest> requests_;
  int withdrawals_ = 0;
  Time now_{std::chrono::days(1)};

 private:
  void CarryOut(const Decision& decision) {
    if (const auto* ask = std::get_if<RequestNodes>(&decision)) {
      const std::string& name = ask->request->name;
      if (requests_.emplace(name, *ask->request).second)
        Set(NodeRequestRecord{{.kind = "Record", .name = name}, name, now_});
    } else if (const auto* withdrawal = std::get_if<WithdrawNodeRequest>(&decision)) {
      withdrawals_ += static_cast<int>(requests_.erase(withdrawal->name));
      for (const char* kind : {"Record//", "Answer//"}) Remove(kind + withdrawal->name);
    } else if (const auto* mark = std::get_if<MarkForAutoscaler>(&decision)) {
      ShowMark(*mark, NodeNamed(mark->node.name));
      Set(NodeNamed(mark->node.name));
    } else if (const auto* failed = std::get_if<MarkScaleUpFailure>(&decision)) {
      PodNamed(failed->pod.name).scale_up_failure = std::make_shared<const ScaleUpFailure>(failed->failure);
    } else if (const auto* waiting = std::get_if<ReportWaiting>(&decision)) {
      PodNamed(waiting->pod.name).waiting_message = waiting->message;
      PodNamed(waiting->pod.name).unschedulable = waiting->unschedulable;
    } else if (const auto* bind = std::get_if<Bind>(&decision)) {
      engine_.BindEnded(bind->pod, BindOutcome::kBound);
      PodNamed(bind->pod.name).node_name = bind->node;
      for (const GpuGrant& gpu : bind->grants.gpus) PodNamed(bind->pod.name).gpus.push_back(gpu.uuid);
      Set(PodNamed(bind->pod.name));
    }
  }

  std::map<std::string, Object> stored_;
  Engine engine_{settings_};
};

TEST_F(ScaleUp, AGangAsksOnceForAllOfItAndKeepsWhatComesAcrossARestart) {
  AddNode("old");
  AddGang("big", 3, Asking(8));
  Run();
  ASSERT_EQ(OnlyRequest().sets.size(), 1);
  EXPECT_EQ(OnlyRequest().sets[0].count, 3);
  EXPECT_EQ(OnlyRequest().sets[0].requests.Get(kGpu), 8);
  EXPECT_THAT(OnlyRequest().sets[0].avoided, IsEmpty());
  EXPECT_FALSE(PodNamed("big0").unschedulable);
  EXPECT_FALSE(NodeNamed("old").guards.cluster_autoscaler);

  Answer(NodeRequestAnswer::State::kGranted);
  AddNode("first");
  AddGang("small", 1, Asking(1));
  Run();
  Restart();
  Run();
  EXPECT_EQ(PodNamed("small0").node_name, "");
  EXPECT_TRUE(NodeNamed("first").guards.cluster_autoscaler);
  EXPECT_EQ(withdrawals_, 0);

  Remove("Pod/ml/small0");
  AddNode("second");
  Run();
  EXPECT_NE(PodNamed("big2").node_name, "");
  EXPECT_THAT(requests_, IsEmpty());
  EXPECT_TRUE(NodeNamed("second").guards.cluster_autoscaler);
  for (const char* pod : {"big0", "big1", "big2"}) Remove(std::string("Pod/ml/") + pod);
  Run(10min);
  for (const char* node : {"old", "first", "second"}) EXPECT_EQ(NodeNamed(node).guards, ScaleDownGuards{}) << node;
}

TEST_F(ScaleUp, ARefusalOrATimeoutIsToldAndTheRequestRestsEvenUnderANewLeader) {
  AddGang("big", 2, Asking(8));
  Run();
  Answer(NodeRequestAnswer::State::kRefused, "Out of stock.");
  Run();
  Restart();
  Run(4min);
  EXPECT_THAT(requests_, IsEmpty());
  EXPECT_THAT(PodNamed("big1").waiting_message, HasSubstr("Its request for nodes failed: Out of stock"));
  Run(2min);
  EXPECT_EQ(OnlyRequest().sets[0].count, 2);
  AddNode("only");
  Run(20min);
  EXPECT_THAT(requests_, IsEmpty());
  EXPECT_THAT(PodNamed("big1").waiting_message, HasSubstr("had not come after 20m"));
  EXPECT_FALSE(NodeNamed("only").guards.cluster_autoscaler);
}

TEST_F(ScaleUp, OnlyAsManyGangsAskAsTheirQueueCanRunTogether) {
  Queue queue = QueueNamed("team");
  queue.limit = {{kGpu, 40}};
  Set(queue);
  for (const char* gang : {"a", "b", "c", "d"})
    AddGang(gang, 2, Asking(8), [](Pod& pod) { pod.wishes = std::make_shared<const Wishes>(Wishes{.queue = "team"}); });
  Run();
  EXPECT_EQ(requests_.size(), 2);
  EXPECT_THAT(PodNamed("c0").waiting_message, HasSubstr("No nodes are asked for"));
}

TEST_F(ScaleUp, TopologyPortsAndVolumesAreSaidInThePodsOwnTerms) {
  AddNode("a", "r1");
  AddNode("b", "r2");
  const NodeSelector zone{{{.labels = {{"zone", Requirement::Op::kIn, {"z1"}}}}}};
  Set(Volume{.ref = {.kind = "PersistentVolume", .name = "v"}, .access = {}, .node_affinity = zone});
  Set(VolumeClaim{.ref = {"PersistentVolumeClaim", "ml", "data"}, .volume_name = "v", .bind_completed = true});
  AddGang("big", 2, Asking(4), [](Pod& pod) {
    pod.wishes = std::make_shared<const Wishes>(Wishes{.topology = {.required_level = std::string(kRackLabel)}});
    pod.relations =
        std::make_shared<const Relations>(Relations{.host_ports = {{.port = 80}}, .volume_claims = {{"data"}}});
  });
  Run();
  const PodSet& set = OnlyRequest().sets.at(0);
  EXPECT_THAT(set.domains, ElementsAre(PodSet::Domain{std::string(kRackLabel)}));
  EXPECT_THAT(set.apart_by, ElementsAre(kHostLabel));
  EXPECT_EQ(set.nodes, zone);
  EXPECT_THAT(set.avoided, ElementsAre("a", "b"));
}

TEST_F(ScaleUp, GpusOnTheDirectRouteAreAskedForByTheNode) {
  Node node = GpuMachine("direct", 4);
  Set(ServeDirectly(node));
  Set(node);
  AddGang("first", 1, Asking(0, 1000, {.count = 4}));
  Run();
  EXPECT_TRUE(NodeNamed("direct").guards.cluster_autoscaler);
  for (const char* name : {"a", "b", "c", "d", "e"}) AddGang(name, 1, Asking(0, 1000, {.count = 1}));
  Run();
  ASSERT_EQ(requests_.size(), 2);
  for (const auto& [name, request] : requests_) {
    EXPECT_TRUE(request.sets.at(0).whole_node);
    EXPECT_THAT(request.sets[0].avoided, ElementsAre("direct"));
  }
}

TEST_F(ScaleUp, AReservationAsksShortlyBeforeItStartsAndItsNodesMisleadNobody) {
  settings_.autoscaler = Autoscaler::kKarpenter;
  Configure();
  Set(Reservation{.ref = {"muster.dev/Reservation", "ml", "r", "uid"},
                  .shapes = {{2, Asking(8)}},
                  .owners = {{{"team", Requirement::Op::kExists}}},
                  .start = now_ + 2h});
  Run(90min);
  EXPECT_THAT(requests_, IsEmpty());
  Run(15min);
  EXPECT_EQ(OnlyRequest().sets.at(0).count, 2);
  AddNode("a");
  Run();
  EXPECT_EQ(withdrawals_, 0);
  AddNode("b");
  Run();
  EXPECT_THAT(requests_, IsEmpty());
  EXPECT_TRUE(NodeNamed("b").guards.karpenter);
  EXPECT_FALSE(NodeNamed("b").labels.Find(kNoRoomLabel));

  AddGang("lone", 1, Asking(8));
  Run();
  EXPECT_EQ(OnlyRequest().owner.name, "lone0");
  EXPECT_TRUE(NodeNamed("b").labels.Find(kNoRoomLabel));
}

TEST_F(ScaleUp, APodGroupWithNoPodsAsksByItsMinResources) {
  AddNode("old");
  Set(Group{.ref = {"scheduling.volcano.sh/PodGroup", "ml", "mpi", "uid"},
            .min_members = 5,
            .min_resources = {{kGpu, 32}},
            .status = GroupStatus{},
            .admitted_by = "muster"});
  Run();
  EXPECT_EQ(OnlyRequest().sets.at(0).count, 4);
  EXPECT_EQ(OnlyRequest().sets[0].requests.Get(kGpu), 8);

  settings_.autoscaler = Autoscaler::kNone;
  Restart();
  Run();
  EXPECT_THAT(requests_, IsEmpty());
}

}  // namespace
}  // namespace muster
