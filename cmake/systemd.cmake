# The service names the program by its path, and `cmake --install --prefix` settles that last.
install(CODE "
    set(CMAKE_INSTALL_FULL_BINDIR [[${CMAKE_INSTALL_BINDIR}]])
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_FULL_BINDIR BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}/\")
    configure_file([[${PROJECT_SOURCE_DIR}/ci/systemd/mcpaudit.service.in]]
                   [[${PROJECT_BINARY_DIR}/mcpaudit.service]] @ONLY)" COMPONENT systemd)
install(FILES ${PROJECT_BINARY_DIR}/mcpaudit.service ci/systemd/mcpaudit.timer
        DESTINATION lib/systemd/system COMPONENT systemd)
