// What bounds the time and memory that the proxy process spends on requests with credentials.
#pragma once

#include <chrono>
#include <cstddef>

namespace jail::credentials {

/// For a token endpoint to answer.
constexpr std::chrono::seconds kTokenTime{30};
constexpr size_t kMaxTokenMessage = size_t{256} * 1024;
/// For all the tokens that one answer issues, which have to fit in a message to the supervisor.
constexpr size_t kMaxIssuedSize = size_t{64} * 1024;
/// A body whose hash has to be signed is read first.
constexpr size_t kMaxSignedBody = size_t{32} << 20;
/// At a host that takes only the user's keys, a form or a JSON body is read first.
constexpr size_t kMaxCheckedBody = size_t{128} << 20;
/// A body that is neither is searched for keys up to this size, and so is a response.
constexpr size_t kMaxSearchedBody = size_t{64} * 1024;
/// For the keys and cookies of one request, and for those that one response hands out.
constexpr size_t kMaxPresentedKeys = 128;
/// A response up to this size is masked whole, and so may change its length.
constexpr size_t kMaxWholeResponse = size_t{64} * 1024;

}  // namespace jail::credentials
