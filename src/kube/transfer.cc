#include "kube/transfer.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdlib>
#include <initializer_list>
#include <new>
#include <utility>

#include "formats/document.h"
#include "kube/protobuf_bodies.h"

namespace muster {
namespace {

std::string UrlPart(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url, part, &text, flags);
  const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
  return text != nullptr ? text : "";
}

std::string FirstSetVariable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return {};
}

void SetBlob(CURL* handle, CURLoption option, const std::string& bytes) {
  curl_blob blob{.data = const_cast<char*>(bytes.data()), .len = bytes.size(), .flags = CURL_BLOB_NOCOPY};
  curl_easy_setopt(handle, option, &blob);
}

// Exec plugins must not inherit connections.
int CloseOnExec(void* /*unused*/, curl_socket_t socket, curlsocktype /*purpose*/) {
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  return CURL_SOCKOPT_OK;
}

std::optional<std::string_view> TakeLine(std::string_view& stream) {
  const size_t end = stream.find('\n');
  if (end == std::string_view::npos) return std::nullopt;
  return std::exchange(stream, stream.substr(end + 1)).substr(0, end);
}

// A frame follows its length, which has four bytes, the highest first.
std::optional<std::string_view> TakeFrame(std::string_view& stream) {
  constexpr size_t kHeader = 4;
  size_t length = 0;
  for (const unsigned char byte : stream.substr(0, kHeader)) length = length << 8 | byte;
  if (stream.size() < kHeader + length) return std::nullopt;
  return std::exchange(stream, stream.substr(kHeader + length)).substr(kHeader, length);
}

}  // namespace

Endpoint::Endpoint(const ClusterConfig& config) : config(config) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (const CURLUcode code = curl_url_set(url.get(), CURLUPART_URL, config.server.c_str(), 0); code != CURLUE_OK) {
    throw InputError(fmt::format("the server \"{}\" is not a URL: {}", config.server, curl_url_strerror(code)));
  }
  const std::string host = UrlPart(url.get(), CURLUPART_HOST);
  const std::string port = UrlPart(url.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT);
  const bool loopback = host == "localhost" || host == "[::1]" ||
                        (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
  encrypted = UrlPart(url.get(), CURLUPART_SCHEME) == "https";
  compress = !loopback && !config.disable_compression;
  proxy = config.proxy_url;
  if (proxy.empty() && !loopback) {
    proxy =
        encrypted ? FirstSetVariable({"HTTPS_PROXY", "https_proxy"}) : FirstSetVariable({"HTTP_PROXY", "http_proxy"});
  }
  if (encrypted && !config.tls_server_name.empty()) {
    curl_url_set(url.get(), CURLUPART_HOST, config.tls_server_name.c_str(), 0);
    connect_to = fmt::format("::{}:{}", host, port);
    host_header = fmt::format("Host: {}:{}", host, port);
  }
  base_url = UrlPart(url.get(), CURLUPART_URL);
  while (base_url.ends_with('/')) base_url.pop_back();
}

Transfer::Transfer(uint64_t id, const ApiRequest& request, const Endpoint& endpoint,
                   std::shared_ptr<const Credentials> credentials, std::shared_ptr<Connections> connections,
                   std::function<void()> on_data)
    : id_(id),
      credentials_(std::move(credentials)),
      connections_(std::move(connections)),
      on_data_(std::move(on_data)),
      handle_(curl_easy_init()) {
  if (handle_ == nullptr) throw std::bad_alloc();
  body_.reserve(request.expected_bytes);
  curl_easy_setopt(handle_, CURLOPT_PRIVATE, this);
  curl_easy_setopt(handle_, CURLOPT_URL, (endpoint.base_url + request.path).c_str());
  curl_easy_setopt(handle_, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  curl_easy_setopt(handle_, CURLOPT_ERRORBUFFER, error_.data());
  curl_easy_setopt(handle_, CURLOPT_WRITEFUNCTION, OnBody);
  curl_easy_setopt(handle_, CURLOPT_WRITEDATA, this);
  if (request.method != "GET") {
    curl_easy_setopt(handle_, CURLOPT_CUSTOMREQUEST, request.method.c_str());
    curl_easy_setopt(handle_, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
    curl_easy_setopt(handle_, CURLOPT_POSTFIELDS, request.body.c_str());
  } else if (endpoint.compress && !request.on_event) {
    curl_easy_setopt(handle_, CURLOPT_ACCEPT_ENCODING, "gzip");
  }
  SetRoute(endpoint);
  SetTls(endpoint.config);
  SetHeaders(request, endpoint);
  connections_->Add(handle_);
}

Transfer::~Transfer() {
  connections_->Remove(handle_);
  curl_easy_cleanup(handle_);
}

void Transfer::SetRoute(const Endpoint& endpoint) {
  curl_easy_setopt(handle_, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle_, CURLOPT_PIPEWAIT, endpoint.encrypted ? 1L : 0L);
  curl_easy_setopt(handle_, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(handle_, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(handle_, CURLOPT_SOCKOPTFUNCTION, CloseOnExec);
  curl_easy_setopt(handle_, CURLOPT_PROXY, endpoint.proxy.c_str());
  if (!endpoint.config.proxy_url.empty()) curl_easy_setopt(handle_, CURLOPT_NOPROXY, "");
  if (!endpoint.connect_to.empty()) {
    connect_to_.reset(curl_slist_append(nullptr, endpoint.connect_to.c_str()));
    curl_easy_setopt(handle_, CURLOPT_CONNECT_TO, connect_to_.get());
  }
}

void Transfer::SetTls(const ClusterConfig& config) {
  curl_easy_setopt(handle_, CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  if (config.insecure_skip_tls_verify) {
    curl_easy_setopt(handle_, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(handle_, CURLOPT_SSL_VERIFYHOST, 0L);
  }
  if (config.insecure_skip_tls_verify || !config.ca_pem.empty()) {
    curl_easy_setopt(handle_, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(handle_, CURLOPT_CAPATH, nullptr);
  }
  if (!config.ca_pem.empty()) SetBlob(handle_, CURLOPT_CAINFO_BLOB, config.ca_pem);
  if (!credentials_->cert_pem.empty()) {
    SetBlob(handle_, CURLOPT_SSLCERT_BLOB, credentials_->cert_pem);
    SetBlob(handle_, CURLOPT_SSLKEY_BLOB, credentials_->key_pem);
  }
}

void Transfer::SetHeaders(const ApiRequest& request, const Endpoint& endpoint) {
  const auto add = [&](const std::string& line) {
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  };
  add("User-Agent: muster");
  add("Accept: " + request.accept);
  add("Expect:");
  if (request.method != "GET") add("Content-Type: " + request.content_type);
  if (!endpoint.host_header.empty()) add(endpoint.host_header);
  // As with kubectl, secrets never travel in the clear.
  if (endpoint.encrypted && !credentials_->authorization.empty()) add("Authorization: " + credentials_->authorization);
  for (const auto& [name, value] : endpoint.config.impersonation) add(name + ": " + value);
  curl_easy_setopt(handle_, CURLOPT_HTTPHEADER, headers_.get());
}

uint64_t Transfer::IdOf(CURL* handle) {
  void* self = nullptr;
  curl_easy_getinfo(handle, CURLINFO_PRIVATE, &self);
  return static_cast<Transfer*>(self)->id_;
}

size_t Transfer::OnBody(char* data, size_t size, size_t count, void* self) {
  auto* transfer = static_cast<Transfer*>(self);
  transfer->body_.append(data, size * count);
  if (transfer->on_data_) transfer->on_data_();
  return size * count;
}

int Transfer::Status() const {
  long status = 0;
  curl_easy_getinfo(handle_, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

bool Transfer::IsProtobuf() const {
  const char* type = nullptr;
  curl_easy_getinfo(handle_, CURLINFO_CONTENT_TYPE, &type);
  return type != nullptr && std::string_view(type).starts_with(kProtobufMediaType);
}

std::optional<std::string> Transfer::TakeEvent() {
  if (Status() != 200) return std::nullopt;
  std::string_view rest = std::string_view(body_).substr(taken_);
  const std::optional<std::string_view> event = IsProtobuf() ? TakeFrame(rest) : TakeLine(rest);
  if (!event) {
    body_.erase(0, std::exchange(taken_, 0));
    return std::nullopt;
  }
  taken_ = body_.size() - rest.size();
  return std::string(*event);
}

ApiResponse Transfer::TakeResponse(CURLcode result) {
  if (result != CURLE_OK) {
    const bool untrusted = result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
    // libcurl sends again by itself when a reused connection dies, so only a count of bytes proves that none left.
    long request_bytes = 0;
    curl_easy_getinfo(handle_, CURLINFO_REQUEST_SIZE, &request_bytes);
    const bool unconnected = untrusted || result == CURLE_COULDNT_CONNECT || result == CURLE_COULDNT_RESOLVE_HOST;
    return {.error = error_[0] != '\0' ? error_.data() : curl_easy_strerror(result),
            .sent = !unconnected || request_bytes > 0,
            .untrusted = untrusted};
  }
  ApiResponse response{.status = Status(), .body = std::move(body_)};
  curl_off_t seconds = 0;
  curl_easy_getinfo(handle_, CURLINFO_RETRY_AFTER, &seconds);
  if (seconds > 0) response.retry_after = std::min(std::chrono::seconds(seconds), std::chrono::seconds(60));
  return response;
}

}  // namespace muster
