# A failed allocation ends each program, in whichever library it happens; see base/allocator.h.

foreach(function malloc calloc realloc)
    set(static -Wl,--wrap=${function},--defsym=__wrap_${function}=static_${function})
    target_link_options(harden-run PRIVATE ${static})
    # ASan's allocator does the same by itself.
    if(NOT MCPAUDIT_SANITIZE)
        target_link_options(mcpaudit-collect PRIVATE ${static})
        foreach(program mcpaudit harden harden-proxy)
            target_link_options(${program} PRIVATE -Wl,--defsym=${function}=shared_${function})
        endforeach()
    endif()
endforeach()

# See launcher/lookups.c.
foreach(function access stat lstat fstat fstatat readlinkat realpath opendir)
    target_link_options(harden-run PRIVATE -Wl,--wrap=${function})
endforeach()

set_source_files_properties(base/memory.c PROPERTIES COMPILE_DEFINITIONS
                            "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,launcher_borrowed>:IN_LAUNCHER>")
