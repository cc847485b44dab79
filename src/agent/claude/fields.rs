//! The names of the fields that events have.

/// Every top-level field of any event. It tells a placeholder from a slip.
const FIELDS: &str = "action agent_id agent_transcript_path agent_type attachments background_tasks cache_ttl command_args \
    command_name command_source compact_summary content context_tokens context_window custom_instructions cwd delta \
    directory duration_ms effort elicitation_id error error_details estimated_cache_write_usd event expansion_type \
    file_path final from_model globs hook_event_name index invoked_by is_interrupt last_assistant_message load_reason \
    mcp_server mcp_server_name memory_type message message_id mode model name new_cwd notification_type old_cwd \
    parent_file_path permission_mode permission_suggestions pricing prompt prompt_cache_warm prompt_id reason \
    requested_model requested_schema session_crons session_id session_title source stop_hook_active task_description \
    task_id task_subject team_name teammate_name title to_model tool_calls tool_input tool_name tool_response \
    tool_use_id transcript_path trigger trigger_file_path turn_id url via worktree_path";

/// Whether a dotted path, such as `tool_input.command`, starts at a field that some event has.
pub fn is_field(path: &str) -> bool {
    let is_key = |key: &str| !key.is_empty() && key.chars().all(|next| next.is_alphanumeric() || "_-".contains(next));
    path.split('.').all(is_key) && FIELDS.split_ascii_whitespace().any(|field| Some(field) == path.split('.').next())
}
