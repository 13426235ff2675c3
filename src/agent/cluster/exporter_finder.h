#pragma once

#include <map>
#include <string>
#include <string_view>

#include "agent/sources/exporter.h"

namespace muster {

class ApiClient;
class NodePods;

struct ExporterOptions {
  std::string url;  // If empty, the exporter is the pod on this node that has the namespace and the label.
  std::string ns;
  std::string label_key, label_value;
  int default_port = 0;  // For a pod that declares none.
  std::string hostname;  // What the exporter at `url` calls this node. May be empty.
};

// Whether a host's name and a node's are the same but for case, or for a domain that only one of them has.
bool SameHost(std::string_view a, std::string_view b);

// Finds the exporter of this node's GPUs. Its Service will not do, because that answers for any node.
class ExporterFinder {
 public:
  ExporterFinder(ApiClient& client, const NodePods& pods, std::string node_name, ExporterOptions options);

  // Throws std::runtime_error, and so may the address's check, which must not outlive this object.
  ExporterAddress Find();

 private:
  bool IsThisNode(std::string_view host);
  bool IsNode(std::string_view name);

  ApiClient& client_;
  const NodePods& pods_;
  std::string node_name_;
  ExporterOptions options_;
  bool on_loopback_;
  std::map<std::string, bool, std::less<>> is_node_;
};

}  // namespace muster
