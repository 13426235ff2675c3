#pragma once

#include <string>

#include "model/time.h"

namespace muster {

// Blocking calls to servers on this node. They use no proxy, follow no redirect and take at most 8 MiB.
// Both throw std::runtime_error unless the answer is 200.

std::string FetchText(const std::string& url, Duration timeout);

// A unary gRPC call with an empty request. Returns the serialised reply.
std::string CallGrpc(const std::string& socket_path, const std::string& method, Duration timeout);

}  // namespace muster
