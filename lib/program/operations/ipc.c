/* Memory, events and pools that other processes open. Each vendor's handle is 64 bytes, which a helper puts in a file.
 * So it is a descriptor too, which `send` and `receive` pass on. */
#include "lib/program/model/shared_table.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(IPC_EXPORT) = {"ipc.export", "what the process itself has made for other processes", OK(TESTS), OK(CUDA),
                    .distinct = true};
RULE(IPC_OPEN) = {"ipc.open", "a handle whose exporter still has what it stands for", OK(TESTS), OK(CUDA),
                  .distinct = true};
RULE(IPC_ORPHANED) = {"ipc.orphaned", "a handle whose exporter may be dead", ANY, UB, .takes_effect = true};
RULE(IPC_OWN_POOL) = {"ipc.own-pool", "a pool that the process itself has exported", UB, UB};
RULE(IPC_SAME_PROCESS) = {"ipc.same-process", "a handle that the process itself has exported", FAIL(TESTS, 0),
                          FAIL(CUDA, 0)};
RULE(IPC_CLOSE) = {"ipc.close", "memory that it has opened", OK(TESTS), OK(CUDA), .distinct = true};
RULE(IPC_POOL) = {"ipc.pool", "a pool that can be shared, or its memory", OK(TESTS), OK(CUDA), .distinct = true};
RULE(IPC_POOL_AGAIN) = {"ipc.pool-again", "a pool that was exported before", OK(HEADER), OK(CUDA), .distinct = true};
RULE(IPC_POOL_ELSEWHERE) = {"ipc.pool-other-device", "a pool of another device than the first", OK(HEADER), OK(CUDA),
                            .distinct = true};
RULE(IPC_PLAIN_EVENT) = {"ipc.plain-event", "an event that isn't for other processes", FAIL(TESTS, 0), FAIL(CUDA, 0)};

static enum cargo cargo_of(const struct call *call) {
    const struct operation *operation = operation_get(call->op);
    if (operation->result == TYPE_EVENT || operation_takes(call->op, ARG_EVENT))
        return CARGO_EVENT;
    if (operation->makes == OBJECT_IMPORTED_POOL_MEMORY || call->op == OP_POOL_EXPORT_POINTER)
        return CARGO_POINTER;
    return operation->result == TYPE_POOL || operation_takes(call->op, ARG_OWN_POOL) ? CARGO_POOL : CARGO_MEMORY;
}

static struct object *exported_by(const struct call *call) {
    return call_object(call, operation_get(call->op)->parameters[0]);
}

/* VMM memory never goes through these calls: on a card that can bring the driver down (ROCm/clr#265). */
static bool can_export(const struct call *call) {
    const struct object *object = exported_by(call);
    if (!object || !object->live || object->imported || object->tainted || call->null_output)
        return false;
    if (cargo_of(call) == CARGO_EVENT || cargo_of(call) == CARGO_POOL)
        return cargo_of(call) == CARGO_EVENT || object->handle_type;
    if (call_value(call, ARG_ADDR) != object->value)
        return false;
    if (cargo_of(call) == CARGO_MEMORY)
        return object->kind == OBJECT_DEVICE_MEMORY;
    return object->own_pool && object->own_pool->live && object->own_pool->storage;
}

static void judge_export(struct model *model, struct call *call) {
    if (!can_export(call)) {
        call->skip = SKIP_OCCUPIED;
        return;
    }
    call->rule = cargo_of(call) >= CARGO_POOL ? RULE_IPC_POOL : RULE_IPC_EXPORT;
    if (cargo_of(call) == CARGO_EVENT && !(exported_by(call)->flags & EVENT_INTERPROCESS))
        call->rule = RULE_IPC_PLAIN_EVENT;
    if (cargo_of(call) == CARGO_POOL && exported_by(call)->storage)
        call->rule = RULE_IPC_POOL_AGAIN;
    if (cargo_of(call) == CARGO_POINTER)
        model_require_allocated(call, exported_by(call), &model->order.finished);
}

/* An event or a pool gets a storage, so that the shared table can say what became of it. */
static void finish_export(struct model *model, struct call *call) {
    struct object *object = exported_by(call);
    for (const struct object *open = model->live[OBJECT_DESCRIPTOR]; open; open = open->next)
        if (open->value == call->result)
            call_complain(call, "it returned the descriptor %d, which the program already has", (int)call->result);
    object->storage = object->storage ?: storage_new(1);
    object->storage->is_exported = true;
    object->storage->records = object->records;
    struct object *descriptor = model_make(model, call, object->storage->size);
    descriptor->storage = storage_link(object->storage);
    descriptor->device = object->device;
    descriptor->cargo = cargo_of(call);
    descriptor->exporter = model->process;
}

static bool is_open(const struct model *model, const struct call *call) {
    for (const struct object *object = model->live[operation_get(call->op)->makes]; object; object = object->next)
        if (object->imported && object->storage == call_object(call, ARG_FD)->storage)
            return true;
    return false;
}

/* A wait for the event of a dead process, or just its end, could last for ever. */
static void judge_open(struct model *model, struct call *call) {
    const struct object *descriptor = call_object(call, ARG_FD), *pool = call_object(call, ARG_OWN_POOL);
    if (!descriptor || !descriptor->live || descriptor->cargo != cargo_of(call) || is_open(model, call) ||
        descriptor->device != call->device ||
        (cargo_of(call) == CARGO_POINTER && (!pool || !pool->live || !pool->imported)))
        call->skip = SKIP_OCCUPIED;
    else if (call->null_output)
        call->rule = RULE_NULL_OUT;
    else if (descriptor->exporter == model->process)
        call->rule = cargo_of(call) >= CARGO_POOL ? RULE_IPC_OWN_POOL : RULE_IPC_SAME_PROCESS;
    else if (!shared_table_has_lost(descriptor))
        call->rule = cargo_of(call) >= CARGO_POOL ? RULE_IPC_POOL : RULE_IPC_OPEN;
    else if (descriptor->storage->shared_entry->is_freed || cargo_of(call) != CARGO_MEMORY)
        call->skip = SKIP_TAINTED;
    else
        call->rule = RULE_IPC_ORPHANED;
    if (call->rule == RULE_IPC_POOL && cargo_of(call) == CARGO_POOL && call->device)
        call->rule = RULE_IPC_POOL_ELSEWHERE;
}

static void finish_open(struct model *model, struct call *call) {
    const struct object *descriptor = call_object(call, ARG_FD);
    struct object *object =
        model_make(model, call, operation_get(call->op)->result == TYPE_ADDRESS ? descriptor->size : 0);
    object->storage = storage_link(descriptor->storage);
    object->imported = true;
    if (object->kind != OBJECT_EVENT)
        return;
    object->flags = EVENT_INTERPROCESS | EVENT_UNTIMED;
    object->recorded = memory_new(1, sizeof *object->recorded);
}

static void judge_close(struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *memory = model_locate(call, ARG_ADDR, &offset);
    if (!memory || offset || memory->kind != OBJECT_IPC_MEMORY) {
        call->skip = SKIP_OCCUPIED;
        return;
    }
    call->rule = RULE_IPC_CLOSE;
    model_require_idle(model, call, memory->storage, WAITS_FOR_NOTHING, NO_DEVICE);
}

/* clang-format off */
#define NEEDS (FEATURE_RECENT | FEATURE_IPC)
#define EXPORTS .result = TYPE_DESCRIPTOR, .makes = OBJECT_DESCRIPTOR, .judge = judge_export, .finish = finish_export
#define OPENS(type, kind) .result = (type), .makes = (kind), .judge = judge_open, .finish = finish_open
#define SIX_TIMES(calls) calls calls calls calls calls calls
#define PACKED(handle) " ?: pack_handle(&@out, &@" handle ")"
#define UNPACKED(handle) "unpack_handle(&@" handle ", $fd) ?: "

OPERATION(IPC_EXPORT) = {
    "ipc_export", FAMILY_IPC, {ARG_ADDR}, NEEDS, EXPORTS,
    HIP("hipIpcGetMemHandle(&@memory_handle, $addr)" PACKED("memory_handle")),
    CUDA("cuIpcGetMemHandle(&@memory_handle, $addr)" PACKED("memory_handle")),
    MOVES({1, RULE_IPC_EXPORT, .script = "$d = malloc size=#;$f = ipc_export addr=$d;fill addr=$d size=# seed=!~;"
           "check addr=$d size=#~;stream_sync~;{free addr=$d;|close fd=$f;}"},
          {0, RULE_IPC_SAME_PROCESS, .script = "$d = malloc size=#;$f = ipc_export addr=$d;ipc_open fd=$f;close fd=$f;free addr=$d;"}),
};

OPERATION(IPC_OPEN) = {
    "ipc_open", FAMILY_IPC, {ARG_FD}, NEEDS, OPENS(TYPE_ADDRESS, OBJECT_IPC_MEMORY),
    HIP_FORMS({UNPACKED("memory_handle") "hipIpcOpenMemHandle((void **)&@out, @memory_handle, 1)"},
              READ("hipIpcOpenMemHandle(&@out, @memory_handle, _)")),
    CUDA(UNPACKED("memory_handle") "cuIpcOpenMemHandle_v2(&@out, @memory_handle, 1)"),
};

OPERATION(IPC_CLOSE) = {
    "ipc_close", FAMILY_IPC, {ARG_ADDR}, NEEDS, .destroys = ARG_ADDR,
    HIP("hipIpcCloseMemHandle($addr)"), CUDA("cuIpcCloseMemHandle($addr)"),
    .judge = judge_close, .begin = model_begin_freeing,
};

OPERATION(IPC_EVENT_EXPORT) = {
    "ipc_event_export", FAMILY_IPC, {ARG_EVENT}, NEEDS, EXPORTS, .changes = ARG_EVENT,
    HIP("hipIpcGetEventHandle(&@event_handle, $event)" PACKED("event_handle")),
    CUDA("cuIpcGetEventHandle(&@event_handle, $event)" PACKED("event_handle")),
    MOVES({1, RULE_EVENT_IPC, .script = "$e = event_create flags=untimed+interprocess;$d = malloc size=#;"
           "{$f = ipc_event_export event=$e;close fd=$f;|fill addr=$d size=# seed=!~;event_record event=$e~;}"
           "<stream_wait event=$e;check addr=$d size=#;stream_sync;|>event_sync event=$e;event_query event=$e;"
           "{event_destroy event=$e;|free addr=$d;}"},
          {1, RULE_EVENT_IPC_UNRECORDED, .script = "$e = event_create flags=untimed+interprocess;<$f = ipc_event_export event=$e;close fd=$f;|>"
           "{event_query event=$e;|event_sync event=$e;|stream_wait event=$e~;}stream_sync~;event_destroy event=$e;"},
          {1, RULE_EVENT_IPC_REUSED, .script = "$e = event_create flags=untimed+interprocess;"
           SIX_TIMES(SIX_TIMES("event_record event=$e~;")) "stream_wait event=$e;stream_sync;stream_sync~;event_destroy event=$e;"},
          {0, RULE_IPC_PLAIN_EVENT, .script = "$e = event_create;ipc_event_export event=$e;event_destroy event=$e;"},
          {0, RULE_EVENT_IPC_TIMED, .script = "event_create flags=interprocess;"}),
};

OPERATION(IPC_EVENT_OPEN) = {
    "ipc_event_open", FAMILY_IPC, {ARG_FD}, NEEDS, OPENS(TYPE_EVENT, OBJECT_EVENT),
    HIP(UNPACKED("event_handle") "hipIpcOpenEventHandle(&@out, @event_handle)"),
    CUDA(UNPACKED("event_handle") "cuIpcOpenEventHandle(&@out, @event_handle)"),
};

OPERATION(POOL_EXPORT) = {
    "pool_export", FAMILY_IPC, {ARG_OWN_POOL}, NEEDS | FEATURE_POOLS, EXPORTS,
    HIP("hipMemPoolExportToShareableHandle(&@out, $pool, hipMemHandleTypePosixFileDescriptor, 0)"),
    CUDA("cuMemPoolExportToShareableHandle(&@out, $pool, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0)"),
    MOVES({1, RULE_IPC_POOL_AGAIN, .script = "$o = pool_create device=@ shareable=fd;$f = pool_export pool=$o;"
           "{close fd=$f;|$g = pool_export pool=$o;}{close fd=$g;|pool_destroy pool=$o;}"}),
};

OPERATION(POOL_IMPORT) = {
    "pool_import", FAMILY_IPC, {ARG_FD}, NEEDS | FEATURE_POOLS, OPENS(TYPE_POOL, OBJECT_POOL),
    HIP_FORMS({"@whole_word = $fd ?: hipMemPoolImportFromShareableHandle(&@out, (void *)@whole_word, hipMemHandleTypePosixFileDescriptor, 0)"},
              READ("hipMemPoolImportFromShareableHandle(&@out, $fd, hipMemHandleTypePosixFileDescriptor, _)")),
    CUDA("@whole_word = $fd ?: cuMemPoolImportFromShareableHandle(&@out, (void *)@whole_word, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0)"),
};

OPERATION(POOL_EXPORT_POINTER) = {
    "pool_export_pointer", FAMILY_IPC, {ARG_ADDR}, NEEDS | FEATURE_POOLS, EXPORTS,
    HIP("hipMemPoolExportPointer(&@pointer_handle, $addr)" PACKED("pointer_handle")),
    CUDA("cuMemPoolExportPointer(&@pointer_handle, $addr)" PACKED("pointer_handle")),
};

OPERATION(POOL_IMPORT_POINTER) = {
    "pool_import_pointer", FAMILY_IPC, {ARG_FD, ARG_OWN_POOL}, NEEDS | FEATURE_POOLS, OPENS(TYPE_ADDRESS, OBJECT_IMPORTED_POOL_MEMORY),
    HIP(UNPACKED("pointer_handle") "hipMemPoolImportPointer((void **)&@out, $pool, &@pointer_handle)"),
    CUDA(UNPACKED("pointer_handle") "cuMemPoolImportPointer(&@out, $pool, &@pointer_handle)"),
};
