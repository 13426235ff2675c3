#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "scheduler/claims/gang_claims.h"
#include "scheduler/executor.h"

namespace muster {

// Stands before another executor, and passes a gang's binds on only when all their ResourceClaims are written. It
// also releases claims that a failed bind or an earlier leader left reserved for a pod that has no node.
class ClaimStep : public Executor {
 public:
  using MakeExecutor = std::function<std::unique_ptr<Executor>(Answers answers)>;

  ClaimStep(WriteAccess access, ClaimView& view, Answers answers, const MakeExecutor& make_next);
  ~ClaimStep() override { view_.on_change = nullptr; }

  void Execute(std::vector<Decision> decisions) override;
  Backlog backlog() const override { return gangs_.empty() ? next_->backlog() : Backlog::kBindsOrEvictions; }

 private:
  // A claim whose pods were passed on lately.
  struct Recent {
    std::vector<ObjectRef> pods;
    SteadyClock::time_point until;
  };

  void GiveTurns();
  void GangEnded(GangClaims& gang, const ClaimWriter::Result& result);
  void BindEnded(const ObjectRef& pod, BindOutcome outcome, std::string_view detail);
  void ClaimChanged(const ObjectRef& claim);
  void GiveWayTo(const ResourceClaim& newcomer);
  void SweepSoon();
  void Sweep();

  const WriteAccess access_;
  ClaimView& view_;
  const Answers answers_;
  const GangClaims::Handlers handlers_;
  std::map<const GangClaims*, std::unique_ptr<GangClaims>> gangs_;
  std::deque<GangClaims*> awaiting_turn_;
  std::set<GangClaims*> watching_;  // All the others.
  int writing_ = 0;
  std::map<std::string, bool> binding_;   // By UID, pods with claims whose bind is open: whether it was passed on.
  std::map<std::string, Recent> recent_;  // By claim.
  int releases_ = 0;
  Timer poke_;
  Timer sweep_;
  ClaimWriter writer_;
  std::unique_ptr<Executor> next_;
};

}  // namespace muster
