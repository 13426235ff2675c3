#include "scheduler/node_requester.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include "kube/backoff.h"
#include "objects/autoscaling/keys.h"

namespace muster {
namespace {

bool IsDeletion(const Write& write) { return write.method == "DELETE"; }

// Keeps the first `kept` whatever they are.
void DropCreations(std::deque<Write>& writes, int kept) {
  writes.erase(std::remove_if(writes.begin() + kept, writes.end(), std::not_fn(IsDeletion)), writes.end());
}

}  // namespace

NodeRequestHome NodeRequester::Home() const {
  return {access_.client.config().default_namespace, access_.api_version(std::string(kProvisioningRequestKind))};
}

NodeRequester::Errand& NodeRequester::ErrandOf(const std::string& name) {
  return errands_.try_emplace(name, access_.client.loop()).first->second;
}

void NodeRequester::Create(const NodeRequest& request) {
  std::ranges::move(NodeRequestWrites(request, Home()), std::back_inserter(ErrandOf(request.name).writes));
  Pump();
}

void NodeRequester::Delete(const std::string& name) {
  Errand& errand = ErrandOf(name);
  DropCreations(errand.writes, errand.under_way ? 1 : 0);
  std::ranges::move(NodeRequestDeletions(name, Home()), std::back_inserter(errand.writes));
  Pump();
}

// Deletions go first: a placeholder that outlives its gang's start buys a node.
void NodeRequester::Pump() {
  constexpr int kMostUnderWay = 4;
  for (const bool deletions : {true, false}) {
    for (auto& [name, errand] : errands_) {
      if (errand.under_way || under_way_ == kMostUnderWay || IsDeletion(errand.writes.front()) != deletions) continue;
      errand.under_way = true;
      ++under_way_;
      SendFirst(name);
    }
  }
}

void NodeRequester::SendFirst(const std::string& name) {
  channel_.Send(errands_.at(name).writes.front(),
                [this, name](const ApiResponse& response) { Answered(name, response); });
}

void NodeRequester::Answered(const std::string& name, const ApiResponse& response) {
  Errand& errand = errands_.at(name);
  const bool deletes = IsDeletion(errand.writes.front());
  const bool done = response.ok() || response.status == (deletes ? 404 : 409);
  if (!done)
    complaints_.Log(
        fmt::format("could not {} request {} for nodes: {}", deletes ? "delete" : "write", name, response.Message()));
  if (!done && response.transient())
    return errand.retry.Start(BackoffAfter(++errand.failures, std::chrono::seconds(30)),
                              [this, name] { SendFirst(name); });

  const bool lacks_kind = response.status == 404 && errand.writes.front().path.ends_with("/provisioningrequests");
  errand.writes.pop_front();
  errand.under_way = false;
  errand.failures = 0;
  --under_way_;
  if (!done && !deletes) DropCreations(errand.writes, 0);
  if (errand.writes.empty()) errands_.erase(name);
  if (!done && !deletes) {
    refused_({.ref = {std::string(kProvisioningRequestKind), Home().ns, name},
              .state = NodeRequestAnswer::State::kRefused,
              .message = lacks_kind ? "the cluster does not have Cluster Autoscaler's ProvisioningRequest CRD"
                                    : response.Message()});
  }
  Pump();
}

}  // namespace muster
