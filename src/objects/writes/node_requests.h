#pragma once

#include <string>
#include <vector>

#include "model/node_request.h"
#include "objects/writes/write.h"

namespace muster {

// Where requests for nodes are kept: in Muster's own namespace, so that no user can edit one or is charged for one.
struct NodeRequestHome {
  std::string ns;
  std::string api_version;  // Of ProvisioningRequest; empty if the cluster does not serve it.
};

// Each list is to be sent in order. Any of its writes may have been made before.
std::vector<Write> NodeRequestWrites(const NodeRequest& request, const NodeRequestHome& home);
std::vector<Write> NodeRequestDeletions(const std::string& name, const NodeRequestHome& home);

}  // namespace muster
