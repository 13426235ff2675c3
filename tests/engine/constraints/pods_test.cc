#include <gtest/gtest.h>

#include <random>

#include "tests/engine/constraints/rig.h"

namespace muster {
namespace {

// Nodes a1 and a2 in zone a, b1 in zone b, and bare in none.
class PodConstraints : public testing::Test, public ConstraintRig {
 protected:
  static constexpr const char* kHost = "kubernetes.io/hostname";

  PodConstraints() {
    SetNode("a1", {{"zone", "a"}});
    SetNode("a2", {{"zone", "a"}});
    SetNode("b1", {{"zone", "b"}});
    SetNode("bare");
  }
  static PodAffinityTerm Term(const std::string& app, const std::string& key, int weight = 0) {
    return {.selector = Select("app", app), .namespaces = {"default"}, .topology_key = key, .weight = weight};
  }
  static Pod App(const std::string& app, Relations relations = {}) {
    return MakePod(app, {{"app", app}}, std::move(relations));
  }
  static SpreadConstraint OverZones() { return {.topology_key = "zone", .selector = Select("app", "web")}; }

  const Names all_ = {"a1", "a2", "b1", "bare"};
};

TEST_F(PodConstraints, SayNothingOfAPlainPod) {
  Add(App("db", {.anti_affinity = {Term("db", kHost)}}), "a1");
  EXPECT_TRUE(ChecksFor(App("web")).empty());
}

TEST_F(PodConstraints, HostPortsClashByPortProtocolAndAddress) {
  const struct {
    HostPort used, wanted;
    bool clash;
  } cases[] = {
      {{.port = 80}, {.port = 80}, true},
      {{.port = 80}, {.port = 81}, false},
      {{.port = 80}, {.protocol = "UDP", .port = 80}, false},
      {{.port = 80}, {.ip = "10.0.0.1", .port = 80}, true},
      {{.ip = "10.0.0.1", .port = 80}, {.port = 80}, true},
      {{.ip = "10.0.0.1", .port = 80}, {.ip = "10.0.0.2", .port = 80}, false},
  };
  for (const auto& c : cases) {
    const Pod pod = App("new", {.host_ports = {c.wanted}});
    const auto user = Add(App("old", {.host_ports = {c.used}}), "a1");
    EXPECT_EQ(Refusal(pod, "a1"), c.clash ? "have a host port in use" : "") << &c - cases;
    Remove(user);
    EXPECT_EQ(Fits(pod), all_);
  }
}

TEST_F(PodConstraints, AffinityFollowsPartnersButNotHolds) {
  const Pod pod = App("web", {.affinity = {Term("db", "zone")}});
  Add(App("db"), "b1", {}, /*held=*/true);
  EXPECT_EQ(Fits(pod), Names{});
  const auto db = Add(App("db"), "a1");
  EXPECT_EQ(Fits(pod), (Names{"a1", "a2"}));
  SetNode("a1", {{"zone", "b"}});
  EXPECT_EQ(Fits(pod), (Names{"a1", "b1"}));
  Remove(db);
  EXPECT_EQ(Fits(pod), Names{});
}

TEST_F(PodConstraints, FirstPodThatMatchesItselfStartsInAnyDomain) {
  const Pod pod = App("web", {.affinity = {Term("web", "zone")}});
  Add(App("web"), "bare");
  EXPECT_EQ(Fits(pod), (Names{"a1", "a2", "b1"}));
  Add(pod, "b1");
  EXPECT_EQ(Fits(pod), Names{"b1"});
}

TEST_F(PodConstraints, OnePartnerMustMatchEveryRequiredTerm) {
  PodAffinityTerm tier = Term("", "zone");
  tier.selector = Select("tier", "gold");
  const Pod pod = App("web", {.affinity = {Term("db", "zone"), tier}});
  Add(App("db"), "a1");
  Add(MakePod("gold", {{"tier", "gold"}}), "a1");
  Add(MakePod("both", {{"app", "db"}, {"tier", "gold"}}), "b1");
  EXPECT_EQ(Fits(pod), Names{"b1"});
}

TEST_F(PodConstraints, AntiAffinityWorksInBothDirectionsAndForHolds) {
  const Pod loner = App("loner", {.anti_affinity = {Term("web", "zone")}});
  for (const bool held : {false, true}) {
    auto place = Add(App("web"), "a1", {}, held);
    EXPECT_EQ(Fits(loner), (Names{"b1", "bare"}));
    Remove(place);
    place = Add(loner, "b1", {}, held);
    EXPECT_EQ(Fits(App("web")), (Names{"a1", "a2", "bare"}));
    Remove(place);
    EXPECT_EQ(Fits(App("web")), all_);
  }
}

TEST_F(PodConstraints, NamespaceSelectorsFollowNamespaceLabels) {
  PodAffinityTerm term = Term("db", kHost);
  term.namespaces.clear();
  term.namespace_selector = Select("team", "data");
  const Pod pod = App("web", {.affinity = {term}});
  Pod db = App("db");
  db.ref.ns = "other";
  Add(db, "a2");
  EXPECT_EQ(Fits(pod), Names{});
  const Namespace other{.ref = {"Namespace", "", "other"}, .labels = {{"team", "data"}}};
  Set(other);
  EXPECT_EQ(Fits(pod), Names{"a2"});
  Forget(other);
  EXPECT_EQ(Fits(pod), Names{});
}

TEST_F(PodConstraints, PreferredTermsOfBothSidesAreScored) {
  Add(App("db", {.affinity = {Term("web", kHost, 7)}}), "a1");
  Add(App("noisy", {.anti_affinity = {Term("web", "zone", 3)}}), "b1");
  Add(App("fan", {.affinity = {Term("web", kHost)}}), "bare");
  const Pod pod = App("web", {.affinity = {Term("db", "zone", 50)}, .anti_affinity = {Term("noisy", kHost, 20)}});
  EXPECT_EQ(Fits(pod), all_);
  EXPECT_EQ(Preference(pod, "a1"), 57);
  EXPECT_EQ(Preference(pod, "a2"), 50);
  EXPECT_EQ(Preference(pod, "b1"), -23);
  EXPECT_EQ(Preference(pod, "bare"), 1);
}

// More selectors than the census remembers, asked between arrivals and departures.
TEST_F(PodConstraints, CountsSurviveChurn) {
  std::mt19937 random(1);
  std::vector<std::pair<Place, std::string>> placed;
  for (int step = 0; step < 3000; ++step) {
    const std::string app = std::to_string(random() % 900);
    Names expected = all_;
    for (const auto& [place, node] : placed) {
      if (place->pod->ref.name == app) std::erase(expected, node);
    }
    ASSERT_EQ(Fits(App("probe", {.anti_affinity = {Term(app, kHost)}})), expected);
    const std::string& node = all_[random() % all_.size()];
    placed.emplace_back(Add(App(app), node), node);
    if (placed.size() < 300) continue;
    std::swap(placed[random() % placed.size()], placed.back());
    Remove(placed.back().first);
    placed.pop_back();
  }
}

TEST_F(PodConstraints, SpreadBoundsTheSkew) {
  const Pod pod = App("web", {.spread = {OverZones()}});
  EXPECT_EQ(Fits(pod), (Names{"a1", "a2", "b1"}));
  Add(pod, "a1");
  EXPECT_EQ(Fits(pod), Names{"b1"});
  EXPECT_EQ(Fits(App("other", {.spread = {OverZones()}})), (Names{"a1", "a2", "b1"}));
  const auto hold = Add(pod, "b1", {}, /*held=*/true);
  EXPECT_EQ(Fits(pod), Names{});
  Remove(hold);
  Add(pod, "b1");
  EXPECT_EQ(Fits(pod), (Names{"a1", "a2", "b1"}));

  SpreadConstraint three_zones = OverZones();
  three_zones.min_domains = 3;
  EXPECT_EQ(Fits(App("web", {.spread = {three_zones}})), Names{});
}

TEST_F(PodConstraints, SpreadIgnoresTerminatingPodsAndOtherNamespaces) {
  Pod leaving = App("web");
  leaving.terminating = true;
  Add(leaving, "a1");
  Pod foreign = App("web");
  foreign.ref.ns = "other";
  Add(foreign, "a1");
  EXPECT_EQ(Refusal(App("web", {.spread = {OverZones()}}), "a1"), "");
}

TEST_F(PodConstraints, SpreadPoliciesDecideWhichDomainsCount) {
  Add(App("web"), "a1");
  SetNode("b1", {{"zone", "b"}}, {{.key = "dedicated"}});
  const struct {
    bool honor_affinity, honor_taints, selects_zone_a, fits;
  } cases[] = {
      {true, false, false, false}, {true, true, false, true}, {true, false, true, true}, {false, false, true, false}};
  for (const auto& c : cases) {
    SpreadConstraint constraint = OverZones();
    constraint.honor_node_affinity = c.honor_affinity;
    constraint.honor_taints = c.honor_taints;
    Pod pod = App("web", {.spread = {constraint}});
    if (c.selects_zone_a) pod.demands = std::make_shared<Demands>(Demands{.node_selector = Select("zone", "a")});
    EXPECT_EQ(Refusal(pod, "a2").empty(), c.fits) << &c - cases;
  }
}

TEST_F(PodConstraints, ScheduleAnywayOnlyScores) {
  SpreadConstraint constraint = OverZones();
  constraint.required = false;
  const Pod pod = App("web", {.spread = {constraint}});
  Add(pod, "a1");
  EXPECT_EQ(Fits(pod), all_);
  EXPECT_GT(Preference(pod, "b1"), Preference(pod, "a2"));
  EXPECT_GT(Preference(pod, "a2"), Preference(pod, "bare"));
}

}  // namespace
}  // namespace muster
