#include "proxy/http/h1/writer.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

namespace cuttle::h1 {
namespace {

// Room for all that a head has besides its variable parts.
constexpr size_t kFixedText = 256;

constexpr std::string_view kStatusLineStart = "HTTP/1.1 ";

size_t SizeOf(const http::Headers& headers) {
  size_t size = 0;
  for (const http::Header& header : headers) size += header.name.size() + header.value.size() + 4;
  return size;
}

// Writes straight into the connection's output, and commits when it goes out of scope.
class Output {
 public:
  Output(io::Connection& connection, size_t variable_size)
      : connection_(connection), begin_(connection.Reserve(variable_size + kFixedText)) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output() { connection_.Commit(at_ - begin_); }

  Output& operator<<(std::string_view text) {
    if (!text.empty()) std::memcpy(at_, text.data(), text.size());
    at_ += text.size();
    return *this;
  }

  Output& operator<<(int64_t number) { return Number(number, 10); }

  Output& operator<<(const http::Headers& headers) {
    for (const http::Header& header : headers) {
      if (!http::IsPerHop(header.field)) *this << header.name << ": " << header.value << "\r\n";
    }
    return *this;
  }

  Output& Number(int64_t number, int base) {
    at_ = std::to_chars(at_, at_ + 20, number, base).ptr;
    return *this;
  }

  void WriteFraming(Framing framing, int64_t length) {
    if (framing == Framing::kChunked) {
      *this << "Transfer-Encoding: chunked\r\n";
    } else if (length != http::kUnknownLength) {
      *this << "Content-Length: " << length << "\r\n";
    }
  }

 private:
  io::Connection& connection_;
  char* const begin_;
  char* at_ = begin_;
};

}  // namespace

void Writer::WriteRequest(const http::RequestHead& head, Framing framing, RequestStyle style) {
  framing_ = framing;
  remaining_ = head.content_length;
  Output out(connection_, head.method.size() + head.path.size() + head.query.size() +
                              head.authority.size() + head.upgrade.size() + SizeOf(head.headers));
  out << head.method << " " << head.path << head.query;
  if (style.http10 && framing != Framing::kChunked && head.upgrade.empty()) {
    out << " HTTP/1.0\r\n";
  } else {
    out << " HTTP/1.1\r\n";
  }
  out << "Host: " << head.authority << "\r\n" << head.headers;
  out.WriteFraming(framing, head.content_length);
  if (!head.upgrade.empty()) {
    out << "Connection: Upgrade\r\nUpgrade: " << head.upgrade << "\r\n";
  } else if (!style.connection.empty()) {
    out << "Connection: " << style.connection << "\r\n";
  } else if (head.headers.HasToken(http::Field::kTe, "trailers")) {
    out << "Connection: TE\r\nTE: trailers\r\n";
  }
  out << "\r\n";
}

void Writer::WriteResponse(const http::ResponseHead& head, const Envelope& envelope) {
  framing_ = envelope.framing;
  remaining_ = head.content_length;
  const std::string_view reason =
      head.reason.empty() ? http::ReasonPhrase(head.status) : head.reason;
  // A 426 must say what to upgrade to, although that header is otherwise for one hop.
  const std::string_view upgrade =
      head.status == 426 ? head.headers.Get(http::Field::kUpgrade).value_or("") : head.upgrade;
  Output out(connection_, reason.size() + upgrade.size() + SizeOf(head.headers));
  out << kStatusLineStart.substr(std::exchange(response_begun_, false) ? 1 : 0) << head.status
      << " " << reason << "\r\n"
      << head.headers;
  if (head.status == 101) {
    out << "Connection: Upgrade\r\nUpgrade: " << upgrade << "\r\n";
  } else if (!head.interim()) {
    if (!head.headers.Has(http::Field::kDate)) out << "Date: " << http::CurrentDate() << "\r\n";
    const bool empty = envelope.framing == Framing::kNone && head.status == 204;
    out.WriteFraming(envelope.framing, empty ? http::kUnknownLength : head.content_length);
    if (!envelope.keep_alive) {
      out << "Connection: close\r\n";
    } else if (envelope.http10) {
      out << "Connection: keep-alive\r\n";
    }
    if (head.status == 426 && !upgrade.empty()) {
      out << "Connection: Upgrade\r\nUpgrade: " << upgrade << "\r\n";
    }
  }
  out << "\r\n";
}

void Writer::BeginResponse() {
  if (!std::exchange(response_begun_, true)) connection_.Write(kStatusLineStart.substr(0, 1));
}

void Writer::WriteBody(std::string_view data, bool end) {
  switch (framing_) {
    case Framing::kNone:
      return;
    case Framing::kLength:
      // Whatever a sender does, the peer must not get bytes that it would take for a new message.
      data = data.substr(0, remaining_);
      connection_.WriteBulk(data);
      remaining_ -= static_cast<int64_t>(data.size());
      if (remaining_ == 0) framing_ = Framing::kNone;
      return;
    case Framing::kChunked:
      if (!data.empty()) {
        Output(connection_, 0).Number(static_cast<int64_t>(data.size()), 16) << "\r\n";
        connection_.WriteBulk(data, "\r\n");
      }
      if (end) connection_.Write("0\r\n\r\n");
      break;
    case Framing::kUntilClose:
      connection_.WriteBulk(data);
      if (end) connection_.EndOutput();
      break;
  }
  if (end) framing_ = Framing::kNone;
}

size_t Writer::SpliceBody(io::Connection& from, uint64_t most) {
  if (framing_ == Framing::kUntilClose) return connection_.SpliceFrom(from, most);
  if (framing_ != Framing::kLength) return 0;
  const size_t size = connection_.SpliceFrom(from, std::min<uint64_t>(most, remaining_));
  remaining_ -= static_cast<int64_t>(size);
  if (remaining_ == 0) framing_ = Framing::kNone;
  return size;
}

void Writer::WriteTrailers(const http::Headers& trailers) {
  if (framing_ != Framing::kChunked) return WriteBody({}, /*end=*/true);
  Output(connection_, SizeOf(trailers)) << "0\r\n" << trailers << "\r\n";
  framing_ = Framing::kNone;
}

}  // namespace cuttle::h1
