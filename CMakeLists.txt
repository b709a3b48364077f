cmake_minimum_required(VERSION 3.22)
project(mcpaudit VERSION 0.1.0 LANGUAGES C)

option(MCPAUDIT_TESTS "Build the tests" OFF)
option(MCPAUDIT_SANITIZE "Build with ASan and UBSan" OFF)
option(MCPAUDIT_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

find_package(PkgConfig REQUIRED)
foreach(library jansson libarchive libcap libcares libcurl libmd libmnl libnftnl libpcre2-8 libproc2
        libseccomp openssl sqlite3 yaml-0.1)
    pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()
find_package(Threads REQUIRED)

include(GNUInstallDirs)
include(cmake/layers.cmake)
include(cmake/llhttp.cmake)

add_layer(base USES PkgConfig::libcap PkgConfig::libseccomp)
add_layer(formats USES base PkgConfig::jansson PkgConfig::libpcre2-8 PkgConfig::yaml-0.1)
add_layer(snapshot USES base PkgConfig::jansson PkgConfig::sqlite3)
embed_files(snapshot snapshot_schema snapshot/schema/*.sql)
add_layer(engine USES base llhttp PkgConfig::jansson PkgConfig::libmd ${CMAKE_DL_LIBS})
# These two are loaded at run time; see engine/libcurl.h.
target_include_directories(engine PUBLIC ${libarchive_INCLUDE_DIRS} ${libcurl_INCLUDE_DIRS})
add_layer(scanner USES base engine formats snapshot PkgConfig::libproc2 PkgConfig::libmnl
          PkgConfig::libnftnl)
embed_files(scanner launcher_profiles launcher/profiles/*.yaml)
add_layer(rules USES base formats snapshot PkgConfig::libmd m)
embed_files(rules builtin_rules rules/builtin/*.yaml)
embed_files(rules builtin_paths rules/paths.yaml)
add_layer(reports USES base formats snapshot rules)
embed_files(reports html_style reports/html/report.css)
embed_files(reports html_script reports/html/report.js)
add_layer(hardening WITHOUT proxy USES base formats engine snapshot scanner rules)
add_layer(hardening/proxy USES base formats llhttp PkgConfig::openssl Threads::Threads)
add_layer(cli USES base formats snapshot scanner rules reports hardening)

add_program(mcpaudit cli/mcpaudit_main.c USES cli)
add_program(harden cli/harden_main.c USES cli)
add_program(harden-proxy cli/harden_proxy_main.c USES proxy)
add_static_program(harden-run launcher
                   BORROWS base/*.c formats/encoding.c formats/json_values.c formats/jsonc.c
                           formats/placeholder.c formats/policy*.c formats/proxy_orders.c
                           formats/seccomp_profile.c formats/toml*.c
                           formats/yaml.c formats/yaml_json.c
                   USES jansson libcap libcares libmd libseccomp yaml-0.1)
# Parts of c-ares that are linked but never called name these, which would bring in NSS.
foreach(function getservbyname getservbyport_r)
    target_link_options(harden-run PRIVATE -Wl,--wrap=${function},--defsym=__wrap_${function}=abort)
endforeach()
embed_files(launcher_borrowed builtin_profiles launcher/profiles/*.yaml)
include(cmake/collector.cmake)
include(cmake/allocator.cmake)

include(cmake/systemd.cmake)
include(cmake/install.cmake)
include(cmake/debian/package.cmake)

if(MCPAUDIT_TESTS)
    add_subdirectory(tests)
endif()
