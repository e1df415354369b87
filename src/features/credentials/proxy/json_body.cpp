#include "features/credentials/proxy/json_body.h"

#include <zlib.h>
#include <zstd.h>

#include <array>

#include "features/credentials/proxy/bounds.h"

namespace jail::credentials {
namespace {

constexpr size_t kPieceSize = size_t{16} * 1024;
/// Gets each piece of the content, and returns false if it needs no more.
using PieceSink = std::function<bool(std::string_view)>;

/// These two return false for damaged input. Input that ends early is not damaged.
bool inflate_pieces(std::string_view input, const PieceSink& sink) {
  constexpr int kGzipOrZlib = MAX_WBITS + 32;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipOrZlib) != Z_OK) return false;
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, ::inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
  stream.avail_in = static_cast<uInt>(input.size());
  for (std::array<char, kPieceSize> piece{};;) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = kPieceSize;
    const int status = ::inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) return status == Z_BUF_ERROR;
    if (!sink({piece.data(), kPieceSize - stream.avail_out})) return true;
    if (status == Z_STREAM_END) ::inflateReset(&stream);  // Another member may follow.
  }
}

bool unzstd_pieces(std::string_view input, const PieceSink& sink) {
  constexpr int kMaxWindowLog = 23;  // As in RFC 9659.
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(::ZSTD_createDCtx(),
                                                                   ::ZSTD_freeDCtx);
  if (!context) return false;
  ::ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, kMaxWindowLog);
  ZSTD_inBuffer in{input.data(), input.size(), 0};
  for (std::array<char, kPieceSize> piece{};;) {
    ZSTD_outBuffer out{piece.data(), piece.size(), 0};
    if (::ZSTD_isError(::ZSTD_decompressStream(context.get(), &out, &in)) != 0) return false;
    if (!sink({piece.data(), out.pos}) || (in.pos == in.size && out.pos < out.size)) return true;
  }
}

void read_content(const proxy::OutgoingRequest& request, std::string_view body,
                  const PieceSink& sink) {
  sys::Strings codings = request.reader.head().tokens("Content-Encoding");
  std::erase_if(codings,
                [](auto& coding) { return coding == "identity" || coding == "aws-chunked"; });
  const std::string coding = sys::join(codings, ",");
  if (coding.empty()) return void(sink(body));
  const bool is_read = coding == "zstd" ? unzstd_pieces(body, sink)
                                        : sys::contains({"gzip", "x-gzip", "deflate"}, coding) &&
                                              inflate_pieces(body, sink);
  if (is_read) return;
  throw request.permit.refuse(
      *request.judged, "the keys in a body cannot be checked unless it is plain, gzip or zstd");
}

/// Empty if `start` has nothing but white space and a byte order mark.
std::optional<bool> starts_json(const proxy::OutgoingRequest& request, std::string_view start) {
  std::optional<bool> is_json;
  size_t skipped = 0;
  read_content(request, start, [&](std::string_view piece) {
    const size_t first = piece.find_first_not_of(" \t\r\n\xef\xbb\xbf");
    if (first != std::string_view::npos) is_json = piece[first] == '{';
    skipped += piece.size();
    return !is_json && skipped < kMaxSearchedBody;
  });
  return is_json;
}

}  // namespace

sys::Task<bool> may_be_json(const proxy::OutgoingRequest& request, proxy::Forwarding& forwarding) {
  if (forwarding.body) co_return starts_json(request, *forwarding.body).value_or(true);
  // zstd gives nothing before the end of its first block, which has up to 128 KiB.
  constexpr size_t kMaxStartSize = size_t{256} * 1024;
  constexpr int kMaxReads = 64;
  co_await request.reader.invite_body();
  std::string start;
  std::optional<bool> is_json;
  bool last = false;
  for (int reads = 0; !is_json && !last && reads < kMaxReads && start.size() < kMaxStartSize;
       ++reads) {
    last = co_await request.reader.read_some(start);
    forwarding.reserve(start.size());
    is_json = starts_json(request, start);
  }
  request.reader.put_back(std::move(start), last);
  co_return is_json.value_or(true);
}

std::string decompressed_body(const proxy::OutgoingRequest& request,
                              proxy::Forwarding& forwarding) {
  const std::string_view body = forwarding.body ? std::string_view(*forwarding.body) : "";
  std::string content;
  read_content(request, body, [&](std::string_view piece) {
    content += piece;
    if (content.size() > kMaxCheckedBody)
      throw request.permit.refuse(*request.judged, "a compressed body is too large to be checked");
    forwarding.reserve(body.size() + content.size());
    return true;
  });
  return content;
}

}  // namespace jail::credentials
