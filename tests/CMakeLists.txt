pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)

add_library(emulated OBJECT unit/emulated.c)
target_link_libraries(emulated PRIVATE plain_flags PkgConfig::cmocka)
target_link_options(emulated INTERFACE -Wl,--wrap=_cmocka_run_group_tests)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE cli PkgConfig::cmocka)
    if(CMAKE_CROSSCOMPILING)
        target_link_libraries(${name} PRIVATE emulated)
    endif()
endforeach()
foreach(name IN LISTS unit_tests)
    if(name MATCHES "/(test_proxy_[a-z]+|test_secret[a-z_]*)\\.c$")
        target_link_libraries(${CMAKE_MATCH_1} PRIVATE proxy)
    endif()
endforeach()

# harden-run is no library, so the parts of it that are tested alone are compiled once more.
foreach(part allowlist dns stand_ins)
    target_sources(test_allowlist PRIVATE ../launcher/egress/${part}.c)
endforeach()
file(GLOB plan_sources CONFIGURE_DEPENDS ../launcher/plan/*.c)
add_library(plan STATIC ${plan_sources})
foreach(part command egress/allowlist handout/handout options orphans secrets/plan secrets/take secrets/trust
        sorted_paths status)
    target_sources(plan PRIVATE ../launcher/${part}.c)
endforeach()
embed_files(plan builtin_profiles ../launcher/profiles/*.yaml)
target_link_libraries(plan PUBLIC formats PkgConfig::libmd)
target_link_libraries(test_plan PRIVATE plan)
target_link_libraries(test_plan_guards PRIVATE plan)
target_link_libraries(test_sorted_paths PRIVATE plan)

add_library(faults MODULE preloaded/faults.c)
target_compile_definitions(faults PRIVATE _GNU_SOURCE)
# Nothing can be preloaded into a static program, so this one is linked once more.
add_executable(faulty-harden-run preloaded/faults.c $<TARGET_OBJECTS:harden-run>)
add_dependencies(faulty-harden-run harden-run)
target_compile_definitions(faulty-harden-run PRIVATE LINKED_IN)
target_link_libraries(faulty-harden-run PRIVATE launcher_borrowed)
target_link_options(faulty-harden-run PRIVATE $<TARGET_PROPERTY:harden-run,LINK_OPTIONS>
                    -Wl,--wrap=__libc_malloc,--wrap=__libc_calloc,--wrap=__libc_realloc,--wrap=read)

add_subdirectory(fuzz)

# Fixtures run inside test containers, which have no C library: static, and without sanitizers.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/fixtures)

file(GLOB fixtures CONFIGURE_DEPENDS fixtures/*.c)
foreach(source IN LISTS fixtures)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
    target_link_options(${name} PRIVATE -static)
endforeach()
