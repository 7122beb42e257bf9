#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "agent/model/document.h"
#include "agent/model/parsers.h"

namespace cuttle::model {
namespace {

namespace ondemand = simdjson::ondemand;

// The API server stores objects far deeper than we read, and one of them must not cost us the list
// that it is in. What lies below this reads as null. An object begins at most two levels down in an
// answer, so one that was cut is still over kMaxNesting, and is refused when it is decoded.
constexpr size_t kMaxServerNesting = kMaxNesting + 3;

// Reads the values of one text in order, counting lines as it goes.
class JsonReader {
 public:
  // The API server repeats no key, and its managedFields can be larger than the object.
  JsonReader(std::string_view text, bool from_server)
      : text_(text), counted_(text_.data()), from_server_(from_server) {}

  // Reads the map or list that spans `size` bytes from `offset`.
  absl::StatusOr<Node> Read(size_t offset, size_t size) {
    const char* start = text_.data() + offset;
    MoveTo(start);
    Node root;
    ondemand::document document;
    ondemand::value value;
    const size_t capacity = text_.size() - offset + simdjson::SIMDJSON_PADDING;
    if (!Check(parser_.iterate(start, size, capacity).get(document)) ||
        !Check(document.get_value().get(value)) || !ReadValue(value, 1, root)) {
      return error_;
    }
    if (!document.at_end()) return ErrorAt(line_, "invalid JSON: text follows the value");
    return root;
  }

  // The first repeated key since the last call.
  absl::Status TakeFlaw() { return std::exchange(flaw_, absl::OkStatus()); }

 private:
  void MoveTo(const char* position) {
    if (position <= counted_) return;
    line_ += static_cast<int>(std::count(counted_, position, '\n'));
    counted_ = position;
  }

  bool Check(simdjson::error_code code) {
    if (code == simdjson::SUCCESS) return true;
    // The library's text opens with the name of its constant.
    std::string_view what = simdjson::error_message(code);
    if (const size_t colon = what.find(": "); colon != std::string_view::npos) {
      what.remove_prefix(colon + 2);
    }
    error_ = ErrorAt(line_, absl::StrCat("invalid JSON at or after this line. ", what));
    return false;
  }

  bool ReadValue(ondemand::value value, size_t depth, Node& node) {
    MoveTo(value.raw_json_token().data());
    if (node.line == 0) node.line = line_;
    ondemand::json_type type{};
    if (!Check(value.type().get(type))) return false;
    if (type != ondemand::json_type::object && type != ondemand::json_type::array) {
      return ReadScalar(value, type, node);
    }
    if (from_server_ && depth > kMaxServerNesting) return true;
    if (!from_server_ && depth > kMaxNesting) {
      error_ = TooDeep(line_);
      return false;
    }
    return type == ondemand::json_type::object ? ReadMap(value, depth, node)
                                               : ReadList(value, depth, node);
  }

  bool ReadScalar(ondemand::value value, ondemand::json_type type, Node& node) {
    if (type == ondemand::json_type::string) {
      std::string_view text;
      if (!Check(value.get_string().get(text))) return false;
      node.type = Node::Type::kString;
      node.text = text;
    } else if (type == ondemand::json_type::boolean) {
      bool flag = false;
      if (!Check(value.get_bool().get(flag))) return false;
      node.type = Node::Type::kBool;
      node.text = flag ? "true" : "false";
    } else if (type == ondemand::json_type::number) {
      if (int64_t whole = 0; value.get_int64().get(whole) == simdjson::SUCCESS) {
        node.type = Node::Type::kInteger;
        node.text = absl::StrCat(whole);
        return true;
      }
      double number = 0;
      if (!Check(value.get_double().get(number))) return false;
      SetNumber(number, node);
    } else {
      bool null = false;
      return Check(value.is_null().get(null)) && (null || Check(simdjson::TAPE_ERROR));
    }
    return true;
  }

  bool ReadList(ondemand::value value, size_t depth, Node& node) {
    node.type = Node::Type::kList;
    ondemand::array array;
    if (!Check(value.get_array().get(array))) return false;
    for (auto result : array) {
      ondemand::value item;
      if (!Check(std::move(result).get(item))) return false;
      if (!ReadValue(item, depth + 1, node.children.emplace_back())) return false;
    }
    return true;
  }

  bool ReadMap(ondemand::value value, size_t depth, Node& node) {
    node.type = Node::Type::kMap;
    ondemand::object object;
    if (!Check(value.get_object().get(object))) return false;
    for (auto result : object) {
      ondemand::field field;
      std::string_view key;
      if (!Check(std::move(result).get(field))) return false;
      MoveTo(field.key().raw());
      if (!Check(field.unescaped_key().get(key))) return false;
      if (from_server_ && key == "managedFields" && node.key == "metadata") continue;
      Node& member = node.children.emplace_back();
      member.key = key;
      member.line = line_;
      if (!ReadValue(field.value(), depth + 1, member)) return false;
    }
    if (!from_server_ && flaw_.ok()) flaw_ = CheckKeysDiffer(node);
    return true;
  }

  simdjson::padded_string text_;
  ondemand::parser parser_;
  const char* counted_;
  int line_ = 1;
  bool from_server_;
  absl::Status error_;
  absl::Status flaw_;
};

// The size of the map or list that opens `text`. simdjson has no position for what its first pass
// refuses, so strings and brackets that stay open are found here. It also sets aside six times the
// text's size, so `values` are counted before that. An empty map or list counts twice.
absl::StatusOr<size_t> MeasureValue(std::string_view text, int& line, size_t& values) {
  const int first_line = line;
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (in_string) {
      if (c == '\n') return ErrorAt(line, "invalid JSON: a string is not closed");
      if (c == '\t') return ErrorAt(line, "invalid JSON: write a tab in a string as \\t");
      if (c == '\\') ++at;
      in_string = c != '"';
      continue;
    }
    in_string = c == '"';
    if (c == '\n') ++line;
    if (c == '{' || c == '[') ++depth;
    if ((c == '{' || c == '[' || c == ',') && ++values > kMaxFileValues) return TooManyValues(line);
    if (depth == 0) return ErrorAt(line, "invalid JSON: text follows the value");
    if ((c == '}' || c == ']') && --depth == 0) return at + 1;
  }
  return ErrorAt(first_line, "invalid JSON: the file ends before this value is closed");
}

}  // namespace

absl::StatusOr<Node> ParseJson(std::string_view text) {
  return JsonReader(text, /*from_server=*/true).Read(0, text.size());
}

absl::StatusOr<std::vector<LenientDocument>> ParseJsonStream(std::string_view text) {
  JsonReader reader(text, /*from_server=*/false);
  std::vector<LenientDocument> documents;
  int line = 1;
  size_t values = 0;
  for (size_t at = 0; at < text.size();) {
    if (absl::ascii_isspace(text[at])) {
      if (text[at++] == '\n') ++line;
      continue;
    }
    ABSL_ASSIGN_OR_RETURN(const size_t size, MeasureValue(text.substr(at), line, values));
    ABSL_ASSIGN_OR_RETURN(Node document, reader.Read(at, size));
    documents.push_back({std::move(document), reader.TakeFlaw()});
    at += size;
  }
  return documents;
}

}  // namespace cuttle::model
