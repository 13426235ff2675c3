#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

namespace muster {

struct Flag {
  enum class Takes : char { kSwitch, kOne, kMany };
  std::string names;  // `-o,--output`, or `FILE` for a positional argument.
  std::string help;
  Takes takes = Takes::kOne;
  std::string value_name;
  std::string default_value;
  std::vector<std::string> choices;  // Empty accepts any value.
  bool required = false;
  // Called with the values given, if any. Throws InputError with the cause alone.
  std::function<void(const std::vector<std::string>&)> set;

  Flag& Required();
  Flag& OneOf(std::vector<std::string> values);
  Flag& ValueName(std::string name);
};

// A subcommand's flags. It stands between the subcommands and CLI11, whose header is slow to compile.
class Flags {
 public:
  // `target` holds the default, and must outlive the parsing. It may be a std::string, bool (`--x` or `--x=false`),
  // int, int64_t, double, Duration, or a std::vector<std::string> for a flag that can be repeated.
  template <typename T>
  Flag& Add(std::string names, T& target, std::string help);

  const std::deque<Flag>& all() const { return flags_; }

 private:
  std::deque<Flag> flags_;
};

}  // namespace muster
