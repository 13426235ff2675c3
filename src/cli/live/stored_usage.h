#pragma once

#include <string>
#include <vector>

#include "kube/client.h"
#include "model/usage.h"

namespace muster {

struct StoredUsage {
  std::vector<UsageRecord> records;
  std::string ns;  // The one namespace that their rows are of; empty for all.
};

// The usage of `ns`, or of the whole cluster if that is empty. Someone who may not list UsageRecords gets the copies in
// `ns` or, with `may_narrow`, in the namespace of their context. Throws with what to do if there is no answer.
StoredUsage ReadStoredUsage(ApiClient& client, const std::string& ns, bool may_narrow);

}  // namespace muster
