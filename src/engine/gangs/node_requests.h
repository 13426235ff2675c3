#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/gangs/gang.h"
#include "model/node_request.h"
#include "model/pod.h"
#include "model/time.h"

namespace muster {

// What the autoscaler has been asked for, and what has come of it. Each gang or reservation has one request at most.
struct NodeRequests {
  struct Open {
    std::string name;
    Time since;
    Gang* gang = nullptr;               // Null for a reservation, and once the gang has gone.
    std::vector<uint64_t> older_nodes;  // The hashes of their names, ascending.

    bool CameLater(std::string_view node) const { return !std::ranges::binary_search(older_nodes, StableHashOf(node)); }
  };

  // By OwnerKeyOf.
  std::map<std::string, Open> open;
  std::map<std::string, ScaleUpFailure> failures;

  // As the API server shows them.
  std::map<std::string, NodeRequestRecord> records;  // By their own names.
  std::map<std::string, NodeRequestAnswer> answers;  // By request.
  std::set<std::string> marked_nodes;                // Those that have a mark of Muster's for an autoscaler.
  uint64_t answers_seen = 0;
};

// The same under any leader.
inline std::string OwnerKeyOf(const Gang& gang) {
  return gang.key.empty() ? gang.members[0]->pod.ref.Key() + '/' + gang.members[0]->pod.ref.uid : gang.key;
}

}  // namespace muster
