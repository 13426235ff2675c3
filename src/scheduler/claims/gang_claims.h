#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/decision.h"
#include "scheduler/claims/claim_writer.h"

namespace muster {

// Writes every claim of the binds that one gang got together, and makes sure that nobody else holds their devices.
//
// The API server accepts two claims for one device. But claims share one ordered watch: once it shows our write, it has
// shown every earlier one. If one of those has our device, all the gang's claims are released again.
class GangClaims {
 public:
  struct Handlers {
    std::function<void(GangClaims& gang)> wants_turn;  // Answer with Write, now or later.
    std::function<void()> turn_over;
    // `failure` is empty if the pods may be bound. May destroy the gang.
    std::function<void(GangClaims& gang, const ClaimWriter::Result& result)> ended;
  };
  struct Claim {
    ClaimGrant grant;
    std::vector<ObjectRef> pods;
  };

  GangClaims(std::vector<Bind> binds, EventLoop& loop, const ClaimView& view, ClaimWriter& writer,
             const Handlers& handlers);

  void Write();
  // The view has changed.
  void Poke();

  std::vector<Bind>& binds() { return binds_; }
  const std::vector<Claim>& claims() const { return claims_; }

 private:
  enum class Stage : uint8_t { kAwaitingRelease, kBusy, kAwaitingWatch, kAwaitingRivals };

  void Enter(Stage stage, SteadyClock::duration limit);
  void Look();
  void WritesEnded();
  bool Shown() const;
  std::string Conflict() const;
  void Yield(std::string why);

  std::vector<Bind> binds_;
  std::vector<Claim> claims_;
  const ClaimView& view_;
  ClaimWriter& writer_;
  const Handlers& handlers_;
  Stage stage_ = Stage::kBusy;
  SteadyClock::time_point deadline_;
  Timer timer_;
  size_t unanswered_ = 0;
  ClaimWriter::Result result_;
};

}  // namespace muster
