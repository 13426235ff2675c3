#pragma once

#include <deque>
#include <optional>

#include "kube/informer.h"

namespace muster {

// Informers that notice within seconds when an optional resource starts to be served. One watch on the names of
// CustomResourceDefinitions tells them; where that is forbidden, they poll.
class InformerSet {
 public:
  explicit InformerSet(ApiClient& client) : client_(client), start_(client.loop()) {}

  // The informer lives as long as the set.
  Informer& Add(WatchedResource resource, InformerHandlers handlers);
  bool synced() const;

 private:
  void WatchDefinitions();

  ApiClient& client_;
  std::deque<Informer> informers_;
  Timer start_;
  std::optional<Informer> definitions_;
};

}  // namespace muster
