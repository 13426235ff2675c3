#pragma once

#include <functional>
#include <map>
#include <string>

#include "kube/informer_set.h"
#include "model/object.h"
#include "scheduler/resource_filter.h"

namespace muster {

struct FeedHandlers {
  std::function<void(Object object)> set;
  std::function<void(const Object& object)> remove;
  std::function<void()> synced;  // Some kind has caught up.
};

// Watches every kind that the engine reads, and hands over model objects. A malformed one comes with its `problem`.
class ClusterFeed {
 public:
  ClusterFeed(ApiClient& client, FeedHandlers handlers);

  bool synced() const { return informers_.synced(); }
  // Once synced again, it has shown every bind that was made before now.
  void CatchUp();
  // `group/version`, as this cluster serves an ObjectRef::kind. Empty for a kind that is not watched.
  std::string ApiVersion(const std::string& kind) const;

 private:
  FeedHandlers handlers_;
  ResourceFilter resources_;
  InformerSet informers_;
  std::map<std::string, Informer*> by_kind_;
};

}  // namespace muster
