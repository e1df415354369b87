# Puts the product's code under ASan and UBSan. No file in src/ knows of it.
get_property(folders GLOBAL PROPERTY jail_folders)
foreach(target IN LISTS folders ITEMS jail)
  target_compile_options(${target} PRIVATE
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
endforeach()
# Linked statically, so that the tests can preload their shim and the two share one report hook.
target_link_options(jail_base INTERFACE -fsanitize=address,undefined
  "$<$<CXX_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>")

add_library(jail_sanitizer_hooks OBJECT hooks.cpp)
target_include_directories(jail_sanitizer_hooks PRIVATE ..)
target_link_libraries(jail jail_sanitizer_hooks)
target_link_options(jail PRIVATE LINKER:--wrap=_exit,--wrap=seccomp_init,--wrap=setrlimit)
