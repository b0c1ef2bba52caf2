# For tests/bench/signatures. The input is a list of {cause, runs, crashes: [{id, count, fields}]}.

def pad($width): tostring | " " * ([$width - length, 1] | max) + .;
def beyond_one: map(length - 1) | add // 0;

# Each distinct pair of a cause and the name that `name` gives to one of its crashes.
def pairs(name): [.[] | .cause as $cause | .crashes[] | {$cause, name: name}] | unique;

def counts: "false splits \(group_by(.cause) | beyond_one), false merges \(group_by(.name) | beyond_one)";

def row:
  [.[].crashes[]] as $crashes
  | ($crashes | group_by(.id) | map({id: .[0].id, count: map(.count) | add}) | sort_by(-.count)) as $ids
  | (map(.runs) | add | pad(5)) + ($crashes | map(.count) | add // 0 | pad(9)) + ($ids | length | pad(5))
    + "  \(.[0].cause): " + ($ids | map("\(.id) x\(.count)") | join(", "));

" runs  crashes  ids  cause",
(group_by(.cause)[] | row),
"",
(group_by(.cause | split("/")[0])[] | "\(.[0].cause | split("/")[0]): \(pairs(.id) | counts)"),
"all: \(pairs(.id) | counts)",
(pairs(.id) | group_by(.name)[] | select(length > 1) | "merged as \(.[0].name): \(map(.cause) | join(", "))"),
(($without | split(" ")[]) as $field | "all, without \($field): \(pairs(.fields | del(.[$field])) | counts)")
