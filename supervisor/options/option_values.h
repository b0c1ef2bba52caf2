/* The parsers and printers of the options whose values have a syntax of their own. */
#pragma once

#include "supervisor/options/options.h"

option_parser option_parse_bisect, option_parse_device, option_parse_env, option_parse_finding, option_parse_floor,
    option_parse_coverage_format, option_parse_inject, option_parse_known, option_parse_record_env,
    option_parse_runtimes, option_parse_shard, option_parse_ops, option_parse_allow, option_parse_soft,
    option_parse_vary, option_parse_vram, option_parse_wrap;
/* These set no error, since the row's keywords make the message. */
option_parser option_parse_only, option_parse_profile, option_parse_target;

option_printer option_print_profile, option_print_shard, option_print_target;
