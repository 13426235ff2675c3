#include "cli/flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "formats/document.h"
#include "model/time.h"

namespace muster {
namespace {

using FlagValues = std::vector<std::string>;

void BindFlag(Flag& flag, std::string& target) {
  flag.value_name = "TEXT";
  flag.default_value = target;
  flag.set = [&target](const FlagValues& values) { target = values.back(); };
}

void BindFlag(Flag& flag, FlagValues& target) {
  flag.takes = Flag::Takes::kMany;
  flag.value_name = "TEXT";
  flag.default_value = fmt::to_string(fmt::join(target, ","));
  flag.set = [&target](const FlagValues& values) { target = values; };
}

void BindFlag(Flag& flag, bool& target) {
  flag.takes = Flag::Takes::kSwitch;
  if (target) flag.default_value = "true";
  if (target) flag.help += fmt::format(" (default; {}=false turns it off)", flag.names);
  flag.set = [&target](const FlagValues& values) {
    const std::string& text = values.back();
    target = text == "true" || text == "1";
    if (!target && text != "false" && text != "0") {
      throw InputError(fmt::format("expected true or false, found \"{}\"", text));
    }
  };
}

void BindFlag(Flag& flag, Duration& target) {
  flag.value_name = "DURATION";
  flag.default_value = FormatDuration(target);
  flag.set = [&target](const FlagValues& values) {
    const auto duration = ParseDuration(values.back());
    if (!duration) throw InputError(fmt::format("expected a duration such as 90s or 2h, found \"{}\"", values.back()));
    target = *duration;
  };
}

template <typename Number>
  requires std::is_arithmetic_v<Number>
void BindFlag(Flag& flag, Number& target) {
  flag.value_name = "N";
  if (target != 0) flag.default_value = fmt::to_string(target);
  flag.set = [&target](const FlagValues& values) {
    const std::string& text = values.back();
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), target);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(target)) {
      throw InputError(
          fmt::format("expected a {}number, found \"{}\"", std::is_integral_v<Number> ? "whole " : "", text));
    }
  };
}

}  // namespace

Flag& Flag::Required() {
  required = true;
  return *this;
}

Flag& Flag::OneOf(std::vector<std::string> values) {
  choices = std::move(values);
  return *this;
}

Flag& Flag::ValueName(std::string name) {
  value_name = std::move(name);
  return *this;
}

template <typename T>
Flag& Flags::Add(std::string names, T& target, std::string help) {
  Flag& flag = flags_.emplace_back(Flag{.names = std::move(names), .help = std::move(help)});
  BindFlag(flag, target);
  return flag;
}

template Flag& Flags::Add(std::string, std::string&, std::string);
template Flag& Flags::Add(std::string, FlagValues&, std::string);
template Flag& Flags::Add(std::string, bool&, std::string);
template Flag& Flags::Add(std::string, int&, std::string);
template Flag& Flags::Add(std::string, int64_t&, std::string);
template Flag& Flags::Add(std::string, double&, std::string);
template Flag& Flags::Add(std::string, Duration&, std::string);

}  // namespace muster
