#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#define JAIL_CATCH_CONTAINS Catch::Matchers::ContainsSubstring
#else
#include <catch2/catch.hpp>
#define JAIL_CATCH_CONTAINS Catch::Matchers::Contains
#endif

// A test that cannot run must fail, so these ways to pass without running are taken away.
#undef SKIP
#undef SUCCEED
#undef WARN

#include <string>

namespace jail::test {

/// For CHECK_THAT(text, has("part")), and with ! for the opposite.
inline auto has(const std::string& part) { return JAIL_CATCH_CONTAINS(part); }

}  // namespace jail::test
