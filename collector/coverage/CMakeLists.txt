pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)

target_link_libraries(collector PRIVATE PkgConfig::LIBDW ${CMAKE_DL_LIBS})
