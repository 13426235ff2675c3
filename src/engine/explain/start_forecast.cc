#include "engine/explain/start_forecast.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <set>
#include <utility>

#include "engine/base/work_meter.h"
#include "engine/gangs/gang_request.h"
#include "engine/gangs/run_time.h"
#include "engine/ledger/transaction.h"
#include "engine/policies/shared/gang_view.h"

namespace muster {
namespace {

class StartForecast {
 public:
  StartForecast(Cluster& cluster, Time Inspector::Ends::* which)
      : cluster_(cluster), which_(which), txn_(cluster.ledger) {
    for (Gang& gang : cluster.cache.gangs()) ExpectEndOf(gang);
    for (Hold& hold : cluster.ledger.holds().all()) {
      if (hold.label == Hold::Label::kReservation && hold.expires < kNever)
        ends_.emplace(hold.expires, [this, &hold] { txn_.Lift(hold); });
    }
  }

  std::vector<Time> Play(std::span<Gang* const> line) {
    std::vector<Time> starts(line.size(), kNever);
    std::list<size_t> left;
    for (size_t i = 0; i < line.size(); ++i) {
      if (line[i]->phase == GangPhase::kStarting || line[i]->phase == GangPhase::kRepairing) left.push_back(i);
    }
    for (Time now = cluster_.now; !left.empty() && !cluster_.work.exhausted();) {
      while (!ends_.empty() && ends_.begin()->first <= now) ends_.extract(ends_.begin()).mapped()();
      cluster_.work.SpendScan(left.size());
      std::set<const EquivalenceClass*> full;
      left.remove_if([&](size_t i) {
        if (cluster_.work.exhausted() || full.contains(line[i]->equivalents)) return false;
        if (Start(*line[i], now)) starts[i] = now;
        if (starts[i] == kNever) full.insert(line[i]->equivalents);
        return starts[i] != kNever;
      });
      if (ends_.empty()) break;
      now = std::max(now, ends_.begin()->first);
    }
    return starts;
  }

 private:
  void ExpectEndOf(Gang& gang) {
    std::optional<Time> last;
    for (Member* member : gang.members) {
      if (!member->placed) continue;
      const std::optional<Inspector::Ends> ends = member->ours ? EndsOf(cluster_, gang, member) : std::nullopt;
      Time end = ends ? (*ends).*which_ : kNever;
      // A pod that has outstayed its grace period could stay for any time.
      if (member->pod.terminating) end = member->pod.deletion >= cluster_.now ? member->pod.deletion : kNever;
      last = std::max(last.value_or(end), end);
      if (end < kNever) ends_.emplace(end, [this, member] { txn_.Lift(member->allocation); });
    }
    if (last && *last < kNever && gang.queue)
      ends_.emplace(*last, [this, &gang] { txn_.Post(*gang.queue, gang.usage, -1); });
  }

  bool Start(Gang& gang, Time now) {
    cluster_.work.Spend(20 + std::ssize(gang.members));
    GangRequest& request = requests_.emplace_back(MinimumRequest(cluster_, gang));
    const Transaction::Savepoint before = txn_.mark();
    LiftOwnHolds(cluster_, gang, txn_);
    if (QuotaRefusalFor(cluster_, gang, request.quota) || !cluster_.placer.Place(request.group, txn_)) {
      txn_.RollBack(before);
      requests_.pop_back();
      return false;
    }
    Usage usage{.user = gang.user};
    usage.Add(Account::kUsed, request.quota);
    if (!gang.terms.preemptible) usage.Add(Account::kPinned, request.quota);
    txn_.Post(*gang.queue, usage, +1);
    if (const std::optional<Inspector::Ends> ends = EndsOf(cluster_, gang, nullptr)) {
      ends_.emplace(now + ((*ends).*which_ - cluster_.now), [this, &gang, &request, usage] {
        for (const PodRequest& pod : request.group.AllPods()) txn_.Lift(*pod.allocation);
        txn_.Post(*gang.queue, usage, -1);
      });
    }
    return true;
  }

  Cluster& cluster_;
  Time Inspector::Ends::* which_;
  std::deque<GangRequest> requests_;  // The transaction refers to their placeholders.
  Transaction txn_;
  std::multimap<Time, std::function<void()>> ends_;
};

}  // namespace

std::optional<Inspector::Ends> EndsOf(const Cluster& cluster, const Gang& gang, const Member* member) {
  if (!gang.queue || gang.members.empty()) return std::nullopt;
  const bool runs = member && member->placed && member->since != kNever;
  const Time declared = runs                     ? gang.DeclaredEnd(*member)
                        : gang.terms.max_runtime ? cluster.now + *gang.terms.max_runtime
                                                 : kNever;
  const std::optional<RunTimeGuess> guess = cluster.history.empty() ? std::nullopt : GuessRunTime(cluster, gang);
  // Work that has outrun its declared time could end at any time, or never.
  const Time bound = declared >= cluster.now ? declared : kNever;
  if (!guess) return bound == kNever ? std::nullopt : std::optional(Inspector::Ends{bound, bound, bound});
  const Time start = std::min(gang.started, runs ? member->since : cluster.now);
  const auto end = [&](Duration length) { return std::clamp(start + length, cluster.now, bound); };
  return Inspector::Ends{end(guess->least), end(guess->likely), end(guess->most)};
}

std::vector<Time> ForecastStarts(Cluster& cluster, std::span<Gang* const> line, Time Inspector::Ends::* which,
                                 int64_t work) {
  if (line.empty()) return {};
  const WorkMeter::Limit limit(cluster.work, work);
  return StartForecast(cluster, which).Play(line);
}

}  // namespace muster
