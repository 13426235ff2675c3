#include "scheduler/cluster_feed.h"

#include <memory>
#include <utility>

#include "objects/gangs/linker.h"
#include "objects/kinds.h"

namespace muster {
namespace {

WatchedResource ResourceOf(const Kind& kind) {
  WatchedResource resource{.group = std::string(kind.group),
                           .versions = {kind.versions.begin(), kind.versions.end()},
                           .plural = std::string(kind.plural),
                           .optional = kind.optional,
                           .protobuf = kind.protobuf};
  if (kind.group.empty() && (kind.name == "Pod" || kind.name == "Node")) {
    resource.busy = true;
    resource.watch_period = std::chrono::seconds(15);
  }
  return resource;
}

FeedHandlers ThroughLinker(FeedHandlers handlers) {
  const auto linker = std::make_shared<GangLinker>(std::move(handlers.set));
  handlers.set = [linker](Object object) { linker->Set(std::move(object)); };
  handlers.remove = [linker, remove = std::move(handlers.remove)](const Object& object) {
    remove(object);
    linker->Remove(RefOf(object));
  };
  return handlers;
}

}  // namespace

ClusterFeed::ClusterFeed(ApiClient& client, FeedHandlers handlers)
    : handlers_(ThroughLinker(std::move(handlers))), resources_(handlers_.set), informers_(client) {
  for (const Kind& kind : AllKinds()) {
    if (kind.read == nullptr || !kind.watchable) continue;
    const auto changed = [this, &kind](const Json& object) { resources_.Set(ReadLeniently(kind, object)); };
    const auto removed = [this, &kind](std::string_view ns, std::string_view name, std::string_view uid) {
      const Object gone = kind.blank({kind.QualifiedName(), std::string(ns), std::string(name), std::string(uid)}, {});
      resources_.Remove(gone);
      handlers_.remove(gone);
    };
    by_kind_[kind.QualifiedName()] =
        &informers_.Add(ResourceOf(kind), {.changed = changed, .removed = removed, .synced = handlers_.synced});
  }
}

void ClusterFeed::CatchUp() {
  by_kind_.at("Pod")->CatchUp();
  by_kind_.at(std::string(kUsageRecordKind))->CatchUp();
}

std::string ClusterFeed::ApiVersion(const std::string& kind) const {
  const auto found = by_kind_.find(kind);
  if (found == by_kind_.end()) return {};
  const Informer& informer = *found->second;
  const std::string& group = informer.resource().group;
  return group.empty() ? informer.version() : group + '/' + informer.version();
}

}  // namespace muster
