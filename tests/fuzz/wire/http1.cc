// HTTP/1 heads and bodies. However the bytes are split, they parse the same, and what the writer
// makes of a message parses back to that message.

#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "proxy/http/h1/writer.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/transcript.h"

namespace cuttle::fuzz {
namespace {

// Collects what a Writer writes.
class Recorder final : private io::Connection::Handler {
 public:
  static std::string Record(absl::FunctionRef<void(h1::Writer&)> write) {
    static const std::unique_ptr<io::EventLoop> loop = io::EventLoop::Create().value();
    std::array<int, 2> ends = {};
    PCHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
    const io::Fd far_end(ends[0]);
    Recorder recorder;
    io::Connection connection(*loop, recorder);
    connection.Adopt(io::Fd(ends[1]));
    h1::Writer writer(connection);
    write(writer);

    std::string bytes;
    do {
      loop->Stop();
      loop->Run();
      const std::span<char> scratch = loop->scratch();
      for (ssize_t size = 0; (size = read(far_end.get(), scratch.data(), scratch.size())) > 0;) {
        bytes.append(scratch.data(), size);
      }
    } while (bytes.size() < connection.sent());
    CHECK(connection.flushed());
    connection.Close();
    return bytes;
  }

 private:
  size_t OnData(std::string_view data) override { return data.size(); }
  void OnEnd() override {}
  void OnDeadline() override {}
  void OnClosed(io::Connection::Ending /*ending*/) override {}
};

http::Headers ToHeaders(const Fields& fields) {
  http::Headers headers;
  for (const auto& [name, value] : fields) headers.Add(name, value);
  return headers;
}

h1::Framing FramingOf(const Message& message) {
  if (message.body.empty() && message.trailers.empty()) return h1::Framing::kNone;
  return message.content_length > 0 ? h1::Framing::kLength : h1::Framing::kChunked;
}

void WriteBody(const Message& message, h1::Writer& writer) {
  const std::string_view body = message.body;
  writer.WriteBody(body.substr(0, body.size() / 3), /*end=*/false);
  writer.WriteBody(body.substr(body.size() / 3), /*end=*/message.trailers.empty());
  if (!message.trailers.empty()) writer.WriteTrailers(ToHeaders(message.trailers));
  CHECK(writer.done());
}

// The writer adds a few lines, and spells each with a space.
bool IsNearLimits(const Message& message) {
  size_t size = message.method.size() + message.target.size() + message.authority.size();
  for (const Fields* fields : {&message.headers, &message.trailers}) {
    for (const auto& [name, value] : *fields) size += name.size() + value.size();
  }
  return size > http::kMaxHeadBytes / 2 || message.headers.size() + 8 > http::kMaxHeaderCount;
}

void CheckRequestIsWrittenBack(const Message& request) {
  // An exchange refuses a bad authority.
  if (!request.complete || IsNearLimits(request) || !http::HostOf(request.authority)) return;
  http::RequestHead head{.method = request.method,
                         .authority = request.authority,
                         .upgrade = request.upgrade,
                         .content_length = request.content_length,
                         .headers = ToHeaders(request.headers)};
  head.SetTarget(request.target);
  const std::string written = Recorder::Record([&](h1::Writer& writer) {
    writer.WriteRequest(head, FramingOf(request));
    WriteBody(request, writer);
  });
  CHECK_EQ(ReadHttp1Requests(written), Transcript{{request}});
}

void CheckResponseIsWrittenBack(Message response) {
  if (!response.complete || IsNearLimits(response)) return;
  // Or the writer would add one.
  if (response.Values("date").empty()) response.headers.emplace_back("Date", "today");
  const http::ResponseHead head{.status = response.status,
                                .content_length = response.content_length,
                                .headers = ToHeaders(response.headers)};
  const h1::Framing framing = FramingOf(response);
  const std::string written = Recorder::Record([&](h1::Writer& writer) {
    writer.WriteResponse(head, {.framing = framing, .keep_alive = true});
    WriteBody(response, writer);
  });
  const Message request{.method = framing == h1::Framing::kNone ? "HEAD" : "GET"};
  CHECK_EQ(ReadHttp1Responses(written, {&request, 1}), Transcript{{response}});
}

Transcript ReadInPiecesToo(std::string_view input, absl::FunctionRef<Transcript(size_t)> read) {
  Transcript whole = read(kAtOnce);
  for (const size_t step : {size_t{1}, 2 + (input.size() % 37)}) {
    CHECK_EQ(read(step), whole) << "in pieces of " << step;
  }
  for (const Message& message : whole.messages) {
    for (const Fields* fields : {&message.headers, &message.trailers}) {
      for (const auto& [name, value] : *fields) {
        CHECK(http::IsToken(name) && value == http::Trim(value)) << message;
        CHECK_EQ(value.find_first_of(std::string_view("\r\n\0", 3)), value.npos) << message;
      }
    }
  }
  return whole;
}

void FuzzRequests(std::string_view input) {
  const Transcript requests =
      ReadInPiecesToo(input, [&](size_t step) { return ReadHttp1Requests(input, step); });
  for (const Message& request : requests.messages) CheckRequestIsWrittenBack(request);
}

void FuzzResponses(std::string_view input) {
  const std::array<Message, 2> requests = {Message{.method = "GET"}, Message{.method = "HEAD"}};
  const Transcript responses = ReadInPiecesToo(
      input, [&](size_t step) { return ReadHttp1Responses(input, requests, step); });
  for (const Message& response : responses.messages) CheckResponseIsWrittenBack(response);
}

// As a careless server would read it: lines end at LF, and a size is whatever strtoull takes.
std::string DecodeChunksLoosely(std::string_view chunks) {
  std::string body;
  while (true) {
    const size_t size =
        std::strtoull(std::string(chunks.substr(0, chunks.find('\n'))).c_str(), nullptr, 16);
    if (size == 0) return body;
    chunks.remove_prefix(chunks.find('\n') + 1);
    body += chunks.substr(0, size);
    chunks = chunks.substr(size + 2);
  }
}

void FuzzChunks(std::string_view input) {
  const std::string bytes =
      absl::StrCat("POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n", input);
  const Message request = ReadInPiecesToo(input, [&](size_t step) {
                            return ReadHttp1Requests(bytes, step);
                          }).messages.at(0);
  if (!request.complete) return;
  CHECK_EQ(request.body, DecodeChunksLoosely(input));
  CheckRequestIsWrittenBack(request);
}

const bool kHttp1Registered = Register({"http1_request", FuzzRequests}) &&
                              Register({"http1_response", FuzzResponses}) &&
                              Register({"chunked", FuzzChunks});

}  // namespace
}  // namespace cuttle::fuzz
