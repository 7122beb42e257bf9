// Manifests and config files. Each fault names a line that the file has, and the result is the same
// however the file was saved.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agent/model/compose.h"
#include "agent/model/decode.h"
#include "agent/model/document.h"
#include "agent/source/config_file.h"
#include "common/text.h"
#include "tests/fuzz/fuzzer.h"

namespace cuttle::fuzz {
namespace {

// A parser may find at the very end that something is missing.
int LastLine(std::string_view content) {
  const std::string text = DecodeText(content).value_or(std::string(content));
  return 2 + static_cast<int>(std::ranges::count(text, '\n') + std::ranges::count(text, '\r'));
}

// As Windows saves it. Unset if it cannot be decoded, or has a mark that would then be a second.
std::optional<std::string> Resaved(std::string_view content) {
  const absl::StatusOr<std::string> text = DecodeText(content);
  if (!text.ok() || DecodeText(*text) != text) return std::nullopt;
  return absl::StrCat("\xEF\xBB\xBF", absl::StrReplaceAll(*text, {{"\n", "\r\n"}}));
}

std::string Describe(const std::vector<model::Fault>& faults) {
  return absl::StrJoin(faults, "\n",
                       [](std::string* out, const model::Fault& f) { *out += f.ToString(); });
}

void CheckPointsInto(std::string_view content, const model::Fault& fault) {
  CHECK(!fault.message.empty() && fault.line >= 0 && fault.line <= LastLine(content))
      << fault.ToString();
}

// What the agent sends to the API server is written from such trees.
void FuzzDocument(std::string_view input) {
  const absl::StatusOr<std::vector<model::Node>> documents = model::ParseDocuments(input);
  if (const std::optional<std::string> resaved = Resaved(input)) {
    CHECK(model::ParseDocuments(*resaved) == documents);
  }
  if (const absl::StatusOr<model::Node> answer = model::ParseJson(input); answer.ok()) {
    const std::string json = model::ToJson(*answer);
    CHECK_EQ(model::ToJson(model::ParseJson(json).value()), json);
  }
  if (!documents.ok()) {
    const std::string_view message = documents.status().message();
    int line = 0;
    CHECK(absl::SimpleAtoi(message.substr(0, message.find(": ")), &line) && line >= 1 &&
          line <= LastLine(input))
        << message;
    return;
  }
  for (const model::Node& document : *documents) {
    if (document.children.empty()) continue;
    const std::string json = model::ToJson(document);
    const absl::StatusOr<std::vector<model::Node>> again = model::ParseDocuments(json);
    CHECK(again.ok()) << json << ": " << again.status();
    CHECK_EQ(model::ToJson(again->at(0)), json);
  }
}

void FuzzManifests(std::string_view input) {
  const model::ManifestFile file = model::DecodeManifests(input, "m.yaml");
  for (const model::Fault& fault : file.faults) CheckPointsInto(input, fault);
  // What was accepted is accepted as JSON too, and on its own.
  for (const model::Manifest& manifest : file.manifests) {
    CHECK(manifest.object != nullptr);
    const std::string json = model::ToJson(manifest.document);
    CHECK_EQ(Describe(model::DecodeManifests(json, "m.json").faults), "") << json;
  }
  // An API server with other versions of the CRDs may hand over anything.
  for (const model::Node& document :
       model::ParseDocuments(input).value_or(std::vector<model::Node>())) {
    for (const model::KindInfo& info : model::AllKinds()) {
      if (info.name == document["kind"].text) CHECK(model::Decode(info.kind, document) != nullptr);
    }
  }
}

source::ParsedConfig ParseConfig(const source::FileContents& files) {
  return source::ParseConfig(files, {}, [](const std::string& path, bool) {
    return path.starts_with("missing") ? absl::StatusOr<std::string>(absl::NotFoundError(path))
                                       : "the content of a file";
  });
}

// A form feed begins the next file. One that starts with "#toml" is TOML.
void FuzzConfig(std::string_view input) {
  source::FileContents files;
  source::FileContents resaved;
  for (const std::string_view content : absl::StrSplit(input, absl::MaxSplits('\f', 2))) {
    const std::string name =
        absl::StrCat(files.size(), content.starts_with("#toml") ? ".toml" : ".yaml");
    files.emplace_back(name, std::string(content));
    resaved.emplace_back(name, Resaved(content).value_or(std::string(content)));
  }
  const source::ParsedConfig parsed = ParseConfig(files);
  for (const std::vector<model::Fault>* faults : {&parsed.faults, &parsed.warnings}) {
    for (const model::Fault& fault : *faults) {
      const auto file =
          std::ranges::find(files, fault.file, &source::FileContents::value_type::first);
      CHECK(file != files.end()) << fault.ToString();
      CheckPointsInto(*file->second, fault);
    }
  }
  const source::ParsedConfig again = ParseConfig(resaved);
  CHECK_EQ(Describe(again.faults), Describe(parsed.faults));
  CHECK_EQ(Describe(again.warnings), Describe(parsed.warnings));
  // Or each look at the files would find a change.
  if (parsed.faults.empty()) CHECK(again.config == parsed.config);
}

const bool kRegistered = Register({"document", FuzzDocument, /*max_bytes=*/1024}) &&
                         Register({"manifest", FuzzManifests}) && Register({"config", FuzzConfig});

}  // namespace
}  // namespace cuttle::fuzz
