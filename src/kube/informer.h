#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "formats/protobuf.h"
#include "kube/client.h"

namespace muster {

struct WatchedResource {
  std::string group;                           // Empty for the core group.
  std::vector<std::string> versions = {"v1"};  // The first that is served is used.
  std::string plural;
  std::string ns;  // Empty for all namespaces.
  std::string field_selector;
  bool optional = false;  // It may be absent or forbidden, which then counts as having no objects.
  bool metadata_only = false;
  // Unless empty, protobuf is asked for, and objects may have only these fields. Requires: they include the
  // namespace, name, uid and resourceVersion.
  ProtoSchema protobuf;
  bool busy = false;    // Its watch gets a connection of its own.
  int page_size = 500;  // At first.
  // The server is asked to end each watch after about this long. One that outlives it by half is taken for dead.
  std::chrono::seconds watch_period{60};

  // `plural.group`, as a CustomResourceDefinition is named.
  std::string Name() const { return group.empty() ? plural : plural + '.' + group; }
};

// Any may be empty. None may destroy the informer.
struct InformerHandlers {
  // Added or changed. The object is valid during the call. When a name is reused, `removed` comes first.
  std::function<void(const Json& object)> changed;
  std::function<void(std::string_view ns, std::string_view name, std::string_view uid)> removed;
  std::function<void()> synced;  // synced() has become true.
};

// Lists a resource, then follows it for as long as it lives, retrying whatever fails. It keeps only each object's
// name, UID and version, which is enough to report what a broken watch missed. Loop thread only.
class Informer {
 public:
  enum class Access : uint8_t { kUnknown, kServed, kAbsent, kForbidden };

  Informer(ApiClient& client, WatchedResource resource, InformerHandlers handlers);

  // Everything that existed at some moment has been reported. False again while a required kind is relisted.
  bool synced() const { return synced_; }
  Access access() const { return access_; }
  const WatchedResource& resource() const { return resource_; }
  // The version that was last served, even while a new list asks for better ones first.
  const std::string& version() const { return resource_.versions[served_index_]; }

  // An absent or forbidden resource is asked for this often.
  void set_poll_interval(std::chrono::seconds interval) { poll_interval_ = interval; }
  // Lists again, so that once synced it reflects every write made before now.
  void CatchUp();
  // There is reason to think that an absent resource is about to be served: ask now, and again shortly.
  void Expect();

 private:
  struct Seen {
    std::string uid;
    size_t version_hash = 0;
    uint32_t listing = 0;  // The last one that it was part of.
  };

  // Not kept once read: the parser's buffers are several times the size of the text.
  struct Page {
    JsonParser parser;
    std::vector<Json> items;
    // Or, for protobuf:
    std::string body;
    std::vector<std::string_view> encoded_items;
  };

  ApiRequest Request(const std::string& query, bool list) const;
  void StartList();
  void RequestPage(std::string_view token);
  size_t PageSize() const;
  void GuardList(const std::function<void()>& read);
  bool AsksForProtobuf() const { return !resource_.protobuf.empty(); }
  void ReadPage(std::string body);
  void ObservePage();
  void ListFailed(const ApiResponse& response);
  void BecomeUnavailable(Access access, const ApiResponse& response);
  void FinishList();
  void StartWatch();
  void ReadEvent(std::string_view bytes);
  void WatchEnded(const ApiResponse& response);
  void RetryAfter(const ApiResponse& failure, void (Informer::*step)());
  void Observe(const Json& object);
  void Forget(const Json& object);
  void ReportRemoved(std::string_view key, const Seen& seen) const;
  void MarkSynced();

  const WatchedResource resource_;
  const InformerHandlers handlers_;
  RequestGroup requests_;
  Timer timer_;
  JsonParser parser_;
  boost::unordered_flat_map<std::string, Seen> seen_;  // By `namespace/name`.
  std::unique_ptr<Page> page_;
  size_t listed_objects_ = 0;
  size_t listed_bytes_ = 0;
  std::string resource_version_;
  size_t version_index_ = 0;
  size_t served_index_ = 0;
  uint32_t listing_ = 0;
  int failures_ = 0;
  int expected_polls_ = 0;
  std::chrono::seconds poll_interval_{5};
  SteadyClock::time_point watch_started_;
  Access access_ = Access::kUnknown;
  bool synced_ = false;
  bool unreachable_ = false;
};

}  // namespace muster
