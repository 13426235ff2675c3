#pragma once

#include <string>
#include <string_view>

#include "model/time.h"

namespace muster {

// As in a URL: an IPv6 address gets brackets.
std::string HostAndPort(std::string_view ip, int port);
// Without a port or brackets. Empty if `url` is not one.
std::string HostOfUrl(const std::string& url);

// Blocking calls to servers on this node. They use no proxy, follow no redirect and take at most 8 MiB.
// Both throw std::runtime_error unless the answer is 200.

std::string FetchText(const std::string& url, Duration timeout);

// A unary gRPC call with an empty request. Returns the serialised reply.
std::string CallGrpc(const std::string& socket_path, const std::string& method, Duration timeout);

}  // namespace muster
