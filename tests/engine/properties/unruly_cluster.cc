#include "tests/engine/properties/unruly_cluster.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/engine/builders.h"

namespace muster {
namespace {

bool Occupies(const Pod& pod) { return !pod.node_name.empty() && !pod.finished(); }

std::string GangOf(const Pod& pod) { return pod.membership ? pod.membership->group.name : pod.ref.name; }

int MinimumOf(const Pod& pod) { return pod.membership ? *pod.membership->min_members : 1; }

int64_t GpuMilliOf(const Pod& pod) {
  return pod.demands->requests.Get(kGpu) * kWholeGpu + pod.demands->direct_gpus.count * pod.demands->direct_gpus.milli;
}

}  // namespace

UnrulyCluster::UnrulyCluster(uint64_t seed, Settings settings)
    : random_(seed), settings_(std::move(settings)), engine_(settings_) {}

void UnrulyCluster::Apply(Object object) {
  objects_.insert_or_assign(RefOf(object).Key(), object);
  watch_.push_back({std::move(object)});
}

void UnrulyCluster::Create(Pod pod) {
  pod.ref.uid = fmt::format("uid-{}", ++uids_);
  pod.created = now_;
  history_ += fmt::format("create {} gpus {} priority {} min {} queue {}\n", pod.ref.name, GpuMilliOf(pod),
                          pod.priority, MinimumOf(pod), pod.wishes->queue);
  watch_.push_back({pods_[pod.ref.name] = pod});
}

void UnrulyCluster::Change(const std::string& name, const std::function<void(Pod&)>& change) {
  change(pods_.at(name));
  watch_.push_back({pods_.at(name)});
}

void UnrulyCluster::Delete(const std::string& name) {
  history_ += fmt::format("delete {}\n", name);
  watch_.push_back({std::move(pods_.extract(name).mapped()), /*gone=*/true});
}

Engine UnrulyCluster::Started() const {
  Engine engine(settings_);
  for (const auto& [name, pod] : pods_) engine.Set(pod);
  for (const auto& [key, object] : objects_) engine.Set(object);
  return engine;
}

void UnrulyCluster::Restart() {
  history_ += "restart\n";
  for (const Decision& decision : std::exchange(writes_, {})) {
    if (Chance(50)) Write(decision);
  }
  watch_.clear();
  assumed_.clear();
  evicted_.clear();
  seen_ = pods_;
  engine_ = Started();
}

std::vector<Decision> UnrulyCluster::SecondOpinion() const {
  Engine engine = Started();
  std::vector<Decision> decisions = engine.Decide(now_);
  std::ranges::move(engine.Decide(now_ + std::chrono::seconds(1)), std::back_inserter(decisions));
  return decisions;
}

void UnrulyCluster::Decide() {
  std::vector<Decision> decisions = engine_.Decide(now_);
  CheckDecisions(decisions);
  for (Decision& decision : decisions) {
    // Whoever writes reports keeps them in order and retries them, so only binds and evictions are at risk.
    if (std::holds_alternative<Bind>(decision) || std::holds_alternative<Evict>(decision)) {
      writes_.push_back(std::move(decision));
    } else {
      Write(decision);
    }
  }
}

void UnrulyCluster::Deliver() {
  Event event = std::move(watch_.front());
  watch_.pop_front();
  if (const Pod* pod = std::get_if<Pod>(&event.object)) {
    seen_.erase(pod->ref.name);
    if (!event.gone) seen_.emplace(pod->ref.name, *pod);
  }
  event.gone ? engine_.Remove(event.object) : engine_.Set(std::move(event.object));
}

void UnrulyCluster::Write(const Decision& decision) {
  const auto change = [this](const ObjectRef& ref, const std::function<void(Pod&)>& edit) {
    if (pods_.contains(ref.name) && pods_.at(ref.name).ref == ref) Change(ref.name, edit);
  };
  if (const auto* bind = std::get_if<Bind>(&decision)) WriteBind(*bind);
  if (const auto* evict = std::get_if<Evict>(&decision)) WriteEviction(*evict);
  if (const auto* waiting = std::get_if<ReportWaiting>(&decision)) {
    history_ += fmt::format("wait {}: {}\n", waiting->pod.name, waiting->message);
    change(waiting->pod, [&](Pod& pod) { pod.waiting_message = waiting->message; });
  }
  if (const auto* nominate = std::get_if<Nominate>(&decision)) {
    history_ += fmt::format("nominate {} {}\n", nominate->pod.name, nominate->node);
    change(nominate->pod, [&](Pod& pod) { pod.nominated_node = nominate->node; });
  }
  if (const auto* report = std::get_if<ReportReservation>(&decision)) {
    Reservation reservation = std::get<Reservation>(objects_.at(report->reservation.Key()));
    reservation.status = report->status;
    Apply(std::move(reservation));
  }
  if (const auto* mark = std::get_if<MarkHeld>(&decision)) {
    Node node = std::get<Node>(objects_.at(mark->node.Key()));
    node.has_held_taint = mark->held;
    Apply(std::move(node));
  }
}

void UnrulyCluster::WriteBind(const Bind& bind) {
  const auto found = pods_.find(bind.pod.name);
  if (found == pods_.end() || found->second.ref != bind.pod || !found->second.node_name.empty()) {
    return engine_.BindEnded(bind.pod, BindOutcome::kSuperseded);
  }
  if (faults_ && Chance(8)) {
    history_ += fmt::format("refuse {}\n", bind.pod.name);
    assumed_.erase(bind.pod.uid);
    return engine_.BindEnded(bind.pod, BindOutcome::kRefused);
  }
  const bool unanswered = faults_ && Chance(10);
  if (!unanswered || Chance(50)) {
    Change(bind.pod.name, [&](Pod& pod) {
      pod.node_name = bind.node;
      pod.scheduled = now_;
      pod.phase = PodPhase::kRunning;
      for (const GpuGrant& gpu : bind.grants.gpus) pod.gpus.push_back(gpu.uuid);
    });
    CheckNode(found->second);
    CheckGang(found->second);
    CheckQueues(found->second);
  }
  engine_.BindEnded(bind.pod, unanswered ? BindOutcome::kUnknown : BindOutcome::kBound);
}

void UnrulyCluster::WriteEviction(const Evict& evict) {
  if (faults_ && Chance(10)) return engine_.EvictionEnded(evict.pod, EvictionOutcome::kUnknown);
  if (pods_.contains(evict.pod.name) && pods_.at(evict.pod.name).ref == evict.pod) {
    Change(evict.pod.name, [](Pod& pod) { pod.terminating = true; });
  }
  engine_.EvictionEnded(evict.pod, EvictionOutcome::kAccepted);
}

// Controllers create evicted pods again, which is what could make evictions go round for ever.
void UnrulyCluster::FinishTerminating() {
  for (const auto& [name, pod] : std::map(pods_)) {
    if (!pod.terminating || (faults_ && Chance(50))) continue;
    Delete(name);
    Create({.ref = pod.ref,
            .labels = pod.labels,
            .scheduler_name = pod.scheduler_name,
            .demands = pod.demands,
            .relations = pod.relations,
            .membership = pod.membership,
            .wishes = pod.wishes,
            .priority = pod.priority});
  }
}

void UnrulyCluster::Stir() {
  for (int steps = Draw(40); steps > 0; --steps) {
    if (!watch_.empty() && Chance(70)) {
      Deliver();
    } else if (!writes_.empty() && Chance(70)) {
      std::swap(writes_[Draw(static_cast<int>(writes_.size()))], writes_.back());
      const Decision decision = std::move(writes_.back());
      writes_.pop_back();
      Write(decision);
    } else if (Chance(50)) {
      Decide();
    }
  }
  if (Chance(30)) FinishTerminating();
}

void UnrulyCluster::Pass(Duration duration) { now_ += duration; }

bool UnrulyCluster::ComeToRest() {
  faults_ = false;
  history_ += "rest\n";
  for (int round = 0; round < 400; ++round) {
    for (const Decision& decision : std::exchange(writes_, {})) Write(decision);
    FinishTerminating();
    while (!watch_.empty()) Deliver();
    Decide();
    if (!writes_.empty() || !watch_.empty()) continue;
    if (engine_.NextWake() == kNever) return true;
    now_ = std::max(now_, engine_.NextWake());
  }
  return false;
}

void UnrulyCluster::CheckDecisions(const std::vector<Decision>& decisions) {
  std::vector<const Pod*> started;
  std::vector<const Pod*> victims;
  for (const Decision& decision : decisions) {
    if (const auto* bind = std::get_if<Bind>(&decision)) {
      history_ += fmt::format("{} bind {} {}\n", FormatTime(now_), bind->pod.name, bind->node);
      const Pod& pod = seen_.at(bind->pod.name);
      EXPECT_EQ(pod.scheduler_name, "muster");
      EXPECT_TRUE(pod.problem.empty() && !pod.gated) << pod.ref.name;
      if (assumed_.insert(pod.ref.uid).second) started.push_back(&pod);
    } else if (const auto* evict = std::get_if<Evict>(&decision)) {
      history_ += fmt::format("{} evict {}: {}\n", FormatTime(now_), evict->pod.name, evict->message);
      const Pod& pod = seen_.at(evict->pod.name);
      EXPECT_EQ(pod.scheduler_name, "muster");
      EXPECT_TRUE(pod.wishes->preemptible.value_or(true) || evict->reason == "GangTimeout") << pod.ref.name;
      if (evicted_.insert(pod.ref.uid).second) victims.push_back(&pod);
    }
  }
  // Returns the members that are bound and staying, and those that have succeeded.
  const auto count = [this](const Pod& like, bool with_evicted) {
    std::pair<int, int> counts;
    for (const auto& [name, pod] : seen_) {
      if (GangOf(pod) != GangOf(like)) continue;
      const bool staying = !pod.terminating && !pod.finished() && (with_evicted || !evicted_.contains(pod.ref.uid));
      counts.first += staying && (!pod.node_name.empty() || assumed_.contains(pod.ref.uid)) ? 1 : 0;
      counts.second += pod.phase == PodPhase::kSucceeded ? 1 : 0;
    }
    return counts;
  };
  for (const Pod* pod : started) {
    const auto [bound, succeeded] = count(*pod, /*with_evicted=*/true);
    EXPECT_GE(bound + succeeded, MinimumOf(*pod)) << pod->ref.name << " was bound without its gang";
  }
  for (const Pod* pod : victims) {
    const auto [bound, succeeded] = count(*pod, /*with_evicted=*/false);
    EXPECT_TRUE(bound == 0 || bound + succeeded >= MinimumOf(*pod)) << pod->ref.name << " left its gang short";
  }
}

void UnrulyCluster::CheckNode(const Pod& bound) const {
  const Node& node = std::get<Node>(objects_.at("Node//" + bound.node_name));
  EXPECT_TRUE(bound.demands->node_selector.Matches(node.labels)) << bound.ref.name;
  EXPECT_EQ(std::ssize(bound.gpus), bound.demands->direct_gpus.count) << bound.ref.name;
  Resources used;
  std::map<std::string, int> shares;
  for (const auto& [name, pod] : pods_) {
    if (!Occupies(pod) || pod.node_name != bound.node_name) continue;
    used.Add(pod.demands->requests);
    for (const std::string& uuid : pod.gpus)
      EXPECT_LE(shares[uuid] += pod.demands->direct_gpus.milli, kWholeGpu) << uuid;
    const bool shuns = bound.relations && &pod != &bound && GangOf(pod) == GangOf(bound);
    EXPECT_FALSE(shuns) << bound.ref.name << " shares a node with " << name;
  }
  for (const auto& [resource, amount] : used)
    EXPECT_LE(amount, node.allocatable.Get(resource)) << resource << " on " << bound.node_name;
}

void UnrulyCluster::CheckGang(const Pod& bound) const {
  if (bound.wishes->topology.required_level.empty()) return;
  const auto rack = [this](const Pod& pod) {
    return std::get<Node>(objects_.at("Node//" + pod.node_name)).labels.Find(kRackLabel);
  };
  for (const auto& [name, pod] : pods_) {
    if (!Occupies(pod) || pod.terminating || evicted_.contains(pod.ref.uid) || GangOf(pod) != GangOf(bound)) continue;
    EXPECT_EQ(rack(pod), rack(bound)) << bound.ref.name << " is not in the rack of " << name;
  }
}

void UnrulyCluster::CheckQueues(const Pod& bound) const {
  const auto queue_of = [this](const std::string& name) {
    const auto found = objects_.find("muster.dev/Queue//" + name);
    return found == objects_.end() ? nullptr : &std::get<Queue>(found->second);
  };
  for (const Queue* queue = queue_of(bound.wishes->queue); queue && GpuMilliOf(bound) > 0;
       queue = queue_of(queue->parent)) {
    int64_t used = 0;
    for (const auto& [name, pod] : pods_) {
      const Queue* own = queue_of(pod.wishes->queue);
      if (Occupies(pod) && own && (own == queue || own->parent == queue->ref.name)) used += GpuMilliOf(pod);
    }
    EXPECT_LE(used, queue->limit.Find(kGpu).value_or(1000) * kWholeGpu) << "queue " << queue->ref.name;
  }
}

}  // namespace muster
