# jail-fuzz: every target in one binary, with only the sources that they reach. See scripts/fuzz.
file(GLOB targets CONFIGURE_DEPENDS *.cpp)
set(src ${PROJECT_SOURCE_DIR}/src)
if(NOT JAIL_FUZZ)
  # Never built: it tells clang-tidy how these files are compiled.
  add_library(jail-fuzz-targets OBJECT EXCLUDE_FROM_ALL ${targets})
  target_include_directories(jail-fuzz-targets PRIVATE ..)
  target_link_libraries(jail-fuzz-targets jail_lib)
  return()
endif()

function(jail_fuzzed folder)
  list(TRANSFORM ARGN REPLACE ".+" "${src}/${folder}/\\0.cpp")
  target_sources(jail-fuzz PRIVATE ${ARGN})
endfunction()

file(GLOB policy CONFIGURE_DEPENDS ${src}/policy/*.cpp)
list(FILTER policy EXCLUDE REGEX "(main|plan|layers)\\.cpp$")
add_executable(jail-fuzz ${targets} ${policy})
jail_fuzzed(sys codec environment error faults files format hash path process resolve text)
jail_fuzzed(ipc channel codec packet)
jail_fuzzed(net address claim dns_message form http_head http_parser http_reader mask oauth sigv4 sniff
  socks stream tls_hello websocket ssh/filter ssh/key ssh/known_hosts)
jail_fuzzed(terminal clipboard_filter keys modes tamed tokenizer)
jail_fuzzed(workspace document hidden places registry_formats registry_xml ssh_client_config
  ssh_client_known_hosts user git/config git/index guard/records snapshot/codec)
jail_fuzzed(audit chain entry event html reader redactor)
jail_fuzzed(sandbox channel socket_address)
jail_fuzzed(session live/record live/rpc live/screen_process)

target_include_directories(jail-fuzz PRIVATE .. ${src})
target_link_libraries(jail-fuzz deps::fmt deps::boost deps::json deps::toml deps::idn2
  deps::seccomp deps::crypto)
target_precompile_headers(jail-fuzz PRIVATE ${jail_common_headers})
jail_unity(jail-fuzz)
# Clang 14 cannot compile a coroutine with the check of function types.
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=function -fno-sanitize-recover=all)
target_compile_options(jail-fuzz PRIVATE ${sanitizers} -gline-tables-only -w
  -fsanitize-address-globals-dead-stripping)
# What no target calls may stay undefined. A PIE can be loaded where Clang 14's ASan keeps its heap.
target_link_options(jail-fuzz PRIVATE ${sanitizers} -no-pie -fuse-ld=lld
  LINKER:--gc-sections,--warn-unresolved-symbols)
