#include "collector/findings/race.h"

#include "collector/findings/title.h"
#include "lib/base/units.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define SITE_OF_BUILD "libamdhip64@%s+"

enum { MOST_CALLS_NAMED = 6 };

const struct schedule_stall *race_find_stall(const struct journal *journal, uint32_t line) {
    for (uint32_t i = 0; i < journal->schedule.stall_count; i++)
        if (journal->schedule.stalls[i].line == line)
            return &journal->schedule.stalls[i];
    return NULL;
}

/* The call that the thread was in at that time, or null. */
static const struct journal_entry *entry_at(const struct journal_thread *thread, uint64_t time) {
    for (size_t i = 0; i < MIN(thread->count, JOURNAL_ENTRIES); i++) {
        const struct journal_entry *entry = &thread->entries[i];
        if (!entry->may_block && entry->began <= time && (!entry->ended || entry->ended >= time))
            return entry;
    }
    return NULL;
}

static const struct journal_entry *held_entry(const struct journal *journal, const struct schedule_stall *stall) {
    for (unsigned i = 0; stall->whose == STALL_OF_PROGRAM && i < journal->thread_count; i++)
        if (journal->threads[i].number == stall->before.thread)
            return entry_at(&journal->threads[i], stall->began);
    return NULL;
}

static void print_place(const struct stall_place *place, struct text *text) {
    text_print(text, "%s, at %s+%#" PRIx32, place->words, *place->rocr ? "libhsa-runtime64" : "libamdhip64",
               *place->rocr ?: *place->hip);
}

static void print_held(const struct evidence *evidence, const struct schedule_stall *stall, struct text *text) {
    const struct journal_entry *entry = held_entry(evidence->journal, stall);
    if (stall->whose == STALL_OF_RUNTIME)
        text_print(text, "A thread of the runtime's" TITLE_HELD " ");
    else if (entry)
        text_print(text, "%s" TITLE_HELD " in thread %u, ", title_name_entry(entry, evidence->vendor),
                   stall->before.thread);
    else if (stall->op)
        text_print(text, "%s" TITLE_HELD " in thread %u, ", title_name_call(stall->op, evidence->vendor),
                   stall->before.thread);
    else
        text_print(text, "The exit" TITLE_HELD " in thread %u, ", stall->before.thread);
    print_place(&stall->place, text);
    text_print(text, ".");
}

static void print_calls_meanwhile(const struct evidence *evidence, const struct journal_thread *thread,
                                  const struct schedule_stall *stall, struct text *text) {
    unsigned count = 0;
    for (uint64_t i = thread->count - MIN(thread->count, JOURNAL_ENTRIES); i < thread->count; i++) {
        const struct journal_entry *entry = &thread->entries[i % JOURNAL_ENTRIES];
        if (entry->may_block || entry->skip || entry->began < stall->began ||
            (stall->ended && entry->began > stall->ended))
            continue;
        if (!count)
            text_print(text, " Meanwhile thread %u called ", thread->number);
        if (count++ < MOST_CALLS_NAMED)
            text_print(text, "%s%s", count > 1 ? ", " : "", title_name_entry(entry, evidence->vendor));
    }
    if (count > MOST_CALLS_NAMED)
        text_print(text, " and %u more", count - MOST_CALLS_NAMED);
    text_print(text, "%s", count ? "." : "");
}

static void print_deletion(const struct evidence *evidence, struct text *text) {
    const struct journal *journal = evidence->journal;
    const struct journal_deletion *deletion = &journal->report.deletion;
    const struct journal_entry *entry = NULL;
    unsigned number = 0;
    if (!deletion->tid)
        return;
    for (unsigned i = 0; i < journal->thread_count; i++)
        if (journal->threads[i].tid == deletion->tid) {
            entry = entry_at(&journal->threads[i], deletion->time);
            number = journal->threads[i].number;
        }
    if (entry)
        text_print(text, " Thread %u had deleted that block in %s", number, title_name_entry(entry, evidence->vendor));
    else
        text_print(text, " That block was deleted outside the program's calls");
    text_print(text, ": backtrace.txt has the place.");
}

static void name_by_window(const struct race_facts *facts, uint32_t rocr_function, struct incident *incident) {
    struct text site = {0}, symptom = {0};
    text_print(&symptom, "%s: ", incident->signature.fields[FIELD_KIND]);
    signature_print(&incident->signature, &symptom);
    TEXT_SET(incident->symptoms[LOG_SYMPTOMS - 1], "%s", text_string(&symptom));
    if (facts->function)
        text_print(&site, SITE_OF_BUILD "%#" PRIx32, facts->identity, facts->function);
    else
        text_print(&site, "libhsa-runtime64@%s+%#" PRIx32, facts->rocr_identity, rocr_function);
    incident->is_race_that_hung = incident_is_hang(incident);
    incident->signature = (struct signature){{RACE_KIND, "stall"}};
    signature_set(&incident->signature, FIELD_SITE, text_string(&site));
    incident->portability = false;
    text_free(&site);
    text_free(&symptom);
}

void race_describe(const struct evidence *evidence, const struct race_facts *facts, struct incident *incident) {
    const struct schedule_stall *stall = race_find_stall(evidence->journal, facts->line);
    struct text detail = {0};
    print_held(evidence, stall, &detail);
    for (unsigned i = 0; i < evidence->journal->thread_count; i++)
        print_calls_meanwhile(evidence, &evidence->journal->threads[i], stall, &detail);
    text_print(&detail, " This followed: %.600s", incident->detail);
    print_deletion(evidence, &detail);
    text_print(&detail, " It doesn't happen without that stall%s.",
               facts->stalls > 1 ? ", and it needs others too" : "");
    TEXT_SET(incident->detail, "%s", text_string(&detail));
    text_free(&detail);
    if (facts->keeps_signature)
        return;
    name_by_window(facts, stall->place.rocr_function, incident);
    incident->op = stall->whose == STALL_OF_PROGRAM && stall->op < OP_COUNT ? stall->op : OP_NONE;
}

void race_claim(const struct race_facts *facts, struct incident *incident) {
    char failure[sizeof incident->detail];
    TEXT_SET(failure, "%s", incident->detail);
    TEXT_SET(incident->detail,
             "%.600s No rerun tied that to a stall, and a run with no stall didn't have it. It is counted as this race "
             "because it came in the race's function.",
             failure);
    name_by_window(facts, 0, incident);
}

uint32_t race_function_at(const char *site, const char *identity) {
    char start[64];
    TEXT_SET(start, SITE_OF_BUILD, identity);
    return text_starts_with(site, start) ? (uint32_t)strtoul(site + strlen(start), NULL, 16) : 0;
}

void race_print_last_stall(const struct evidence *evidence, struct text *detail) {
    const struct schedule_log *log = &evidence->journal->schedule;
    const struct schedule_stall *last = NULL;
    for (const struct schedule_stall *stall = log->stalls; stall < log->stalls + log->stall_count; stall++)
        if (stall->began && stall->began < evidence->moment && (!last || stall->began > last->began))
            last = stall;
    if (!last)
        return;
    text_print(detail, " The last stall of --chaos had begun %s earlier, in the thread with tid %u, ",
               units_duration(evidence->moment - last->began).text, last->before.thread);
    print_place(&last->place, detail);
    text_print(detail, ".");
}
