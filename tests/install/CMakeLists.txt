script_test(install_help unit help.sh)
script_test(install_installed hip installed.sh)
# install-runtime.sh runs no code of this build. roots.sh runs gdb and valgrind, which can't load a sanitized softgpu.
if(NOT HIPSHAKE_SANITIZE)
  script_test(install_install-runtime unit install-runtime.sh)
  script_test(install_roots hip roots.sh)
endif()
