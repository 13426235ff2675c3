#include "kube/protobuf_bodies.h"

#include "formats/json_string.h"

namespace muster {
namespace {

constexpr std::string_view kMagic("k8s\0", 4);
constexpr ProtoField kStatusFields[] = {{3, "message"}, {6, "code", ProtoType::kInt}};
constexpr ProtoField kListMetadataFields[] = {{2, "resourceVersion"}, {3, "continue"}};
constexpr ProtoField kListHeadFields[] = {{1, "metadata", ProtoType::kMessage, kListMetadataFields}};

// A body is the magic and then a runtime.Unknown, which has the kind and then the object.
std::string_view OpenEnvelope(std::string_view body) {
  if (!IsProtobufBody(body)) throw ProtobufError("the object does not start with \"k8s\"");
  const std::string_view object = ProtobufBytes(body.substr(kMagic.size()), 2);
  if (object.empty()) throw ProtobufError("the data ends before the object");
  return object;
}

}  // namespace

bool IsProtobufBody(std::string_view body) { return body.starts_with(kMagic); }

// This is the tag of the event's type. A line of JSON cannot start with it, as it is also the line feed.
bool IsProtobufEvent(std::string_view event) { return event.starts_with('\x0a'); }

std::string ListHeadAsJson(std::string_view body) { return ProtobufToJson(OpenEnvelope(body), kListHeadFields); }

std::vector<std::string_view> ListItems(std::string_view body) { return ProtobufItems(OpenEnvelope(body), 2); }

std::string StatusAsJson(std::string_view body) { return ProtobufToJson(OpenEnvelope(body), kStatusFields); }

// An event has a type and a runtime.RawExtension, which has a whole body.
std::string EventAsJson(std::string_view event, ProtoSchema object) {
  const std::string_view type = ProtobufBytes(event, 1);
  const std::string_view body = ProtobufBytes(ProtobufBytes(event, 2), 1);
  std::string json = R"({"type":)";
  AppendJsonString(type, json);
  json += R"(,"object":)";
  json += type == "ERROR" ? StatusAsJson(body) : ProtobufToJson(OpenEnvelope(body), object);
  json += '}';
  return json;
}

}  // namespace muster
