#include "kube/request.h"

#include <fmt/format.h>

#include "formats/json.h"
#include "kube/protobuf_bodies.h"

namespace muster {

std::string ApiResponse::Message() const {
  if (status == 0) return error;
  std::string message;
  try {
    JsonParser parser;
    message = parser.Parse(IsProtobufBody(body) ? StatusAsJson(body) : body)["message"].String();
  } catch (const std::runtime_error&) {
    constexpr size_t kLongestQuote = 200;
    message = body.substr(0, std::min(kLongestQuote, body.find_first_of("\r\n")));
  }
  return fmt::format("{} (HTTP {})", message.empty() ? "no message" : message, status);
}

}  // namespace muster
