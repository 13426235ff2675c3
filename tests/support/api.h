#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/json.h"

namespace muster {

// A JSON value that keeps its document alive.
class ApiObject {
 public:
  explicit ApiObject(std::string_view text);

  Json json() const { return json_; }
  Json operator[](std::string_view key) const { return json_[key]; }
  std::string name() const { return std::string(json_["metadata"]["name"].String()); }
  // `namespace/name`, or the name of a cluster-scoped object.
  std::string key() const;
  std::string uid() const { return std::string(json_["metadata"]["uid"].String()); }
  // The entry of `status.conditions` with this type, or a missing value.
  Json Condition(std::string_view type) const;
  // The objects of a list.
  std::vector<ApiObject> Items() const;

 private:
  std::shared_ptr<JsonParser> parser_;
  Json json_;
};

// Keeps the linker from taking this Api for the one in objects/api.h.
inline namespace support {

// Blocking calls to an API server, as an administrator. Use one for each thread.
//
// A `kind` is spelled as for kubectl: `pods`, `podgroups.scheduling.volcano.sh`. A `name` is `namespace/name`, or just
// the name in the namespace `default`. Bodies are YAML or JSON. All but Call throw if the server refuses.
class AdminApi {
 public:
  struct Reply {
    int status = 0;  // 0 if the server did not answer.
    std::string body;
    bool ok() const { return status / 100 == 2; }
  };

  explicit AdminApi(const std::string& kubeconfig);
  ~AdminApi();

  // `json` is a merge patch for PATCH.
  Reply Call(const std::string& method, const std::string& path, std::string json = {});
  // As Call, but throws unless it succeeds. Returns the body.
  std::string MustCall(const std::string& method, const std::string& path, std::string json = {});

  // Creates each object in turn or merges it into the one that exists, status included. Waits for a CRD to be served.
  void Apply(std::string_view manifests);
  void ApplyFile(const std::string& path);
  // Returns the object as stored.
  std::string Apply(const Json& object);

  ApiObject Get(const std::string& kind, const std::string& name);
  std::optional<ApiObject> Find(const std::string& kind, const std::string& name);
  // From all namespaces. `query` is such as `labelSelector=a%3Db`.
  std::vector<ApiObject> List(const std::string& kind, const std::string& query = {});

  // These do nothing to an object that is gone.
  void Patch(const std::string& kind, const std::string& name, std::string_view merge_patch);
  void PatchStatus(const std::string& kind, const std::string& name, std::string_view merge_patch);
  // With no grace period.
  void Delete(const std::string& kind, const std::string& name);
  // A bound pod stays, terminating, for its kubelet to remove.
  void DeleteGracefully(const std::string& kind, const std::string& name);

  // Every kind whose objects can be listed and deleted.
  std::vector<std::string> Kinds();

 private:
  struct Resource {
    std::string kind;
    std::string api_version;
    std::string manifest_kind;
    std::string plural;
    bool namespaced = false;
    bool has_status = false;

    std::string Collection(std::string_view in_namespace = {}) const;
    std::string Path(const std::string& name) const;
  };
  struct Connection;

  void Discover();
  void DiscoverVersion(const std::string& api_version);
  Resource AwaitResource(const std::string& what, const std::function<bool(const Resource&)>& matches);
  Resource ResourceOf(const std::string& kind);
  Resource ResourceOf(const Json& object);
  void CallIfExists(const std::string& method, const std::string& path, std::string json);

  std::unique_ptr<Connection> connection_;
  std::vector<Resource> resources_;  // Preferred versions first.
};

}  // namespace support
}  // namespace muster
