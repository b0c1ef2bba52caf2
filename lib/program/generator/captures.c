/* A section for each of several threads, which capture at once, or in turns, or beside a thread that does. */
#include "lib/base/memory.h"
#include "lib/program/generator/state.h"

enum plan { EACH_CAPTURES, ONE_CAPTURES, HANDED_OVER, PLANS };

static void meet(struct generator *generator) {
    generator_line(generator, "barrier captures%u", generator->request->process);
}

static void write_capture(struct generator *generator, unsigned name, const char *mode) {
    char joining_event = generator_avoids(generator, RULE_CAPTURE_EVENT_AGAIN) ? 'f' : 'e';
    generator_script(generator, name, "fill addr=$d size=256 seed=%u stream=$s;%scapture_begin stream=$s mode=%s;",
                     ++generator->seeds, generator_avoids(generator, RULE_GRAPH_ROOTS) ? "stream_sync stream=$s;" : "",
                     mode);
    if (generator_chance(generator, 0.5))
        generator_script(
            generator, name,
            "event_record event=$e stream=$s;stream_wait stream=$t event=$e;"
            "copy_async dst=$c src=$d size=128 stream=$t;memset_async addr=$c+128 size=128 value=9 stream=$s;"
            "event_record event=$%c stream=$t;stream_wait stream=$s event=$%c;",
            joining_event, joining_event);
    else
        generator_script(generator, name, "copy_async dst=$c src=$d size=256 stream=$s;");
    generator_script(
        generator, name,
        "$g = capture_end stream=$s;$x = graph_instantiate graph=$g;graph_launch exec=$x stream=$s;"
        "check addr=$c size=256 stream=$s;stream_sync stream=$s;%sexec_destroy exec=$x;graph_destroy graph=$g;",
        generator_avoids(generator, RULE_GRAPH_RELEASED_LATE) ? "host_function stream=$s;stream_sync stream=$s;" : "");
}

/* PyTorch's watchdog is such a thread. */
static void write_bystander(struct generator *generator, unsigned name) {
    static const char *const waits[] = {"event_query event=$e;event_sync event=$e",
                                        "stream_query stream=$s;stream_sync stream=$s"};
    generator_script(
        generator, name,
        "fill addr=$d size=256 seed=%u stream=$s;check addr=$d size=256 stream=$s;event_record event=$e stream=$s;%s;",
        ++generator->seeds, waits[generator_below(generator, COUNT_OF(waits))]);
}

/* The first thread begins the capture, the second adds to it, and either ends it. All use the first one's names. */
static void write_hand_over(struct generator *generator, unsigned name, unsigned ender) {
    if (generator->thread == 0)
        generator_script(generator, name,
                         "fill addr=$d size=256 seed=%u stream=$s;capture_begin stream=$s mode=relaxed;event_record "
                         "event=$e stream=$s;",
                         ++generator->seeds);
    meet(generator);
    if (generator->thread == 1)
        generator_script(generator, name,
                         "stream_wait stream=$t event=e%u;copy_async dst=c%u src=d%u size=256 stream=$t;"
                         "event_record event=$e stream=$t;stream_wait stream=s%u event=$e;",
                         name, name, name, name);
    meet(generator);
    if (generator->thread == ender)
        generator_script(
            generator, name,
            "$g = capture_end stream=s%u;$x = graph_instantiate graph=$g;graph_launch exec=$x stream=s%u;"
            "check addr=c%u size=256 stream=s%u;stream_sync stream=s%u;exec_destroy exec=$x;graph_destroy graph=$g;",
            name, name, name, name, name);
    meet(generator);
}

/* Each thread loads its kernels and makes a check before the first capture, during which it couldn't. */
void generator_capture_in_threads(struct generator *generator, unsigned lines) {
    struct random joint = {random_derive(generator->request->seed, UINT16_MAX)};
    enum plan plan = (enum plan)random_below(&joint, PLANS);
    unsigned name = ++generator->names, ender = (unsigned)random_below(&joint, 2);
    generator->device = (int)random_below(&joint, (uint64_t)generator->request->devices);
    generator_script(generator, name,
                     "set_device device=@;$s = stream_create flags=nonblocking;$t = stream_create flags=nonblocking;"
                     "$e = event_create;$f = event_create;"
                     "$d = malloc size=256;$c = malloc size=256;fill addr=$d size=256 stream=$s;check addr=$d size=256 "
                     "stream=$s;stream_sync stream=$s;");
    if (plan == ONE_CAPTURES && generator->thread)
        generator_line(generator, "capture_mode mode=%s",
                       generator_chance(generator, 0.5) || generator_avoids(generator, RULE_CAPTURE_THREAD_LOCAL)
                           ? "relaxed"
                           : "thread_local");
    meet(generator);
    generator_line(generator, "repeat %u", 1 + lines / 12);
    generator->depth++;
    if (plan == HANDED_OVER)
        write_hand_over(generator, name, ender);
    else if (plan == ONE_CAPTURES && generator->thread)
        write_bystander(generator, name);
    else
        write_capture(generator, name,
                      plan == ONE_CAPTURES               ? "global"
                      : generator_chance(generator, 0.5) ? "relaxed"
                                                         : "thread_local");
    generator->depth--;
    generator_line(generator, "end");
    meet(generator);
}
