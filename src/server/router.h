#pragma once

#include <map>
#include <string>
#include <string_view>

#include "server/server.h"

namespace muster {

// The part of Server that needs no socket.
class Router {
 public:
  void Add(std::string method, std::string path, Server::Handler handler);
  // Fills the request's path and query from `target`, then calls its handler. Never throws what a handler throws.
  ServerResponse Answer(std::string_view target, ServerRequest request) const;

 private:
  using ByMethod = std::map<std::string, Server::Handler>;
  const ByMethod* Find(const std::string& path) const;

  std::map<std::string, ByMethod> routes_;
};

}  // namespace muster
