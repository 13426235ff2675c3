#include "kube/informer_set.h"

#include <algorithm>
#include <utility>

namespace muster {

using namespace std::chrono_literals;

Informer& InformerSet::Add(WatchedResource resource, InformerHandlers handlers) {
  // Definitions can be large, and the first lists should not wait behind them.
  if (resource.optional && !definitions_) start_.Start(1s, [this] { WatchDefinitions(); });
  return informers_.emplace_back(client_, std::move(resource), std::move(handlers));
}

bool InformerSet::synced() const { return std::ranges::all_of(informers_, &Informer::synced); }

void InformerSet::WatchDefinitions() {
  const auto changed = [this](const Json& definition) {
    for (Informer& informer : informers_) {
      if (informer.resource().Name() == definition["metadata"]["name"].String()) informer.Expect();
    }
  };
  const auto synced = [this] {
    if (definitions_->access() != Informer::Access::kServed) return definitions_->set_poll_interval(1min);
    // Polling is left to notice what no definition announces: a new permission, or a built-in API turned on.
    for (Informer& informer : informers_) informer.set_poll_interval(1min);
  };
  definitions_.emplace(client_,
                       WatchedResource{.group = "apiextensions.k8s.io",
                                       .plural = "customresourcedefinitions",
                                       .optional = true,
                                       .metadata_only = true,
                                       .page_size = 50},
                       InformerHandlers{.changed = changed, .synced = synced});
}

}  // namespace muster
