/* comgr's functions. Include softgpu/comgr.h. In a test, this follows the vendor's header instead. */
#pragma once

amd_comgr_status_t amd_comgr_do_action(amd_comgr_action_kind_t action, amd_comgr_action_info_t info,
                                       amd_comgr_data_set_t inputs, amd_comgr_data_set_t outputs);

amd_comgr_status_t amd_comgr_action_info_get_isa_name(amd_comgr_action_info_t info, size_t *size, char *name);
amd_comgr_status_t amd_comgr_action_info_get_language(amd_comgr_action_info_t info, amd_comgr_language_t *language);
amd_comgr_status_t amd_comgr_action_info_get_option_list_count(amd_comgr_action_info_t info, size_t *count);
amd_comgr_status_t amd_comgr_action_info_get_option_list_item(amd_comgr_action_info_t info, size_t index, size_t *size,
                                                              char *option);

amd_comgr_status_t amd_comgr_action_data_count(amd_comgr_data_set_t set, amd_comgr_data_kind_t kind, size_t *count);
amd_comgr_status_t amd_comgr_action_data_get_data(amd_comgr_data_set_t set, amd_comgr_data_kind_t kind, size_t index,
                                                  amd_comgr_data_t *data);
amd_comgr_status_t amd_comgr_data_set_add(amd_comgr_data_set_t set, amd_comgr_data_t data);

amd_comgr_status_t amd_comgr_create_data(amd_comgr_data_kind_t kind, amd_comgr_data_t *data);
amd_comgr_status_t amd_comgr_release_data(amd_comgr_data_t data);
amd_comgr_status_t amd_comgr_get_data(amd_comgr_data_t data, size_t *size, char *bytes);
amd_comgr_status_t amd_comgr_get_data_name(amd_comgr_data_t data, size_t *size, char *name);
amd_comgr_status_t amd_comgr_set_data(amd_comgr_data_t data, size_t size, const char *bytes);
amd_comgr_status_t amd_comgr_set_data_name(amd_comgr_data_t data, const char *name);
