#include "scheduler/withholder.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "kube/backoff.h"
#include "model/claims.h"
#include "objects/writes/withholding.h"

namespace muster {

void Withholder::Start(Withhold withhold) {
  queue_.push_back(std::move(withhold));
  if (queue_.size() == 1) SendFirst();
}

void Withholder::SendFirst() {
  const Withhold& withhold = queue_.front();
  if (!withhold.device) {
    const std::string path = ObjectPath(withhold.marker, access_.api_version(withhold.marker.kind));
    channel_.Send({.method = "DELETE", .path = path},
                  [this](const ApiResponse& response) { Ended(response, response.ok() || response.status == 404); });
    return;
  }
  channel_.Send(WithholdingTaintWrite(withhold, access_.api_version(std::string(kDeviceTaintRuleKind))),
                [this](const ApiResponse& response) {
                  // The cluster has no device taints, or Muster may not write them.
                  if (response.status == 404 || response.status == 403) return CreateClaim();
                  Ended(response, response.ok() || response.status == 409);
                });
}

void Withholder::CreateClaim() {
  const WithholdingClaim claim = PlanWithholdingClaim(queue_.front(), access_.client.config().default_namespace,
                                                      access_.api_version(std::string(kResourceClaimKind)));
  const auto allocate = [this, claim](const ApiResponse& before) {
    if (!before.ok() && before.status != 409) return Ended(before, false);
    channel_.Send(claim.allocate, [this](const ApiResponse& allocated) { Ended(allocated, allocated.ok()); });
  };
  channel_.Send(claim.create, [this, claim, allocate](const ApiResponse& created) {
    if (created.status == 409 && queue_.front().again) return channel_.Send(claim.deallocate, allocate);
    allocate(created);
  });
}

void Withholder::Ended(const ApiResponse& response, bool done) {
  const Withhold& withhold = queue_.front();
  const std::string task = withhold.device
                               ? fmt::format("withhold device {} from other schedulers", withhold.device->Key())
                               : "remove " + withhold.marker.Key();
  if (done) {
    spdlog::debug("done: {}", task);
  } else {
    complaints_.Log(fmt::format("could not {}: {}", task, response.Message()));
    if (response.transient())
      return retry_.Start(BackoffAfter(++failures_, std::chrono::seconds(30)), [this] { SendFirst(); });
  }
  failures_ = 0;
  queue_.pop_front();
  if (!queue_.empty()) SendFirst();
}

}  // namespace muster
