#include "cli/live/stored_usage.h"

#include <fmt/format.h>

#include <stdexcept>

#include "cli/live/options.h"
#include "formats/table.h"
#include "kube/encoding.h"
#include "objects/queues/usage_records.h"

namespace muster {
namespace {

// False if that is forbidden.
bool ListUsage(ApiClient& client, const std::string& collection, std::vector<UsageRecord>& records) {
  JsonParser parser;
  std::string token;
  do {
    const ApiResponse response =
        client.Call({.path = fmt::format("/apis/muster.dev/v1/{}?limit=50{}", collection,
                                         token.empty() ? "" : "&continue=" + EscapeUrl(token))});
    if (response.status == 403) return false;
    if (response.status == 404) {
      throw std::runtime_error(
          "the cluster stores no usage, as it lacks Muster's CRDs for that. Run: kubectl apply --server-side -f "
          "deploy/chart/crds/");
    }
    if (!response.ok()) throw std::runtime_error(Printable("cannot list usage: " + response.Message()));
    const Json page = parser.Parse(response.body);
    for (const Json& item : page["items"].Items()) {
      try {
        records.push_back(ReadUsageRecord(item));
      } catch (const FieldError& error) {
        throw std::runtime_error(
            Printable(fmt::format("cannot read {}: {}", item["metadata"]["name"].String(), error.Describe(item))));
      }
    }
    token = page["metadata"]["continue"].String();
  } while (!token.empty());
  return true;
}

}  // namespace

StoredUsage ReadStoredUsage(ApiClient& client, const std::string& ns, bool may_narrow) {
  StoredUsage stored{.ns = ns};
  if (ListUsage(client, "usagerecords", stored.records)) {
    for (UsageRecord& record : stored.records)
      std::erase_if(record.rows, [&](const UsageRecord::Row& row) { return !ns.empty() && row.key.ns != ns; });
    return stored;
  }
  if (ns.empty() && !may_narrow)
    throw std::runtime_error(
        "you may not list usagerecords.muster.dev, which have the usage of all namespaces. Name yours with -n.");
  if (ns.empty()) stored.ns = client.config().default_namespace;
  if (!ListUsage(client, fmt::format("namespaces/{}/namespaceusages", EscapeUrl(stored.ns)), stored.records)) {
    throw std::runtime_error(Printable(fmt::format(
        "you may not list namespaceusages.muster.dev in namespace {}. Name yours with -n, or ask for that permission.",
        stored.ns)));
  }
  if (ns.empty()) PrintNote(fmt::format("you may not see all namespaces, so this is the usage of {} alone", stored.ns));
  return stored;
}

}  // namespace muster
