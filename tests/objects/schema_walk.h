#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/json.h"
#include "formats/protobuf.h"

namespace muster {

inline constexpr const char* kEveryField = "tests/objects/every_field.yaml";

// The fields as JSON shows them, with inline messages opened.
inline std::vector<const ProtoField*> JsonFieldsOf(ProtoSchema schema) {
  std::vector<const ProtoField*> fields;
  for (const ProtoField& field : schema) {
    if (field.type != ProtoType::kInline) fields.push_back(&field);
    for (const ProtoField& inner : field.type == ProtoType::kInline ? field.fields : ProtoSchema()) {
      fields.push_back(&inner);
    }
  }
  return fields;
}

inline bool HoldsMessages(const ProtoField& field) {
  return field.type == ProtoType::kMessage || field.type == ProtoType::kMessages;
}

// The fields of a schema that no object has shown so far, each with one of its paths.
class UnseenFields {
 public:
  explicit UnseenFields(ProtoSchema schema) : schema_(schema) { Expect(schema, ""); }

  void See(const Json& object) { See(object, schema_); }
  const std::map<const ProtoField*, std::string>& paths() const { return paths_; }

 private:
  void Expect(ProtoSchema schema, const std::string& prefix) {
    for (const ProtoField* field : JsonFieldsOf(schema)) {
      const std::string path = prefix + std::string(field->name);
      paths_.emplace(field, path);
      Expect(field->fields, path + '.');
    }
  }

  void See(const Json& message, ProtoSchema schema) {
    for (const ProtoField* field : JsonFieldsOf(schema)) {
      const Json value = message[field->name];
      if (value) paths_.erase(field);
      if (field->type == ProtoType::kMessage) See(value, field->fields);
      if (field->type != ProtoType::kMessages) continue;
      for (const Json& item : value.Items()) See(item, field->fields);
    }
  }

  ProtoSchema schema_;
  std::map<const ProtoField*, std::string> paths_;
};

}  // namespace muster
