file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "_main\\.c$")
add_library(fuzz_targets STATIC ${sources} ../../launcher/egress/allowlist.c
            ../../launcher/egress/dns.c ../../launcher/egress/hosts.c)
target_link_libraries(fuzz_targets PUBLIC hardening proxy reports PkgConfig::cmocka)
# Each has a STAND_IN in the target that needs it.
foreach(function file_read fopen job_pause netlink_ask parser_jail_parse_path use_log_trouble
        use_log_use)
    target_link_options(fuzz_targets INTERFACE -Wl,--wrap=${function})
endforeach()

target_link_libraries(test_fuzz PRIVATE fuzz_targets)
target_compile_definitions(test_fuzz PRIVATE SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

# Only ci/fuzz builds this, with clang.
add_executable(fuzz EXCLUDE_FROM_ALL libfuzzer_main.c)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
target_link_libraries(fuzz PRIVATE fuzz_targets)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
