# What is installed besides the programs and the units.

install(FILES README.md LICENSE TYPE DOC)
install(FILES SECURITY.md CONTRIBUTING.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)
file(GLOB schemas CONFIGURE_DEPENDS docs/*.schema.json)
install(FILES ${schemas} DESTINATION ${CMAKE_INSTALL_DATADIR}/mcpaudit/schemas)

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "No man pages or completions: they need CMAKE_CROSSCOMPILING_EMULATOR")
    return()
endif()

set(manuals ${PROJECT_BINARY_DIR}/manuals)
file(GLOB generator CONFIGURE_DEPENDS cmake/manuals/*)
add_custom_command(OUTPUT ${manuals}/complete VERBATIM
                   COMMAND ${PROJECT_SOURCE_DIR}/cmake/manuals/generate
                           ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${manuals} ${PROJECT_VERSION}
                           ${CMAKE_CROSSCOMPILING_EMULATOR}
                   DEPENDS ${generator} mcpaudit harden harden-proxy harden-run
                           $<TARGET_NAME_IF_EXISTS:mcpaudit-collect>)
add_custom_target(man_pages ALL DEPENDS ${manuals}/complete)

install(DIRECTORY ${manuals}/man1 TYPE MAN)
install(DIRECTORY ${manuals}/bash/ DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY ${manuals}/zsh/ DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(DIRECTORY ${manuals}/fish/ DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
