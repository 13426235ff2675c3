#include "cli/live/cluster_copy.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "cli/live/options.h"
#include "formats/table.h"
#include "kube/encoding.h"
#include "kube/protobuf_bodies.h"
#include "objects/fields.h"
#include "objects/gangs/linker.h"
#include "objects/kinds.h"
#include "scheduler/wall_clock.h"
#include "simulator/manifest.h"

namespace muster {
namespace {

bool ShapesNewPods(const Kind& kind) {
  return kind.blueprint || kind.name == "PriorityClass" || kind.name == "ResourceClaimTemplate" ||
         kind.name == "StorageClass";
}

bool DescribesJobs(const Kind& kind) {
  return kind.read != nullptr && (kind.expand != nullptr || kind.derive != nullptr || kind.name.ends_with("PodGroup"));
}

std::vector<ObjectRef> ControllersOf(const Json& pod) {
  std::vector<ObjectRef> controllers;
  for (const Json& owner : pod["metadata"]["ownerReferences"].Items()) {
    const std::string name(owner["name"].String());
    controllers.push_back({.kind = std::string(owner["kind"].String()), .name = name});
    if (owner["kind"].String() == "ReplicaSet" && pod["metadata"]["labels"]["pod-template-hash"])
      controllers.push_back({.kind = "Deployment", .name = name.substr(0, name.rfind('-'))});
  }
  return controllers;
}

PodExtras ExtrasOf(const Json& pod) {
  return {.controllers = ControllersOf(pod),
          .grace_period = std::chrono::seconds(
              std::clamp<int64_t>(pod["spec"]["terminationGracePeriodSeconds"].Int().value_or(30), 0, INT32_MAX)),
          .deletion = ParseTime(pod["metadata"]["deletionTimestamp"].String())};
}

// Lists one kind, page by page, in the first of its versions that is served.
class KindListing {
 public:
  KindListing(RequestGroup& requests, const Kind& kind, std::string ns)
      : requests_(requests), kind_(kind), ns_(std::move(ns)) {
    RequestPage({});
  }

  bool done() const { return done_; }

  void AddTo(ClusterCopy& copy) {
    if (failure_) {
      const std::string name = fmt::format("{}{}{}", kind_.plural, kind_.group.empty() ? "" : ".", kind_.group);
      const bool vital = name == "pods" || name == "nodes";
      if (vital && failure_->status != 403)
        throw std::runtime_error(Printable(fmt::format("cannot list {}: {}", name, failure_->Message())));
      copy.unread.push_back(failure_->status == 403 ? name : fmt::format("{} ({})", name, failure_->Message()));
      copy.usable = copy.usable && !vital;
      return;
    }
    std::ranges::move(part_.objects, std::back_inserter(copy.objects));
    std::ranges::move(part_.admission_manifests, std::back_inserter(copy.admission_manifests));
    copy.extras.merge(part_.extras);
    copy.workloads.merge(part_.workloads);
  }

 private:
  std::string ApiVersion() const {
    return fmt::format("{}{}{}", kind_.group, kind_.group.empty() ? "" : "/", kind_.versions[version_]);
  }

  void RequestPage(std::string_view token) {
    std::string path = fmt::format("/{}/{}{}/{}?limit=10000", kind_.group.empty() ? "api" : "apis", ApiVersion(),
                                   ns_.empty() ? "" : "/namespaces/" + EscapeUrl(ns_), kind_.plural);
    if (!token.empty()) path += "&continue=" + EscapeUrl(token);
    ApiRequest request{.path = std::move(path), .timeout = std::chrono::seconds(70)};
    if (!kind_.protobuf.empty()) request.accept = fmt::format("{},application/json", kProtobufMediaType);
    requests_.Send(std::move(request), [this](ApiResponse response) {
      if (response.ok()) return ReadPage(response.body);
      if (response.status == 404 && ++version_ < kind_.versions.size()) return RequestPage({});
      if (response.status != 404 || !kind_.optional) failure_ = std::move(response);
      done_ = true;
    });
  }

  void ReadPage(const std::string& body) {
    try {
      JsonParser parser;
      const bool encoded = IsProtobufBody(body);
      const Json page = encoded ? parser.Parse(ListHeadAsJson(body)) : parser.Parse(body);
      const std::string token(page["metadata"]["continue"].String());
      if (encoded) {
        for (const std::string_view item : ListItems(body))
          ReadItem(parser.Parse(ProtobufToJson(item, kind_.protobuf)));
      } else {
        for (const Json& item : page["items"].Items()) ReadItem(item);
      }
      if (!token.empty()) return RequestPage(token);
    } catch (const std::runtime_error& error) {
      failure_ = {.error = fmt::format("the list is malformed: {}", error.what())};
    }
    done_ = true;
  }

  void ReadItem(const Json& item) {
    if (kind_.read != nullptr) part_.objects.push_back(ReadLeniently(kind_, item));
    if (kind_.name == "Pod") part_.extras[RefOf(part_.objects.back()).uid] = ExtrasOf(item);
    if (ShapesNewPods(kind_)) part_.admission_manifests.push_back(ManifestOf(item));
    if (const auto* group = DescribesJobs(kind_) ? std::get_if<Group>(&part_.objects.back()) : nullptr) {
      const bool makes_pods =
          !kind_.name.ends_with("PodGroup") && !group->lifecycle.ended && !group->lifecycle.deleting;
      part_.workloads[group->ref.Key()] = {ReadLabels(item["metadata"]["labels"]), makes_pods ? ManifestOf(item) : ""};
    }
  }

  // The items of a list of a built-in kind do not say what they are.
  std::string ManifestOf(const Json& item) const {
    if (item["kind"]) return item.Dump();
    return fmt::format(R"({{"apiVersion":"{}","kind":"{}",{})", ApiVersion(), kind_.name, item.Dump().substr(1));
  }

  RequestGroup& requests_;
  const Kind& kind_;
  std::string ns_;
  size_t version_ = 0;
  ClusterCopy part_;
  std::optional<ApiResponse> failure_;
  bool done_ = false;
};

// In the same order, each in the last form that the linker gave it.
std::vector<Object> AllLinked(std::vector<Object> objects) {
  std::vector<Object> linked;
  linked.reserve(objects.size());
  boost::unordered_flat_map<std::string, size_t> places;
  GangLinker linker([&](Object object) {
    const auto [at, is_new] = places.emplace(RefOf(object).Key(), linked.size());
    (is_new ? linked.emplace_back() : linked[at->second]) = std::move(object);
  });
  for (Object& object : objects) linker.Set(std::move(object));
  return linked;
}

}  // namespace

void ClusterCopy::RequireUsable() const {
  if (!usable) {
    throw std::runtime_error(
        "you may not list pods and nodes across the cluster, which this needs. `muster jobs` and `explain` can do with "
        "rights in your own namespace.");
  }
  if (unread.empty()) return;
  PrintNote(fmt::format("you may not list {} across the cluster, so the answer leaves those out and may be wrong",
                        Abridged(unread, unread.size())));
}

std::map<std::string, const Group*> ClusterCopy::GroupsByKey() const {
  std::map<std::string, const Group*> groups;
  for (const Object& object : objects) {
    if (const auto* group = std::get_if<Group>(&object)) groups[group->ref.Key()] = group;
  }
  return groups;
}

Blueprints ClusterCopy::blueprints() const {
  Blueprints found;
  JsonParser parser;
  for (const std::string& json : admission_manifests) {
    const Manifest manifest = IdentifyManifest(parser.Parse(json));
    if (manifest.kind->blueprint) found[manifest.ref.Key()] = json;
  }
  return found;
}

ClusterCopy CopyCluster(ApiClient& client, const std::string& ns) {
  RequestGroup requests(client);
  std::deque<KindListing> listings;
  for (const Kind& kind : AllKinds()) {
    const bool wanted =
        ns.empty() ? kind.read != nullptr || ShapesNewPods(kind) : kind.name == "Pod" || DescribesJobs(kind);
    if (wanted) listings.emplace_back(requests, kind, ns);
  }
  client.loop().RunUntil([&] { return std::ranges::all_of(listings, &KindListing::done); });
  ClusterCopy copy;
  for (KindListing& listing : listings) listing.AddTo(copy);
  copy.objects = AllLinked(std::move(copy.objects));
  return copy;
}

Engine EngineOver(ClusterCopy copy, Settings settings) {
  Engine engine(std::move(settings));
  for (Object& object : copy.objects) engine.Set(std::move(object));
  std::ignore = engine.Decide(WallTime());
  return engine;
}

}  // namespace muster
