# How a folder becomes a library, and how data files are compiled in.

add_library(plain_flags INTERFACE)
target_include_directories(plain_flags INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(plain_flags INTERFACE _GNU_SOURCE
                           MCPAUDIT_VERSION="${PROJECT_VERSION}")
target_compile_options(plain_flags INTERFACE -fPIE -fstack-protector-strong
                       -fstack-clash-protection)
target_link_options(plain_flags INTERFACE -Wl,-z,relro,-z,now,--as-needed)
set(fortify $<$<NOT:$<CONFIG:Debug,None>>:-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2>)

add_library(common_flags INTERFACE)
target_link_libraries(common_flags INTERFACE plain_flags)
target_link_options(common_flags INTERFACE -pie)
if(MCPAUDIT_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    # The same checks as with -O1 and inline tests, compiled in two thirds of the time.
    target_compile_options(common_flags INTERFACE ${sanitizers} -Og -fno-omit-frame-pointer
                           $<$<C_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
    target_link_options(common_flags INTERFACE ${sanitizers})
else()
    target_compile_options(common_flags INTERFACE ${fortify})
endif()

set(source_warnings -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes
    -Wmissing-prototypes $<$<BOOL:${MCPAUDIT_WERROR}>:-Werror>)

# add_layer(FOLDER [WITHOUT subfolder] USES target...): every C file below FOLDER but the programs'
# *_main.c, as a library with the last part of FOLDER for its name.
function(add_layer folder)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" WITHOUT USES)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER sources EXCLUDE REGEX "_main\\.c$")
    if(layer_WITHOUT)
        list(FILTER sources EXCLUDE REGEX "/${folder}/${layer_WITHOUT}/")
    endif()
    get_filename_component(name ${folder} NAME)
    add_library(${name} STATIC ${sources})
    target_compile_options(${name} PRIVATE ${source_warnings})
    target_link_libraries(${name} PUBLIC common_flags ${layer_USES})
endfunction()

# embed_files(TARGET SYMBOL GLOB): defines `const struct embedded_file SYMBOL[]`, sorted by name.
function(embed_files target symbol pattern)
    file(GLOB files CONFIGURE_DEPENDS ${pattern})
    set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.c)
    set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
    add_custom_command(OUTPUT ${output} DEPENDS ${files} ${script} VERBATIM
                       COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DSYMBOL=${symbol}
                               -DOUTPUT=${output} -P ${script})
    target_sources(${target} PRIVATE ${output})
endfunction()

# add_program(NAME SOURCE USES target...)
function(add_program name source)
    cmake_parse_arguments(PARSE_ARGV 2 program "" "" USES)
    add_executable(${name} ${source})
    target_compile_options(${name} PRIVATE ${source_warnings})
    target_link_libraries(${name} PRIVATE ${program_USES})
    install(TARGETS ${name})
endfunction()

# add_static_program(NAME FOLDER BORROWS glob... USES library...): FOLDER as one program that needs
# no other file. ASan cannot be linked statically, so what it borrows is compiled once more.
function(add_static_program name folder)
    cmake_parse_arguments(PARSE_ARGV 2 program "" "" "BORROWS;USES")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    file(GLOB borrowed CONFIGURE_DEPENDS ${program_BORROWS})
    add_library(${folder}_borrowed STATIC ${borrowed})
    set_target_properties(${folder}_borrowed PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    target_compile_options(${folder}_borrowed PUBLIC ${fortify} -ffunction-sections -fdata-sections)
    target_link_libraries(${folder}_borrowed PUBLIC plain_flags)
    foreach(library IN LISTS program_USES)
        target_include_directories(${folder}_borrowed PUBLIC ${${library}_INCLUDE_DIRS})
        target_link_libraries(${folder}_borrowed PUBLIC ${${library}_STATIC_LDFLAGS})
    endforeach()
    add_program(${name} "${sources}" USES ${folder}_borrowed)
    target_link_options(${name} PRIVATE -static-pie -Wl,--gc-sections $<$<NOT:$<CONFIG:Debug>>:-s>)
endfunction()
