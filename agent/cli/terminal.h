#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cuttle/v1/inspect.pb.h"

// What `explain` and `status` print with. All of it goes to standard output.
namespace cuttle::cli {

enum class Tone : uint8_t { kPlain, kStrong, kFaint, kGood, kBad };

// Users write much of the text, so control characters are escaped. It has colour only on a
// terminal, and not under NO_COLOR or TERM=dumb.
std::string Paint(std::string_view text, Tone tone = Tone::kPlain);

void PrintLine(int indent, std::string_view text, Tone tone = Tone::kPlain);
void PrintHeading(std::string_view text);

struct Cell {
  std::string text;
  Tone tone = Tone::kPlain;
};

void PrintTable(int indent, const std::vector<std::vector<Cell>>& rows);

void PrintProblems(const google::protobuf::RepeatedPtrField<v1::Problem>& problems);

// With the names of the .proto file, as grpcurl prints them.
void PrintJson(const google::protobuf::Message& message);

}  // namespace cuttle::cli
