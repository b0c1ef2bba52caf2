/* Which shards a merge lacks, and which it has twice. Pure. */
#include "collector/json.h"
#include "collector/merge/members.h"
#include "collector/run/folder.h"

static const json_t *shard_of(const struct member *member) {
    return json_object_get(member->summary, "shard");
}

static bool is_in_set(const struct member *member, const struct member *first) {
    return json_agree_on(member->summary, first->summary, "command") &&
           json_agree_on(shard_of(member), shard_of(first), "count") &&
           json_agree_on(shard_of(member), shard_of(first), "seed");
}

static json_t *describe_set(const struct members *members, const struct member *first, uint64_t count) {
    unsigned *copies = memory_new(count, sizeof *copies);
    json_t *set = json_deep_copy(shard_of(first));
    json_object_del(set, "index");
    json_set_text(set, "command", json_get_text(first->summary, "command"));
    json_t *missing = json_need_array(set, "missing"), *doubled = json_need_array(set, "doubled");
    ARRAY_EACH (member, members->list)
        if (is_in_set(member, first) && json_get_count(shard_of(member), "index") < count)
            copies[json_get_count(shard_of(member), "index")]++;
    for (uint64_t index = 0; index < count; index++)
        if (copies[index] != 1)
            json_array_append_new(copies[index] ? doubled : missing, json_integer((json_int_t)index));
    free(copies);
    return set;
}

void members_list_shards(const struct members *members, json_t *summary) {
    ARRAY_EACH (member, members->list) {
        uint64_t count = json_get_count(shard_of(member), "count");
        const struct member *first = members->list.items;
        while (first < member && !is_in_set(member, first))
            first++;
        if (first == member && count && count <= FOLDER_MOST_SHARDS)
            json_array_append_new(json_need_array(summary, "shards"), describe_set(members, first, count));
    }
}
