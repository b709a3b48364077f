# mcpaudit-collect: the objects that mcpaudit is made of, linked statically. ASan cannot be, so a
# sanitized build only compiles its sources, for the warnings and for clang-tidy.
file(GLOB sources CONFIGURE_DEPENDS collector/*.c)
if(MCPAUDIT_SANITIZE)
    add_library(collector OBJECT ${sources})
    target_compile_options(collector PRIVATE ${source_warnings})
    target_link_libraries(collector PRIVATE plain_flags)
    return()
endif()

add_program(mcpaudit-collect "${sources}" USES plain_flags)
target_compile_options(mcpaudit-collect PRIVATE ${fortify})

# By file, since a layer's target would bring its shared libraries. Whatever would still pull
# in engine/client.c, and so libcurl, clashes with collector/recorded_engine.c and fails to link.
foreach(layer scanner engine snapshot formats base)
    add_dependencies(mcpaudit-collect ${layer})
    target_link_libraries(mcpaudit-collect PRIVATE $<TARGET_FILE:${layer}>)
endforeach()
foreach(library jansson libcap libmd libnftnl libpcre2-8 libproc2 libseccomp sqlite3 yaml-0.1)
    target_include_directories(mcpaudit-collect PRIVATE ${${library}_INCLUDE_DIRS})
    target_link_libraries(mcpaudit-collect PRIVATE ${${library}_LDFLAGS})
endforeach()
target_link_libraries(mcpaudit-collect PRIVATE m)
target_link_options(mcpaudit-collect PRIVATE -static-pie $<$<NOT:$<CONFIG:Debug>>:-s>
                    -Wl,--gc-sections,--wrap=dlopen,--defsym=__wrap_dlopen=load_nothing)

# Named by code that is linked but never run: the scanner's other kinds of target, SQLite's
# extensions, libproc2's names of users and sessions, and what libnftnl has for changing a firewall.
foreach(function engine_call engine_image_find sample_remove sample_start scan_engine_image scan_path
        scan_through_helper
        dlclose dlerror dlsym getgrgid getpwuid getpwuid_r
        sd_pid_get_machine_name sd_pid_get_owner_uid sd_pid_get_session sd_pid_get_slice
        sd_pid_get_unit sd_pid_get_user_unit sd_session_get_seat sd_booted sd_get_sessions
        sd_session_get_class
        mnl_attr_nest_end mnl_attr_nest_start mnl_attr_put_str mnl_cb_run mnl_nlmsg_batch_current
        mnl_nlmsg_batch_head mnl_nlmsg_batch_next mnl_nlmsg_batch_size mnl_nlmsg_batch_start
        mnl_nlmsg_batch_stop mnl_socket_bind mnl_socket_close mnl_socket_get_portid mnl_socket_open
        mnl_socket_recvfrom mnl_socket_sendto)
    target_link_options(mcpaudit-collect PRIVATE
                        -Wl,--wrap=${function},--defsym=__wrap_${function}=abort)
endforeach()
