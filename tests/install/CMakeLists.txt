script_test(install_help unit help.sh)
script_test(install_installed hip installed.sh)
# The first runs no code of this build. The second runs gdb and valgrind, which can't load a sanitized softgpu.
if(NOT HIPSHAKE_SANITIZE)
  script_test(install_install-runtime unit install-runtime.sh)
  script_test(install_roots hip roots.sh)
endif()
