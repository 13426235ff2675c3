#pragma once

// Turns Kubernetes' protobuf into the JSON that the API server would have sent, less the fields that a schema leaves
// out. The server encodes protobuf several times faster, and the readers of objects need know only JSON.

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

struct ProtoField;
// The fields of a message that are wanted: 64 at most.
using ProtoSchema = std::span<const ProtoField>;

enum class ProtoType : uint8_t {
  // Go sends these even when unset, so like its JSON we leave out "", 0 and false.
  kString,
  kInt,
  kBool,
  // Pointers in Go: they are sent only when set, and then 0 and false are kept.
  kOptionalInt,
  kOptionalBool,
  kTime,
  kMessage,
  kInline,  // A message whose fields JSON shows as its parent's.
  kStrings,
  kMessages,
  kStringMap,
  kQuantityMap,
};

struct ProtoField {
  uint32_t number = 0;    // As in the API's generated.proto.
  std::string_view name;  // In JSON.
  ProtoType type = ProtoType::kString;
  ProtoSchema fields;  // Of a message. None, to learn only that it is there.
};

// Bytes that are cut short or are not what the schema says. `what()` starts with the field's path, if there is one.
class ProtobufError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// These throw ProtobufError.
std::string ProtobufToJson(std::string_view message, ProtoSchema schema);
// The contents of a string or message field. Empty if it is missing.
std::string_view ProtobufBytes(std::string_view message, uint32_t number);
// The contents of each item of a repeated one.
std::vector<std::string_view> ProtobufItems(std::string_view message, uint32_t number);

}  // namespace muster
