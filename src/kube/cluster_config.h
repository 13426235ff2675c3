#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace muster {

// A program that prints credentials, as the managed clusters use.
struct ExecPlugin {
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  std::vector<std::string> env;  // NAME=value
  std::string install_hint;
  bool may_use_terminal = false;
  bool needs_terminal = false;
  std::string cluster_json;  // `spec.cluster` of KUBERNETES_EXEC_INFO; empty unless it asks for that.
};

// Where an API server is and how to prove who we are. It holds secrets: never log it.
struct ClusterConfig {
  std::string server;  // `https://host:port`, perhaps with a path prefix.
  std::string ca_pem;  // Empty trusts the system's authorities.
  std::string tls_server_name;
  bool insecure_skip_tls_verify = false;
  std::string proxy_url;  // Empty follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
  bool disable_compression = false;

  // A file is read again as it rotates, and then replaces the value beside it.
  std::string token;
  std::string token_file;
  std::string client_cert_pem;
  std::string client_cert_file;
  std::string client_key_pem;
  std::string client_key_file;
  std::string username;
  std::string password;
  std::optional<ExecPlugin> exec;
  std::vector<std::pair<std::string, std::string>> impersonation;  // Header names and values.

  std::string default_namespace = "default";
};

struct ConfigSource {
  std::string kubeconfig;  // --kubeconfig
  std::string context;     // --context
  std::string service_account_dir = "/var/run/secrets/kubernetes.io/serviceaccount";
};

// As kubectl: the named file, else the files in KUBECONFIG merged, else ~/.kube/config, else the pod's service
// account. Throws InputError.
ClusterConfig LoadClusterConfig(const ConfigSource& source);

}  // namespace muster
