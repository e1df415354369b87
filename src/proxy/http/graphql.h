// Finds the mutations in the body of a GraphQL request. It runs in the proxy process, on the
// command's bytes. Whatever two servers could read differently is an error.
#pragma once

#include <string_view>

#include "sys/error.h"
#include "sys/text.h"

namespace jail::proxy {

constexpr size_t kMaxGraphqlSize = size_t{1} << 20;
/// For the brackets of the JSON, and for those of each document in it.
constexpr size_t kMaxGraphqlDepth = 64;

/// Its text says why the request cannot be read, as in "it is over 1 MiB".
struct GraphqlError : sys::Error {
  explicit GraphqlError(const std::string& reason) : Error(reason) {}
};

/// The top-level fields of every operation that is no query, whichever one `operationName` picks.
/// `json` is one request, or a batch of them. A fragment among such fields is listed as "...".
/// Throws a GraphqlError.
sys::Strings graphql_mutations(std::string_view json);

}  // namespace jail::proxy
