#include "tests/fuzz/transcript.h"

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"

namespace cuttle::fuzz {
namespace {

void Print(std::ostream& out, const Fields& fields) {
  for (const auto& [name, value] : fields) {
    out << "  " << absl::CEscape(name) << ": " << absl::CEscape(value) << "\n";
  }
}

}  // namespace

std::vector<std::string_view> Message::Values(std::string_view name) const {
  std::vector<std::string_view> values;
  for (const auto& header : headers) {
    if (absl::EqualsIgnoreCase(header.first, name)) values.emplace_back(header.second);
  }
  return values;
}

std::ostream& operator<<(std::ostream& out, const Message& message) {
  out << "\n"
      << (message.status != 0 ? std::to_string(message.status) : message.method) << " "
      << absl::CEscape(message.authority) << " " << absl::CEscape(message.target) << ", length "
      << message.content_length << ", upgrade '" << absl::CEscape(message.upgrade) << "'"
      << (message.complete ? "\n" : ", incomplete\n");
  Print(out, message.headers);
  out << "  " << message.body.size() << " bytes: " << absl::CEscape(message.body.substr(0, 200))
      << "\n";
  Print(out, message.trailers);
  return out;
}

std::ostream& operator<<(std::ostream& out, const Transcript& transcript) {
  for (const Message& message : transcript.messages) out << message;
  return out << (transcript.malformed ? "and something malformed\n" : "");
}

}  // namespace cuttle::fuzz
