#include "filters/rate_limit/resp.h"

#include "absl/container/inlined_vector.h"
#include "absl/log/check.h"
#include "absl/status/status_macros.h"

namespace cuttle::filters::rate_limit {
namespace {

// Ours are a number, "OK" or a line of error.
constexpr size_t kMaxReplyBytes = 4096;

absl::Status NotAStore() { return absl::UnavailableError("it does not answer as Valkey does"); }

}  // namespace

std::string FormatCommand(std::span<const std::string_view> command) {
  absl::InlinedVector<const char*, 8> words;
  absl::InlinedVector<size_t, 8> sizes;
  for (const std::string_view word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* text = nullptr;
  const int64_t size = redisFormatCommandArgv(&text, words.size(), words.data(), sizes.data());
  CHECK(size > 0);
  const std::unique_ptr<char, decltype(&redisFreeCommand)> owner(text, redisFreeCommand);
  return {text, static_cast<size_t>(size)};
}

ReplyReader::ReplyReader() : reader_(redisReaderCreate(), redisReaderFree) {
  CHECK(reader_ != nullptr);
  // An array's length is allocated before its elements arrive. Zero would mean no limit.
  reader_->maxelements = 1;
}

absl::Status ReplyReader::Feed(std::string_view data, OnReply on_reply) {
  while (true) {
    void* next = nullptr;
    if (redisReaderGetReply(reader_.get(), &next) != REDIS_OK) return NotAStore();
    if (next != nullptr) {
      const std::unique_ptr<void, decltype(&freeReplyObject)> reply(next, freeReplyObject);
      read_since_reply_ = 0;
      ABSL_RETURN_IF_ERROR(on_reply(*static_cast<const redisReply*>(next)));
      continue;
    }
    if (data.empty()) return absl::OkStatus();
    // In pieces, so that the limit holds however much has come at once.
    const std::string_view piece = data.substr(0, kMaxReplyBytes);
    if (read_since_reply_ > kMaxReplyBytes ||
        redisReaderFeed(reader_.get(), piece.data(), piece.size()) != REDIS_OK) {
      return NotAStore();
    }
    read_since_reply_ += piece.size();
    data.remove_prefix(piece.size());
  }
}

}  // namespace cuttle::filters::rate_limit
