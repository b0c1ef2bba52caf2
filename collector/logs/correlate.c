#include "collector/logs/correlate.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

enum {
    BURST_SECONDS = 10,
    RESET_SECONDS = 60,
    BURST_LINES = 20, /* where there is no time to go by */
    NEXT_LINES = 3,
    PAGE_BITS = 12,
};
static const uint64_t SAME_ADDRESS_SPACE = UINT64_C(4) << 30;

/* From the incident's latest voice, on the clock nearest to the source that both have; or NAN. */
static double seconds_after(const struct log_voice *lead, const struct log_voice *voice) {
    for (int clock = LOG_CLOCKS - 1; clock >= 0; clock--) {
        bool stamps_printing = clock == LOG_CLOCK_WRAPPER && (lead->told.from_system || voice->told.from_system);
        if (lead->origin.seconds[clock] > 0 && voice->origin.seconds[clock] > 0 && !stamps_printing)
            return voice->origin.seconds[clock] - lead->origin.seconds[clock];
    }
    return NAN;
}

static bool is_apart(const struct log_voice *lead, const struct log_voice *voice, double seconds) {
    return fabs(seconds_after(lead, voice)) > seconds;
}

static bool is_close(const struct log_voice *lead, const struct log_voice *voice) {
    return fabs(seconds_after(lead, voice)) <= BURST_SECONDS;
}

static bool is_within(const struct log_voice *lead, const struct log_voice *voice, uint64_t lines) {
    return voice->told.line <= lead->last_line + lines;
}

static bool agree(int one, int other) {
    return !one || !other || one == other;
}

static bool same_pid(const struct log_voice *lead, const struct log_voice *voice) {
    return lead->origin.pid && lead->origin.pid == voice->origin.pid;
}

static bool same_kind(const struct log_voice *lead, const struct log_voice *voice) {
    return log_voice_is(lead, voice->told.signature.fields[FIELD_KIND]);
}

static bool has_symptom(const struct log_voice *lead, const struct log_voice *voice) {
    for (size_t i = 0; i < LOG_SYMPTOMS; i++)
        if (strcmp(lead->told.symptoms[i], voice->told.symptoms[0]) == 0)
            return true;
    return false;
}

bool log_same_page(const struct log_voice *one, const struct log_voice *other) {
    return one->told.has_address && other->told.has_address &&
           one->told.address >> PAGE_BITS == other->told.address >> PAGE_BITS;
}

/* A status says little: a queue's error of any kind can come back as a launch failure. */
static bool kinds_fit(const struct log_voice *one, const struct log_voice *other) {
    return same_kind(one, other) || signature_has(&one->told.signature, FIELD_REASON, "launch-failure") ||
           signature_has(&other->told.signature, FIELD_REASON, "launch-failure");
}

static bool driver_goes_on(const struct log_chorus *chorus, const struct log_voice *voice) {
    const struct log_voice *lead = &chorus->lead;
    bool other_device = *lead->told.pci && *voice->told.pci && strcmp(lead->told.pci, voice->told.pci) != 0;
    if (other_device || is_apart(lead, voice, RESET_SECONDS))
        return false;
    if (voice->role == LOG_ROLE_FOLLOWER ||
        (voice->is_aftermath && (chorus->recovered || log_voice_is(lead, "gpu-hang"))))
        return true;
    if (chorus->recovered || !agree(lead->told.pid, voice->told.pid))
        return false;
    if (log_voice_is(voice, "gpu-hang") || (voice->role == LOG_ROLE_TRAP && log_voice_is(lead, "gpu-hang")))
        return true;
    if (log_voice_is(lead, "gpu-hang"))
        return seconds_after(lead, voice) < 0; /* the newest line is first, and this is the cause */
    return !is_apart(lead, voice, BURST_SECONDS) && agree(lead->pasid, voice->pasid);
}

/* One is the driver's and the other a process's. In a container the pids differ, and so may the addresses, a little. */
static bool driver_and_process_agree(const struct log_voice *lead, const struct log_voice *voice) {
    if (is_apart(lead, voice, RESET_SECONDS))
        return false;
    if (!kinds_fit(lead, voice))
        return log_voice_is(voice, "gpu-hang") && (is_close(lead, voice) || same_pid(lead, voice));
    if (log_same_page(lead, voice) || same_pid(lead, voice))
        return true;
    if (!lead->told.has_address || !voice->told.has_address)
        return agree(lead->origin.pid, voice->origin.pid);
    uint64_t one = lead->told.address, other = voice->told.address;
    return is_close(lead, voice) || (one > other ? one - other : other - one) < SAME_ADDRESS_SPACE;
}

static bool is_next_rank(const struct log_voice *lead, const struct log_voice *voice) {
    return has_symptom(lead, voice) && !is_apart(lead, voice, BURST_SECONDS) &&
           (is_close(lead, voice) || is_within(lead, voice, BURST_LINES));
}

static bool is_fatal_line(const struct log_voice *voice) {
    return !voice->told.from_system && !voice->is_quoted &&
           (voice->role == LOG_ROLE_RUNTIME || voice->role == LOG_ROLE_HINT);
}

static uint64_t hash_of(const char *string, uint64_t seed) {
    return XXH64(string, strlen(string), seed);
}

static struct log_writer writer_of(const struct log_voice *voice) {
    return (struct log_writer){hash_of(voice->told.symptoms[0], hash_of(voice->origin.stream, (uint64_t)voice->node)),
                               hash_of(voice->told.message, 0)};
}

void log_note_writer(struct log_chorus *chorus, const struct log_voice *voice) {
    if (is_fatal_line(voice) && chorus->writer_count < LOG_WRITERS)
        chorus->writers[chorus->writer_count++] = writer_of(voice);
}

/* A process prints such a line once, so other values from the same stream and GPU are another failure. But one reset
 * ends all the processes of a GPU together, and their lines have no address. */
static bool is_next_failure(const struct log_chorus *chorus, const struct log_voice *voice) {
    if (!is_fatal_line(voice) || (!voice->told.has_address && is_within(&chorus->lead, voice, 1)))
        return false;
    struct log_writer writer = writer_of(voice);
    bool has_written = false;
    for (size_t i = 0; i < chorus->writer_count; i++) {
        if (chorus->writers[i].message == writer.message)
            return false;
        has_written |= chorus->writers[i].place == writer.place;
    }
    return has_written;
}

static bool gpu_voice_belongs(const struct log_chorus *chorus, const struct log_voice *voice) {
    const struct log_voice *lead = &chorus->lead;
    if (voice->told.from_system && lead->told.from_system)
        return driver_goes_on(chorus, voice);
    if (voice->told.from_system || !chorus->from_process)
        return voice->role != LOG_ROLE_FOLLOWER && driver_and_process_agree(lead, voice);
    if (chorus->ended || is_next_failure(chorus, voice))
        return false;
    if (voice->role == LOG_ROLE_RUNTIME && lead->role == LOG_ROLE_RUNTIME)
        return is_next_rank(lead, voice) ||
               (lead->told.from_system && log_voice_is(voice, "gpu-hang") && !is_apart(lead, voice, RESET_SECONDS));
    return kinds_fit(lead, voice) && (voice->is_abort || !is_apart(lead, voice, RESET_SECONDS));
}

static bool verdict_belongs(const struct log_chorus *chorus, const struct log_voice *voice) {
    const struct log_voice *lead = &chorus->lead;
    bool is_other_death =
        lead->role == LOG_ROLE_VERDICT && !voice->repeats && !lead->repeats &&
        (!agree(lead->origin.pid, voice->origin.pid) || strcmp(lead->told.message, voice->told.message) == 0);
    if (is_other_death || (!voice->repeats && !log_may_share_stream(&lead->origin, &voice->origin)))
        return false;
    return !chorus->ended || voice->repeats || (!voice->comes_first && is_within(lead, voice, NEXT_LINES));
}

/* No limit in time: a core dump can take minutes. */
static bool crash_voice_belongs(const struct log_chorus *chorus, const struct log_voice *voice) {
    const struct log_voice *lead = &chorus->lead;
    bool may_be_same = log_may_share_stream(&lead->origin, &voice->origin);
    if (voice->role == LOG_ROLE_TRAP || !chorus->from_process)
        return same_pid(lead, voice) && !is_apart(lead, voice, RESET_SECONDS) &&
               (voice->is_abort || !log_voice_is_of_gpu(lead));
    if (voice->role == LOG_ROLE_VERDICT)
        return verdict_belongs(chorus, voice);
    if (chorus->ended)
        return false;
    if (voice->repeats && is_next_rank(lead, voice))
        return true;
    /* A handler's first line, or a rank that was killed before its stack was out. */
    if (lead->role == LOG_ROLE_VERDICT && lead->repeats && voice->role == LOG_ROLE_STACK)
        return signature_has(&lead->told.signature, FIELD_REASON, voice->told.signature.fields[FIELD_REASON]) &&
               is_within(lead, voice, (uint64_t)2 * BURST_LINES);
    if (!voice->is_abort)
        return false;
    if (log_voice_is_of_gpu(lead))
        return may_be_same || voice->repeats;
    bool was_announced = lead->role == LOG_ROLE_LAST_WORDS || lead->role == LOG_ROLE_SANITIZER;
    return was_announced && voice->role == LOG_ROLE_STACK && may_be_same && agree(lead->origin.pid, voice->origin.pid);
}

/* A quotation may leave out the address, and with it a part of the reason. */
static bool quotes(const struct log_voice *quotation, const struct log_voice *other) {
    if (!quotation->is_quoted)
        return false;
    if (quotation->told.has_address)
        return log_same_page(quotation, other);
    return has_symptom(other, quotation) ||
           (quotation->role == LOG_ROLE_RUNTIME && other->role == LOG_ROLE_RUNTIME && same_kind(other, quotation));
}

bool log_belongs(const struct log_chorus *chorus, const struct log_voice *voice) {
    const struct log_voice *lead = &chorus->lead;
    if (quotes(voice, lead) || quotes(lead, voice))
        return true;
    /* The kernel reports a stuck task again and again. */
    if (lead->is_in_driver || voice->is_in_driver)
        return same_pid(lead, voice) && has_symptom(lead, voice);
    /* A failed copy ends no process. Only the line of its caller joins it. */
    if (log_voice_is(lead, "wrong-status") || log_voice_is(voice, "wrong-status"))
        return same_kind(lead, voice) && voice->role < lead->role && is_within(lead, voice, BURST_LINES);
    if (lead->comes_first && !voice->told.from_system)
        return !chorus->ended && !voice->comes_first && !*voice->origin.stream;
    if (!log_voice_is_of_gpu(voice))
        return crash_voice_belongs(chorus, voice);
    if (log_voice_is_of_gpu(lead))
        return gpu_voice_belongs(chorus, voice);
    /* An uncaught exception, whose text is the GPU's error. */
    return lead->is_abort && !chorus->ended && voice->role == LOG_ROLE_STATUS && is_within(lead, voice, NEXT_LINES) &&
           log_may_share_stream(&lead->origin, &voice->origin);
}

bool log_takes_lead(const struct log_chorus *chorus, const struct log_voice *voice) {
    const struct log_voice *lead = &chorus->lead;
    if (voice->is_aftermath)
        return false;
    if (lead->is_quoted && !voice->is_quoted && voice->role == lead->role)
        return true;
    /* What came before a hang is its cause. */
    if (log_voice_is_of_gpu(lead) && lead->role > LOG_ROLE_STATUS && voice->role > LOG_ROLE_STATUS &&
        log_voice_is(lead, "gpu-hang") != log_voice_is(voice, "gpu-hang"))
        return log_voice_is(lead, "gpu-hang");
    return voice->role > lead->role;
}
