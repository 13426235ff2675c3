#pragma once

// The API server's protobuf answers, as the JSON that it would have sent. Bad bytes throw ProtobufError.

#include <string>
#include <string_view>
#include <vector>

#include "formats/protobuf.h"

namespace muster {

inline constexpr std::string_view kProtobufMediaType = "application/vnd.kubernetes.protobuf";

// A server may answer in JSON all the same, as some proxies do.
bool IsProtobufBody(std::string_view body);
bool IsProtobufEvent(std::string_view event);

// A list without its items, and those items still encoded: they are best converted one at a time.
std::string ListHeadAsJson(std::string_view body);
std::vector<std::string_view> ListItems(std::string_view body);

std::string StatusAsJson(std::string_view body);
// One event of a watch, without the length before it.
std::string EventAsJson(std::string_view event, ProtoSchema object);

}  // namespace muster
