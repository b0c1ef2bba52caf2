/* The variables of AMD's that hipshake sets, where the user hasn't. */
#pragma once

/* Unless this is 0, HIP 7 keeps a GPU fault or a reset from ROCr in a process that writes no core file. Nothing then
 * prints the address or the reason, and a first stream that faults never returns. */
#define HIP_SKIP_ABORT_VARIABLE "HIP_SKIP_ABORT_ON_GPU_ERROR"

/* comgr 3, HIP's compiler from 6.4 on, keeps what it has compiled in this folder, unless the first variable is 0. */
#define COMGR_CACHE_VARIABLE "AMD_COMGR_CACHE"
#define COMGR_CACHE_FOLDER_VARIABLE "AMD_COMGR_CACHE_DIR"
