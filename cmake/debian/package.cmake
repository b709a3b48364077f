# The .deb that `cpack` makes. ci/package runs it.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT
    "mcpaudit maintainers <maintainers@users.noreply.mcpaudit.example>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "audit and harden containers that run AI agents")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "mcpaudit reports what a bad MCP server could do in an agent's container, image
or deployment files. harden tightens the container, puts each server into a
sandbox, and checks that the servers still work.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded at run time, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarchive13t64 | libarchive13, libcurl4t64 | libcurl4")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bubblewrap, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "docker.io | podman, nftables | iptables")

# Without DESTDIR, the service would name the program by its path in CPack's own folder.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/policy.cmake)
include(CPack)
