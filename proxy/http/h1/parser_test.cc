#include "proxy/http/h1/parser.h"

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "proxy/http/h1/body_reader.h"

namespace cuttle::h1 {
namespace {

// Reads a connection's bytes as a codec does, and writes down all that it learns.
class Transcriber {
 public:
  explicit Transcriber(bool responses) : responses_(responses) {}

  void Feed(std::string_view bytes) {
    input_ += bytes;
    while (!failed_ && !input_.empty()) {
      const size_t size = body_.done() ? ReadHead() : ReadBody();
      if (size == 0) return;
      input_.erase(0, size);
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool failed() const { return failed_; }

 private:
  size_t Fail(std::string_view why) {
    absl::StrAppend(&text_, "!", why);
    failed_ = true;
    return 0;
  }

  size_t ReadHead() {
    const HeadScanner::Result result = scanner_.Scan(input_);
    if (result == HeadScanner::Result::kIncomplete) return 0;
    if (result == HeadScanner::Result::kMalformed) return Fail("malformed_request");
    if (result == HeadScanner::Result::kTooLarge) return Fail("head_too_large");
    // A copy of the exact size, so that ASan sees a read past its end.
    const std::vector<char> copy(input_.data(), input_.data() + scanner_.Take());
    const std::string_view text(copy.data(), copy.size());
    Envelope envelope;
    if (responses_) {
      http::ResponseHead head;
      if (!ParseResponse(text, /*after_head_method=*/false, head, envelope))
        return Fail("response");
      absl::StrAppend(&text_, head.status, " ", head.reason);
      Begin(head.headers, envelope, head.content_length);
    } else {
      http::RequestHead head;
      if (const auto cause = ParseRequest(text, head, envelope))
        return Fail(http::Describe(*cause).name);
      absl::StrAppend(&text_, head.method, " ", head.authority, " ", head.path, " ", head.query,
                      head.upgrade);
      Begin(head.headers, envelope, head.content_length);
    }
    return text.size();
  }

  void Begin(const http::Headers& headers, const Envelope& envelope, int64_t length) {
    for (const http::Header& header : headers) {
      if (!http::IsPerHop(header.field))
        absl::StrAppend(&text_, "[", header.name, "=", header.value, "]");
    }
    text_ += envelope.keep_alive ? "|" : "|close|";
    body_.Start(envelope.framing, length);
    if (body_.done()) text_ += "$";
  }

  size_t ReadBody() {
    const std::optional<BodyReader::Piece> piece = body_.Read(input_);
    if (!piece) return Fail("body");
    absl::StrAppend(&text_, piece->data, piece->trailers, piece->end ? "$" : "");
    return piece->size;
  }

  const bool responses_;
  std::string input_;
  HeadScanner scanner_;
  BodyReader body_;
  std::string text_;
  bool failed_ = false;
};

std::string Read(std::string_view bytes, bool responses = false) {
  Transcriber transcriber(responses);
  transcriber.Feed(bytes);
  return transcriber.text();
}

std::string Post(std::string_view rest) {
  return Read(absl::StrCat("POST / HTTP/1.1\r\nHost: a\r\n", rest));
}

TEST(Parser, ReadsRequestsOneAfterAnother) {
  EXPECT_EQ(Read("GET /a?b HTTP/1.1\r\nhost:x\r\nA: \t1 2 \r\nB:\r\n\r\n"
                 "PUT http://y:1?q HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\nhi"
                 "GET / HTTP/1.0\r\n\r\n"),
            "GET x /a ?b[A=1 2][B=]|$PUT y:1 / ?q|hi$GET  / |close|$");
  EXPECT_EQ(
      Post("Transfer-Encoding: Chunked\r\n\r\n2;x=\"y\"\r\nhi\r\n001\r\n!\r\n0\r\nT: 1\r\n\r\n"),
      "POST a / |hi!T: 1\r\n\r\n$");
}

TEST(Parser, ActsOnTheConnectionHeader) {
  EXPECT_EQ(Post("Connection: x, CLOSE\r\nX: 1\r\nY: 2\r\n\r\n"), "POST a / [Y=2]|close|$");
  EXPECT_EQ(Post("Connection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n\r\n"),
            "POST a / websocket|$");
  EXPECT_EQ(Post("Connection: upgrade\r\nUpgrade: websocket, h2c\r\n\r\n"), "POST a / |$");
  EXPECT_EQ(Post("Connection: content-length\r\nContent-Length: 1\r\n\r\nx"), "POST a / |x$");
}

TEST(Parser, RefusesWhatTwoParsersCouldReadDifferently) {
  for (const char* field :
       {"Content-Length: 1\r\nContent-Length: 1", "Content-Length: 1, 1", "Content-Length: +1",
        "Content-Length: 0x1", "Content-Length:", "Content-Length: 99999999999999999999",
        "Content-Length: 1\r\nTransfer-Encoding: chunked", "Transfer-Encoding: chunked, gzip",
        "Transfer-Encoding: identity", "Transfer-Encoding:", "Transfer-Encoding : chunked",
        "Transfer-Encoding: \vchunked", "A: 1\r\n folded", "A: 1\nB: 2", "A: 1\rB: 2", ": 1", "A",
        "Host: b"}) {
    EXPECT_EQ(Post(absl::StrCat(field, "\r\n\r\n")), "!malformed_request") << field;
  }
  for (const char* line :
       {"GET /", "GET  / HTTP/1.1", "GET / HTTP/1.1 ", "GET a HTTP/1.1", "G(T / HTTP/1.1",
        "GET / http/1.1", "GET / HTTP/1.11", "GET * HTTP/1.1"}) {
    EXPECT_EQ(Read(absl::StrCat(line, "\r\nHost: a\r\n\r\n")), "!malformed_request") << line;
  }
  EXPECT_EQ(Read("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n"), "!malformed_request");
  EXPECT_EQ(Post("Transfer-Encoding: gzip, chunked\r\n\r\n"), "!unknown_coding");
  for (const char* chunk : {"\r\n", " 1\r\n", "1 \r\n", "0x1\r\n", "1\n", "1;a\nb\r\n", "-1\r\n",
                            "10000000000000000\r\n", "0\r\nbad\r\n\r\n"}) {
    EXPECT_EQ(Post(absl::StrCat("Transfer-Encoding: chunked\r\n\r\n", chunk)), "POST a / |!body")
        << chunk;
  }
}

TEST(Parser, HoldsChunkExtensionsToTheirGrammar) {
  const auto read = [](std::string_view extensions) {
    return Post(absl::StrCat("Transfer-Encoding: chunked\r\n\r\n1", extensions, "\r\nx\r\n"));
  };
  for (const char* good :
       {";a", ";a=b;c", " \t; a = b ;c=\"\"", R"(;a="\"; \\";b)", ";a=\"\xff\""}) {
    EXPECT_EQ(read(good), "POST a / |x") << good;
  }
  for (const char* bad : {";", ";a;", ";=b", ";a=", ";a ", ";a b", ";a=b=c", ";a=\"", R"(;a="\")",
                          ";a=\"\\", ";a=\"b\"c", ";a=b\""}) {
    EXPECT_EQ(read(bad), "POST a / |!body") << bad;
  }
}

TEST(Parser, HasExactLimits) {
  const std::string start = "GET / HTTP/1.0\r\nA: ";
  const size_t room = http::kMaxHeadBytes - start.size() - 4;
  EXPECT_TRUE(Read(start + std::string(room, 'x') + "\r\n\r\n").ends_with("$"));
  EXPECT_EQ(Read(start + std::string(room + 1, 'x') + "\r\n\r\n"), "!head_too_large");
  std::string fields;
  for (size_t i = 1; i < http::kMaxHeaderCount; ++i) fields += "A: 1\r\n";
  EXPECT_TRUE(Post(fields + "\r\n").ends_with("$"));
  EXPECT_EQ(Post(fields + "A: 1\r\n\r\n"), "!head_too_large");
}

TEST(Parser, FindsWhereAResponseEnds) {
  EXPECT_EQ(Read("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 304\r\nContent-Length: 5\r\n\r\n"
                 "HTTP/1.1 200 Fine\r\n\r\nrest",
                 true),
            "100 Continue|$304 |$200 Fine|close|rest");
  for (const char* head : {"HTTP/1.1 20 OK", "HTTP/1.1 2000", "HTTP/1.1 099", "HTTP/2.0 200 OK",
                           "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: chunked"}) {
    EXPECT_EQ(Read(absl::StrCat(head, "\r\n\r\n"), true), "!response") << head;
  }
}

std::string RandomMessage(std::mt19937& random, bool response) {
  const auto text = [&](size_t longest) {
    return std::string(random() % longest, static_cast<char>('a' + (random() % 26)));
  };
  std::string message = response ? "HTTP/1.1 200 OK\r\n"
                                 : absl::StrCat("POST /", text(40), " HTTP/1.1\r\nHost: a\r\n");
  for (size_t count = random() % 4; count > 0; --count)
    absl::StrAppend(&message, "X", text(20), ": ", text(50), "\r\n");
  if (random() % 2 == 0) {
    const std::string body = text(60);
    return absl::StrCat(message, "Content-Length: ", body.size(), "\r\n\r\n", body);
  }
  message += "Transfer-Encoding: chunked\r\n\r\n";
  for (size_t count = random() % 4; count > 0; --count) {
    const std::string chunk = text(40) + "\r\n";
    absl::StrAppendFormat(&message, "%x%s\r\n%s\r\n", chunk.size(), random() % 4 == 0 ? ";e=1" : "",
                          chunk);
  }
  return message + (random() % 2 == 0 ? "0\r\n\r\n" : "0\r\nT: 1\r\n\r\n");
}

TEST(Parser, GivesTheSameResultHoweverItsInputIsSplit) {
  std::mt19937 random(3);
  int refused = 0;
  constexpr int kRounds = 1500;
  for (int round = 0; round < kRounds; ++round) {
    const bool responses = round % 2 == 0;
    std::string bytes = RandomMessage(random, responses) + RandomMessage(random, responses);
    for (size_t damage = random() % 3; damage > 0; --damage) {
      constexpr std::string_view kNasty("\r\n\0 :;\t0f\x80", 10);
      bytes.replace(random() % bytes.size(), random() % 2, 1, kNasty[random() % kNasty.size()]);
    }
    const std::string whole = Read(bytes, responses);
    for (const size_t longest : {1, 7, 100}) {
      Transcriber split(responses);
      for (size_t at = 0, size = 0; at < bytes.size(); at += size) {
        size = 1 + (random() % longest);
        split.Feed(std::string_view(bytes).substr(at, size));
      }
      ASSERT_EQ(split.text(), whole) << "round " << round << ": " << bytes;
      if (longest == 1 && split.failed()) ++refused;
    }
  }
  // Both outcomes must have been tried often.
  EXPECT_GT(refused, kRounds / 5);
  EXPECT_LT(refused, kRounds * 4 / 5);
}

}  // namespace
}  // namespace cuttle::h1
