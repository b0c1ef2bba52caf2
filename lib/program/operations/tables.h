/* The operations' descriptions, by file. Each table is indexed by operation, and leaves the others' entries empty. */
#pragma once

#include "lib/program/operation.h"

extern const struct operation device_operations[OP_COUNT], stream_operations[OP_COUNT], memory_operations[OP_COUNT],
    data_operations[OP_COUNT], address_operations[OP_COUNT], handle_operations[OP_COUNT], control_operations[OP_COUNT],
    access_operations[OP_COUNT], pool_operations[OP_COUNT], graph_operations[OP_COUNT];
