#include "kube/cluster_config.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/json.hpp>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <sstream>

#include "formats/document.h"
#include "kube/encoding.h"

namespace muster {
namespace {

namespace fs = std::filesystem;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool FileExists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// A named cluster, user or context, with the file that its relative paths start from.
struct ConfigEntry {
  Document document;
  fs::path directory;
  Json body;

  std::string Path(std::string_view key) const {
    const std::string_view path = body[key].String();
    return path.empty() ? "" : (directory / path).lexically_normal().string();
  }

  std::string Data(std::string_view key) const {
    const std::optional<std::string> bytes = DecodeBase64(body[key].String());
    if (!bytes) body[key].Fail("this is not base64");
    return *bytes;
  }

  // The path of a file that must be readable now, though it is read again later.
  std::string ReadablePath(std::string_view key) const {
    std::string path = Path(key);
    try {
      if (!path.empty()) ReadTextFile(path);
    } catch (const InputError& error) {
      body[key].Fail(error.what());
    }
    return path;
  }

  void ReadInto(ClusterConfig& config, void (*read)(const ConfigEntry&, ClusterConfig&)) const {
    try {
      read(*this, config);
    } catch (const FieldError& error) {
      document.Fail(error);
    }
  }
};

// Kubeconfig files merged: the first to define a name, or the current context, wins.
class MergedConfig {
 public:
  void Add(const std::string& path) {
    files_.push_back(path);
    for (const Document& document : ParseDocuments(ReadTextFile(path), path)) {
      try {
        AddDocument(document, fs::absolute(path).parent_path());
      } catch (const FieldError& error) {
        document.Fail(error);
      }
    }
  }

  const ConfigEntry& Get(const std::string& section, std::string_view name) {
    const auto& entries = sections_[section];
    if (const auto found = entries.find(std::string(name)); found != entries.end()) return found->second;
    std::vector<std::string> known;
    known.reserve(entries.size());
    for (const auto& [other, entry] : entries) known.push_back(other);
    throw InputError(fmt::format("{}: there is no {} named \"{}\"{}{}", Files(), section, name,
                                 known.empty() ? "" : "; there are: ", fmt::join(known, ", ")));
  }

  std::string Files() const { return fmt::to_string(fmt::join(files_, ", ")); }
  const std::string& current_context() const { return current_context_; }

 private:
  void AddDocument(const Document& document, const fs::path& directory) {
    const Json root = document.root();
    if (current_context_.empty()) current_context_ = root["current-context"].Scalar();
    for (const std::string section : {"cluster", "user", "context"}) {
      for (const Json& item : root[section + 's'].Items()) {
        sections_[section].try_emplace(item["name"].Scalar(), ConfigEntry{document, directory, item[section]});
      }
    }
  }

  std::vector<std::string> files_;
  std::string current_context_;
  std::map<std::string, std::map<std::string, ConfigEntry>> sections_;
};

void ReadContextEntry(const ConfigEntry& entry, ClusterConfig& config) {
  if (entry.body["cluster"].Scalar().empty()) entry.body["cluster"].Fail("the context names no cluster");
  entry.body["user"].Scalar();
  if (const std::string ns = entry.body["namespace"].Scalar(); !ns.empty()) config.default_namespace = ns;
}

void ReadClusterEntry(const ConfigEntry& entry, ClusterConfig& config) {
  const Json& cluster = entry.body;
  config.ca_pem = entry.Data("certificate-authority-data");
  if (config.ca_pem.empty()) {
    const std::string path = entry.ReadablePath("certificate-authority");
    if (!path.empty()) config.ca_pem = ReadTextFile(path);
  }
  config.insecure_skip_tls_verify = cluster["insecure-skip-tls-verify"].Bool();
  if (config.insecure_skip_tls_verify && !config.ca_pem.empty()) {
    cluster["insecure-skip-tls-verify"].Fail("this cannot be combined with a certificate authority");
  }
  config.tls_server_name = cluster["tls-server-name"].String();
  config.proxy_url = cluster["proxy-url"].String();
  config.disable_compression = cluster["disable-compression"].Bool();

  config.server = cluster["server"].String();
  if (config.server.empty()) cluster["server"].Fail("the cluster has no server");
  if (config.server.find("://") == std::string::npos) config.server.insert(0, "https://");
  if (!config.server.starts_with("https://") && !config.server.starts_with("http://")) {
    cluster["server"].Fail("expected an https:// or http:// URL");
  }
}

ExecPlugin ReadExecPlugin(const ConfigEntry& entry) {
  const Json exec = entry.body["exec"];
  const std::string_view mode = exec["interactiveMode"].String("IfAvailable");
  ExecPlugin plugin{.api_version = std::string(exec["apiVersion"].String()),
                    .command = std::string(exec["command"].String()),
                    .install_hint = std::string(exec["installHint"].String()),
                    .may_use_terminal = mode != "Never",
                    .needs_terminal = mode == "Always"};
  if (plugin.command.empty()) exec["command"].Fail("the exec plugin has no command");
  if (!plugin.api_version.starts_with("client.authentication.k8s.io/")) {
    exec["apiVersion"].Fail("expected the apiVersion client.authentication.k8s.io/v1 or /v1beta1");
  }
  if (plugin.command.find('/') != std::string::npos) plugin.command = entry.directory / plugin.command;
  for (const Json& arg : exec["args"].Items()) plugin.args.push_back(arg.Scalar());
  for (const Json& pair : exec["env"].Items())
    plugin.env.push_back(pair["name"].Scalar() + '=' + pair["value"].Scalar());
  if (exec["provideClusterInfo"].Bool()) plugin.cluster_json = "{}";
  return plugin;
}

void DescribeClusterToPlugin(const ConfigEntry& entry, ClusterConfig& config) {
  boost::json::object cluster{{"server", config.server}};
  if (!config.ca_pem.empty()) cluster["certificate-authority-data"] = EncodeBase64(config.ca_pem);
  for (const char* key : {"tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression"}) {
    if (entry.body[key]) cluster[key] = boost::json::parse(entry.body[key].Dump());
  }
  for (const Json& extension : entry.body["extensions"].Items()) {
    if (extension["name"].String() != "client.authentication.k8s.io/exec") continue;
    cluster["config"] = boost::json::parse(extension["extension"].Dump());
  }
  config.exec->cluster_json = boost::json::serialize(cluster);
}

void ReadImpersonation(const Json& user, ClusterConfig& config) {
  const auto add = [&](const std::string& header, const Json& value) {
    const std::string text = value.Scalar();
    if (text.find_first_of("\r\n") != std::string::npos) value.Fail("this must be on one line");
    if (!text.empty()) config.impersonation.emplace_back("Impersonate-" + header, text);
  };
  add("User", user["as"]);
  add("Uid", user["as-uid"]);
  for (const Json& group : user["as-groups"].Items()) add("Group", group);
  for (const auto& [key, values] : user["as-user-extra"].Fields()) {
    for (const Json& value : values.Items()) add("Extra-" + EscapeUrl(key), value);
  }
}

void ReadUserEntry(const ConfigEntry& entry, ClusterConfig& config) {
  const Json& user = entry.body;
  config.token = user["token"].Scalar();
  config.token_file = config.token.empty() ? entry.ReadablePath("tokenFile") : entry.Path("tokenFile");
  config.client_cert_pem = entry.Data("client-certificate-data");
  config.client_key_pem = entry.Data("client-key-data");
  if (config.client_cert_pem.empty()) config.client_cert_file = entry.ReadablePath("client-certificate");
  if (config.client_key_pem.empty()) config.client_key_file = entry.ReadablePath("client-key");
  const bool has_cert = !config.client_cert_pem.empty() || !config.client_cert_file.empty();
  if (has_cert && config.client_key_pem.empty() && config.client_key_file.empty()) {
    user.Fail("a client certificate needs client-key or client-key-data");
  }
  for (const auto& [key, pem] : {std::pair("client-certificate-data", &config.client_cert_pem),
                                 std::pair("client-key-data", &config.client_key_pem)}) {
    if (!pem->empty() && pem->find("-----BEGIN") == std::string::npos) user[key].Fail("expected base64 of a PEM block");
  }
  config.username = user["username"].Scalar();
  config.password = user["password"].Scalar();
  if (user["exec"]) config.exec = ReadExecPlugin(entry);
  if (user["auth-provider"]) {
    config.token = user["auth-provider"]["config"]["id-token"].String();
    if (config.token.empty()) user["auth-provider"].Fail("this auth-provider is not supported; use an exec plugin");
  }
  ReadImpersonation(user, config);
}

ClusterConfig ReadContext(MergedConfig& merged, const std::string& name) {
  ClusterConfig config;
  const ConfigEntry& context = merged.Get("context", name);
  context.ReadInto(config, ReadContextEntry);
  const ConfigEntry& cluster = merged.Get("cluster", context.body["cluster"].Scalar());
  cluster.ReadInto(config, ReadClusterEntry);
  if (const std::string user = context.body["user"].Scalar(); !user.empty()) {
    merged.Get("user", user).ReadInto(config, ReadUserEntry);
  }
  if (config.exec && !config.exec->cluster_json.empty()) cluster.ReadInto(config, DescribeClusterToPlugin);
  return config;
}

std::optional<ClusterConfig> InClusterConfig(const fs::path& account) {
  std::string host = Environment("KUBERNETES_SERVICE_HOST");
  const std::string port = Environment("KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty() || !FileExists(account / "token")) return std::nullopt;
  if (host.find(':') != std::string::npos) host = '[' + host + ']';
  ClusterConfig config{.server = fmt::format("https://{}:{}", host, port),
                       .ca_pem = ReadTextFile(account / "ca.crt"),
                       .token_file = account / "token"};
  if (FileExists(account / "namespace")) {
    std::istringstream(ReadTextFile(account / "namespace")) >> config.default_namespace;
  }
  return config;
}

std::vector<std::string> DefaultKubeconfigs() {
  std::vector<std::string> paths;
  std::istringstream list(Environment("KUBECONFIG"));
  for (std::string path; std::getline(list, path, ':');) {
    if (!path.empty()) paths.push_back(path);
  }
  if (paths.empty()) paths.push_back(Environment("HOME") + "/.kube/config");
  return paths;
}

}  // namespace

ClusterConfig LoadClusterConfig(const ConfigSource& source) {
  const bool named = !source.kubeconfig.empty();
  const std::vector<std::string> paths = named ? std::vector{source.kubeconfig} : DefaultKubeconfigs();
  MergedConfig merged;
  for (const std::string& path : paths) {
    if (named || FileExists(path)) merged.Add(path);
  }
  const std::string context = source.context.empty() ? merged.current_context() : source.context;
  if (!named && context.empty()) {
    if (auto config = InClusterConfig(source.service_account_dir)) return *config;
  }
  if (merged.Files().empty()) {
    throw InputError(fmt::format("no kubeconfig at {}, and no pod's service account. Name one with --kubeconfig.",
                                 fmt::join(paths, " or ")));
  }
  if (context.empty()) throw InputError(merged.Files() + ": the kubeconfig has no current-context. Use --context.");
  return ReadContext(merged, context);
}

}  // namespace muster
