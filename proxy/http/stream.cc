#include "proxy/http/stream.h"

namespace cuttle::http {

void SendText(Stream& stream, Responder& responder, ResponseHead& head, std::string_view text) {
  if (!head.headers.Has(Field::kContentType)) {
    head.headers.Add("Content-Type", "text/plain; charset=utf-8", Field::kContentType);
  }
  // A 405 must list the methods of its target, and that of a CONNECT has none.
  if (head.status == 405 && !head.headers.Get("allow")) head.headers.Add("Allow", "");
  head.content_length = static_cast<int64_t>(text.size());
  responder.SendHead(head, /*end=*/false);
  stream.SendBody(text, /*end=*/true);
}

Cause CauseOf(io::Connection::Ending ending, bool sent) {
  switch (ending) {
    case io::Connection::Ending::kUnreachable:
      return Cause::kUnreachable;
    case io::Connection::Ending::kOutOfResources:
      return Cause::kOutOfResources;
    default:
      return sent ? Cause::kReset : Cause::kRefused;
  }
}

}  // namespace cuttle::http
