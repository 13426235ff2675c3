#include "formats/protobuf.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bitset>
#include <protozero/pbf_reader.hpp>
#include <utility>
#include <vector>

#include "formats/json_string.h"

namespace muster {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

// Runs `read`, and turns protozero's terse errors into ours.
template <typename Read>
auto ExplainingErrors(Read read) {
  try {
    return read();
  } catch (const protozero::end_of_buffer_exception&) {
    throw ProtobufError("the data ends inside a field");
  } catch (const protozero::exception& error) {
    throw ProtobufError(fmt::format("the data is corrupt ({})", error.what()));
  }
}

std::string_view TakeBytes(pbf_reader& in) {
  if (in.wire_type() != pbf_wire_type::length_delimited) throw ProtobufError("expected bytes, found a number");
  const protozero::data_view bytes = in.get_view();
  return {bytes.data(), bytes.size()};
}

int64_t TakeInt(pbf_reader& in) {
  if (in.wire_type() != pbf_wire_type::varint) throw ProtobufError("expected a whole number");
  return in.get_int64();
}

pbf_reader ReaderOf(std::string_view message) { return {message.data(), message.size()}; }

// Each value is written with a comma after it, and closing a list or mapping takes the last comma back.
class ProtobufTranscoder {
 public:
  std::string Run(std::string_view message, ProtoSchema schema) {
    json_.reserve(std::min<size_t>(message.size(), 4096));
    try {
      ExplainingErrors([&] { WriteMessage(message, schema); });
    } catch (const ProtobufError& error) {
      if (path_.empty()) throw;
      throw ProtobufError(fmt::format("{}: {}", fmt::join(path_, "."), error.what()));
    }
    json_.pop_back();
    return std::move(json_);
  }

 private:
  void WriteMessage(std::string_view message, ProtoSchema schema) {
    json_ += '{';
    WriteFields(message, schema);
    Close('}');
  }

  void WriteFields(std::string_view message, ProtoSchema schema) {
    std::bitset<64> seen;
    pbf_reader in = ReaderOf(message);
    while (in.next()) {
      const auto field = std::ranges::find(schema, in.tag(), &ProtoField::number);
      if (field == schema.end()) {
        in.skip();
        continue;
      }
      path_.push_back(field->name);
      // Protobuf allows a field in scattered parts, but the API server never writes one, and JSON could not show it.
      if (seen.test(field - schema.begin())) throw ProtobufError("the field comes twice");
      seen.set(field - schema.begin());
      WriteField(in, *field);
      path_.pop_back();
    }
  }

  void WriteField(pbf_reader& in, const ProtoField& field) {
    switch (field.type) {
      case ProtoType::kString:
        if (const std::string_view text = TakeBytes(in); !text.empty()) Key(field).WriteString(text);
        return;
      case ProtoType::kInt:
      case ProtoType::kOptionalInt:
        if (const int64_t number = TakeInt(in); number != 0 || field.type == ProtoType::kOptionalInt)
          Key(field).WritePlain(fmt::to_string(number));
        return;
      case ProtoType::kBool:
      case ProtoType::kOptionalBool:
        if (const bool flag = TakeInt(in) != 0; flag || field.type == ProtoType::kOptionalBool)
          Key(field).WritePlain(flag ? "true" : "false");
        return;
      case ProtoType::kTime:
        if (const std::string_view time = TakeBytes(in); !time.empty()) Key(field).WriteTime(time);
        return;
      case ProtoType::kMessage:
        return Key(field).WriteMessage(TakeBytes(in), field.fields);
      case ProtoType::kInline:
        return WriteFields(TakeBytes(in), field.fields);
      case ProtoType::kStrings:
        return Key(field).WriteRun(in, "[]", [&](std::string_view text) { WriteString(text); });
      case ProtoType::kMessages:
        return Key(field).WriteRun(in, "[]", [&](std::string_view item) { WriteMessage(item, field.fields); });
      case ProtoType::kStringMap:
      case ProtoType::kQuantityMap:
        return Key(field).WriteRun(in, "{}", [&](std::string_view entry) { WriteEntry(entry, field.type); });
    }
  }

  // The present item of a repeated field, and all that follow it.
  template <typename WriteItem>
  void WriteRun(pbf_reader& in, std::string_view brackets, WriteItem write_item) {
    json_ += brackets.front();
    const uint32_t number = in.tag();
    write_item(TakeBytes(in));
    for (pbf_reader ahead = in; ahead.next() && ahead.tag() == number; in = ahead) write_item(TakeBytes(ahead));
    Close(brackets.back());
  }

  // An entry is a message of a key and a value. A quantity is a message of its text.
  void WriteEntry(std::string_view entry, ProtoType type) {
    AppendJsonString(ProtobufBytes(entry, 1), json_);
    json_ += ':';
    const std::string_view value = ProtobufBytes(entry, 2);
    WriteString(type == ProtoType::kQuantityMap ? ProtobufBytes(value, 1) : value);
  }

  void WriteTime(std::string_view time) {
    // RFC 3339 has the years 0 to 9999.
    constexpr int64_t kFirstSecond = -62'167'219'200;
    constexpr int64_t kLastSecond = 253'402'300'799;
    pbf_reader in = ReaderOf(time);
    const int64_t seconds = std::clamp(in.next(1) ? TakeInt(in) : 0, kFirstSecond, kLastSecond);
    WriteString(fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(seconds)));
  }

  ProtobufTranscoder& Key(const ProtoField& field) {
    json_.append(1, '"').append(field.name).append("\":");
    return *this;
  }

  void WriteString(std::string_view text) {
    AppendJsonString(text, json_);
    json_ += ',';
  }

  void WritePlain(std::string_view text) { json_.append(text).push_back(','); }

  void Close(char bracket) {
    if (json_.back() == ',') json_.pop_back();
    json_ += bracket;
    json_ += ',';
  }

  std::string json_;
  std::vector<std::string_view> path_;  // An error leaves it at the faulty field.
};

}  // namespace

std::string ProtobufToJson(std::string_view message, ProtoSchema schema) {
  return ProtobufTranscoder().Run(message, schema);
}

std::string_view ProtobufBytes(std::string_view message, uint32_t number) {
  return ExplainingErrors([&] {
    pbf_reader in = ReaderOf(message);
    return in.next(number) ? TakeBytes(in) : std::string_view();
  });
}

std::vector<std::string_view> ProtobufItems(std::string_view message, uint32_t number) {
  return ExplainingErrors([&] {
    std::vector<std::string_view> items;
    for (pbf_reader in = ReaderOf(message); in.next(number);) items.push_back(TakeBytes(in));
    return items;
  });
}

}  // namespace muster
