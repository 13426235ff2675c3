#include "kube/credentials.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <stdexcept>

#include "formats/document.h"
#include "kube/encoding.h"
#include "kube/plugin_run.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kNoExpiry = 24h * 365;

std::string Bearer(std::string_view token) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = token.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  token = token.substr(first, token.find_last_not_of(kSpace) - first + 1);
  if (token.find_first_of("\r\n") != std::string_view::npos) throw std::runtime_error("the token has several lines");
  return "Bearer " + std::string(token);
}

// A little less than the time left, so that no request arrives with a token that expired on the way.
SteadyClock::duration LifetimeUntil(const Json& timestamp) {
  if (!timestamp) return kNoExpiry;
  const std::string text(timestamp.String());
  std::tm parts{};
  const char* zone = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (zone == nullptr || strptime(zone + std::strspn(zone, ".0123456789"), "%z", &parts) == nullptr) {
    timestamp.Fail("expected an RFC 3339 time");
  }
  const int64_t offset = parts.tm_gmtoff;
  const std::chrono::seconds left(timegm(&parts) - offset - std::time(nullptr));
  return std::clamp(left - std::min(left / 10, 10s), 1s, kNoExpiry);
}

}  // namespace

CredentialSource::CredentialSource(EventLoop& loop, const ClusterConfig& config)
    : loop_(loop),
      config_(config),
      uses_plugin_(config.exec && config.token.empty() && config.token_file.empty()),
      deferred_(loop) {}

CredentialSource::~CredentialSource() = default;

std::shared_ptr<const Credentials> CredentialSource::Current() const {
  return SteadyClock::now() < expiry_ ? current_ : nullptr;
}

void CredentialSource::Refresh(std::function<void(const std::string& error)> done) {
  if (plugin_ || deferred_.pending()) return;
  auto finish = [this, done = std::move(done)](const std::string& output, std::string error) {
    plugin_.reset();
    try {
      if (!uses_plugin_) ReadFiles();
      if (uses_plugin_ && error.empty()) ReadPluginOutput(output);
    } catch (const std::runtime_error& failure) {
      error = failure.what();
    }
    done(error);
  };
  if (uses_plugin_) {
    plugin_ = std::make_unique<PluginRun>(loop_, *config_.exec, std::move(finish));
  } else {
    deferred_.Start(0s, [finish = std::move(finish)] { finish({}, {}); });
  }
}

bool CredentialSource::Reject(const std::shared_ptr<const Credentials>& refused) {
  if (!uses_plugin_ && config_.token_file.empty() && config_.client_cert_file.empty()) return false;
  if (refused == current_) expiry_ = {};
  return true;
}

void CredentialSource::ReadFiles() {
  Credentials fresh{
      .authorization = Bearer(config_.token), .cert_pem = config_.client_cert_pem, .key_pem = config_.client_key_pem};
  if (fresh.authorization.empty() && !config_.username.empty()) {
    fresh.authorization = "Basic " + EncodeBase64(config_.username + ':' + config_.password);
  }
  try {
    if (!config_.client_cert_file.empty()) fresh.cert_pem = ReadTextFile(config_.client_cert_file);
    if (!config_.client_key_file.empty()) fresh.key_pem = ReadTextFile(config_.client_key_file);
    if (!config_.token_file.empty()) {
      const std::string bearer = Bearer(ReadTextFile(config_.token_file));
      if (bearer.empty()) throw InputError(config_.token_file + ": the token file is empty");
      fresh.authorization = bearer;
    }
  } catch (const InputError&) {
    // A file that is being replaced may be missing or empty for a moment.
    if (current_) return Adopt(*current_, 1s);
    if (config_.token.empty()) throw;
  }
  Adopt(std::move(fresh), 1min);
}

void CredentialSource::ReadPluginOutput(const std::string& output) {
  const auto fail = [&](std::string_view cause) {
    throw std::runtime_error(fmt::format("the credential plugin {} {}", config_.exec->command, cause));
  };
  JsonParser parser;
  // These errors' own texts may quote a secret.
  try {
    const Json root = parser.Parse(output);
    if (root["apiVersion"].String() != config_.exec->api_version)
      fail("did not answer in " + config_.exec->api_version);
    const Json status = root["status"];
    if (status["token"].String().empty() && !(status["clientCertificateData"] && status["clientKeyData"])) {
      fail("gave neither a token nor a certificate and key");
    }
    if (!status["clientCertificateData"]) ReadFiles();
    Credentials fresh = current_ ? *current_ : Credentials{};
    fresh.authorization = Bearer(status["token"].String());
    fresh.cert_pem = status["clientCertificateData"].String(fresh.cert_pem);
    fresh.key_pem = status["clientKeyData"].String(fresh.key_pem);
    Adopt(std::move(fresh), LifetimeUntil(status["expirationTimestamp"]));
  } catch (const JsonSyntaxError&) {
    fail("did not print JSON");
  } catch (const FieldError&) {
    expiry_ = {};
    fail("did not print a valid ExecCredential");
  }
}

void CredentialSource::Adopt(Credentials credentials, SteadyClock::duration lifetime) {
  current_ = std::make_shared<const Credentials>(std::move(credentials));
  expiry_ = SteadyClock::now() + lifetime;
}

}  // namespace muster
