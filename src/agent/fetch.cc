#include "agent/fetch.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <memory>
#include <stdexcept>

namespace muster {
namespace {

using CurlHandle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

size_t AppendBounded(char* data, size_t /*size*/, size_t count, void* target) {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + count > size_t{8} << 20) return 0;
  body.append(data, count);
  return count;
}

std::string Perform(CURL* curl, const std::string& url, const std::string& name, Duration timeout) {
  std::string body;
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(timeout.count()));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, AppendBounded);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
  CURLcode result = curl_easy_perform(curl);
  if (result == CURLE_WRITE_ERROR) throw std::runtime_error(name + ": the answer is larger than 8 MiB");
  if (result != CURLE_OK) throw std::runtime_error(fmt::format("{}: {}", name, curl_easy_strerror(result)));
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status != 200) throw std::runtime_error(fmt::format("{}: HTTP status {}", name, status));
  return body;
}

}  // namespace

std::string HostAndPort(std::string_view ip, int port) {
  return ip.find(':') == std::string_view::npos ? fmt::format("{}:{}", ip, port) : fmt::format("[{}]:{}", ip, port);
}

std::string HostOfUrl(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  char* text = nullptr;
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_GUESS_SCHEME) != CURLUE_OK ||
      curl_url_get(parsed.get(), CURLUPART_HOST, &text, 0) != CURLUE_OK) {
    return {};
  }
  std::string host = text;
  curl_free(text);
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

std::string FetchText(const std::string& url, Duration timeout) {
  CurlHandle curl(curl_easy_init(), curl_easy_cleanup);
  return Perform(curl.get(), url, url, timeout);
}

std::string CallGrpc(const std::string& socket_path, const std::string& method, Duration timeout) {
  // A gRPC message follows a byte that says whether it is compressed, and its length in four bytes.
  static constexpr char kEmptyMessage[5] = {};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(curl_slist_append(nullptr, "content-type: application/grpc"), "te: trailers"),
      curl_slist_free_all);
  CurlHandle curl(curl_easy_init(), curl_easy_cleanup);
  curl_easy_setopt(curl.get(), CURLOPT_UNIX_SOCKET_PATH, socket_path.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE));
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, kEmptyMessage);
  curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDSIZE, static_cast<long>(sizeof kEmptyMessage));
  std::string body = Perform(curl.get(), "http://localhost/" + method, socket_path, timeout);

  // A call that fails has its status in a trailer, and no message.
  size_t length = 0;
  for (size_t i = 1; i < sizeof kEmptyMessage && i < body.size(); ++i) {
    length = length << 8 | static_cast<unsigned char>(body[i]);
  }
  if (body.size() != sizeof kEmptyMessage + length || body[0] != 0) {
    throw std::runtime_error(fmt::format("{}: {} gave no usable reply", socket_path, method));
  }
  return body.substr(sizeof kEmptyMessage);
}

}  // namespace muster
