#include "tests/support/api.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "formats/document.h"
#include "kube/client.h"
#include "tests/support/wait.h"

namespace muster {
namespace {

std::string VersionPath(const std::string& api_version) {
  return api_version == "v1" ? "/api/v1" : "/apis/" + api_version;
}

std::string KeyOf(const Json& object) {
  const std::string_view in_namespace = object["metadata"]["namespace"].String();
  return fmt::format("{}{}{}", in_namespace, in_namespace.empty() ? "" : "/", object["metadata"]["name"].String());
}

std::string_view NamespaceOf(std::string_view name) {
  const size_t slash = name.find('/');
  return slash == std::string_view::npos ? "default" : name.substr(0, slash);
}

std::string AsJson(std::string_view yaml) { return ParseDocuments(yaml, "patch").at(0).root().Dump(); }

std::string BodyOf(AdminApi::Reply reply, const std::string& method, const std::string& path) {
  if (!reply.ok()) throw std::runtime_error(fmt::format("{} {}: {} {}", method, path, reply.status, reply.body));
  return std::move(reply.body);
}

}  // namespace

ApiObject::ApiObject(std::string_view text) : parser_(std::make_shared<JsonParser>()), json_(parser_->Parse(text)) {}

std::string ApiObject::key() const { return KeyOf(json_); }

Json ApiObject::Condition(std::string_view type) const {
  for (const Json& condition : json_["status"]["conditions"].Items()) {
    if (condition["type"].String() == type) return condition;
  }
  return {};
}

std::vector<ApiObject> ApiObject::Items() const {
  std::vector<ApiObject> items;
  for (const Json& item : json_["items"].Items()) items.emplace_back(*this).json_ = item;
  return items;
}

struct AdminApi::Connection {
  explicit Connection(const std::string& kubeconfig) : client(loop, LoadClusterConfig({.kubeconfig = kubeconfig})) {}
  EventLoop loop;
  ApiClient client;
};

AdminApi::AdminApi(const std::string& kubeconfig) : connection_(std::make_unique<Connection>(kubeconfig)) {}

AdminApi::~AdminApi() = default;

AdminApi::Reply AdminApi::Call(const std::string& method, const std::string& path, std::string json) {
  ApiResponse response = connection_->client.Call({
      .method = method,
      .path = path,
      .body = std::move(json),
      .content_type = method == "PATCH" ? "application/merge-patch+json" : "application/json",
      .timeout = kPatience,
  });
  return {response.status, std::move(response.status == 0 ? response.error : response.body)};
}

std::string AdminApi::MustCall(const std::string& method, const std::string& path, std::string json) {
  return BodyOf(Call(method, path, std::move(json)), method, path);
}

void AdminApi::CallIfExists(const std::string& method, const std::string& path, std::string json) {
  Reply reply = Call(method, path, std::move(json));
  if (reply.status != 404) BodyOf(std::move(reply), method, path);
}

void AdminApi::Apply(std::string_view manifests) {
  for (const Document& document : ParseDocuments(manifests, "manifests")) Apply(document.root());
}

void AdminApi::ApplyFile(const std::string& path) { Apply(std::string_view(ReadTextFile(path))); }

std::string AdminApi::Apply(const Json& object) {
  const Resource resource = ResourceOf(object);
  const std::string name = KeyOf(object);
  const std::string collection = resource.Collection(NamespaceOf(name));
  Reply created = Call("POST", collection, object.Dump());
  const bool existed = created.status == 409;
  std::string stored =
      existed ? MustCall("PATCH", resource.Path(name), object.Dump()) : BodyOf(std::move(created), "POST", collection);
  if (resource.plural == "customresourcedefinitions") {
    WaitUntil(name + " is established",
              [&] { return Get(resource.kind, name).Condition("Established")["status"].String() == "True"; });
  } else if (resource.has_status && object["status"] && (existed || resource.kind != "nodes")) {
    stored =
        MustCall("PATCH", resource.Path(name) + "/status", fmt::format(R"({{"status":{}}})", object["status"].Dump()));
  }
  return stored;
}

ApiObject AdminApi::Get(const std::string& kind, const std::string& name) {
  return ApiObject(MustCall("GET", ResourceOf(kind).Path(name)));
}

std::optional<ApiObject> AdminApi::Find(const std::string& kind, const std::string& name) {
  const std::string path = ResourceOf(kind).Path(name);
  Reply reply = Call("GET", path);
  if (reply.status == 404) return std::nullopt;
  return ApiObject(BodyOf(std::move(reply), "GET", path));
}

std::vector<ApiObject> AdminApi::List(const std::string& kind, const std::string& query) {
  return ApiObject(MustCall("GET", ResourceOf(kind).Collection() + "?" + query)).Items();
}

void AdminApi::Patch(const std::string& kind, const std::string& name, std::string_view merge_patch) {
  CallIfExists("PATCH", ResourceOf(kind).Path(name), AsJson(merge_patch));
}

void AdminApi::PatchStatus(const std::string& kind, const std::string& name, std::string_view merge_patch) {
  const Resource resource = ResourceOf(kind);
  CallIfExists("PATCH", resource.Path(name) + (resource.has_status ? "/status" : ""), AsJson(merge_patch));
}

void AdminApi::Delete(const std::string& kind, const std::string& name) {
  CallIfExists("DELETE", ResourceOf(kind).Path(name) + "?gracePeriodSeconds=0&propagationPolicy=Background", {});
}

void AdminApi::DeleteGracefully(const std::string& kind, const std::string& name) {
  CallIfExists("DELETE", ResourceOf(kind).Path(name) + "?propagationPolicy=Background", {});
}

std::vector<std::string> AdminApi::Kinds() {
  Discover();
  std::vector<std::string> kinds;
  for (const Resource& resource : resources_) {
    if (std::find(kinds.begin(), kinds.end(), resource.kind) == kinds.end()) kinds.push_back(resource.kind);
  }
  return kinds;
}

std::string AdminApi::Resource::Collection(std::string_view in_namespace) const {
  if (!namespaced || in_namespace.empty()) return VersionPath(api_version) + "/" + plural;
  return fmt::format("{}/namespaces/{}/{}", VersionPath(api_version), in_namespace, plural);
}

std::string AdminApi::Resource::Path(const std::string& name) const {
  return Collection(NamespaceOf(name)) + "/" + name.substr(name.find('/') + 1);
}

void AdminApi::Discover() {
  resources_.clear();
  DiscoverVersion("v1");
  const ApiObject groups(MustCall("GET", "/apis"));
  for (const Json& group : groups["groups"].Items()) {
    for (const Json& version : group["versions"].Items())
      DiscoverVersion(std::string(version["groupVersion"].String()));
  }
}

void AdminApi::DiscoverVersion(const std::string& api_version) {
  const Reply reply = Call("GET", VersionPath(api_version));
  if (!reply.ok()) return;  // Announced, but not yet served.
  const std::string group_suffix = api_version == "v1" ? "" : "." + api_version.substr(0, api_version.find('/'));
  const ApiObject list(reply.body);
  for (const Json& entry : list["resources"].Items()) {
    const std::vector<std::string> verbs = entry["verbs"].Strings();
    if (std::find(verbs.begin(), verbs.end(), "watch") == verbs.end()) continue;
    const std::string plural(entry["name"].String());
    resources_.push_back({.kind = plural + group_suffix,
                          .api_version = api_version,
                          .manifest_kind = std::string(entry["kind"].String()),
                          .plural = plural,
                          .namespaced = entry["namespaced"].Bool(),
                          .has_status = reply.body.find('"' + plural + "/status\"") != std::string::npos});
  }
}

AdminApi::Resource AdminApi::AwaitResource(const std::string& what,
                                           const std::function<bool(const Resource&)>& matches) {
  const auto find = [&] { return std::find_if(resources_.begin(), resources_.end(), matches); };
  if (find() == resources_.end()) {
    WaitUntil("the server has " + what, [&] {
      Discover();
      return find() != resources_.end();
    });
  }
  return *find();
}

AdminApi::Resource AdminApi::ResourceOf(const std::string& kind) {
  return AwaitResource(kind, [&](const Resource& resource) { return resource.kind == kind; });
}

AdminApi::Resource AdminApi::ResourceOf(const Json& object) {
  const std::string_view api_version = object["apiVersion"].String();
  const std::string_view kind = object["kind"].String();
  return AwaitResource(fmt::format("{} {}", api_version, kind), [&](const Resource& resource) {
    return resource.api_version == api_version && resource.manifest_kind == kind;
  });
}

}  // namespace muster
