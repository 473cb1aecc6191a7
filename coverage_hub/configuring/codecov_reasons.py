"""What to say of each setting of Codecov's that the hub has no equal for, by its key."""

UNKNOWN = "The hub has no such setting, or Codecov has none in this place."

_KEYS_BY_REASON = {
    "A secret, which is not copied. Give the client the hub's token in CODECOV_TOKEN, and delete this one.": "token",
    "The client takes the hub's address, and the hub's token names the repository.": "url slug",
    "The hub posts as the account with which its forge is connected.": "bot",
    "The default branch is one of the repository's settings on the hub.": "branch",
    "A pull request is always judged by its base's configuration.": "strict_yaml_branch",
    "The hub does not look at CI's statuses. Its uploader can say that tests failed: see --tests-failed.": (
        "ci require_ci_to_pass wait_for_ci if_ci_failed"
    ),
    "A build ends when it has its base's jobs, apart from carried ones. Or end it with `send-notifications`.": (
        "after_n_builds manual_trigger countdown delay"
    ),
    "The hub takes reports of any age.": "max_report_age",
    "The hub matches a report's paths against the commit's files. An upload's receipt names any that fit none.": (
        "fixes disable_default_path_fixes"
    ),
    "The hub's rounding and colours are fixed.": "precision round range",
    "For messages to a chat or a webhook, add a hook on the hub. Addresses are not copied.": "notify slack_app",
    "The hub's readers have no options. A line that ran is covered, even with a branch not taken.": "parsers",
    "The hub's comment has one form, and is edited in place.": (
        "layout behavior require_base require_head show_carryforward_flags show_critical_paths "
        "hide_comment_details hide_project_coverage"
    ),
    "The hub judges every push and pull request, on every branch.": "only_pulls branches",
    "The hub chooses the base itself, and says so when it has none or doubts it.": (
        "base if_not_found allow_coverage_offsets allow_pseudo_compare"
    ),
    "`max_drop` and `minimum` make no allowance for deleted code. The other rules never fail it.": (
        "removed_code_behavior"
    ),
    "The hub has one way to treat a flag that did not run: it carries it if `carryforward` names it.": (
        "default_rules flag_coverage_not_uploaded_behavior carryforward_behavior carryforward_mode if_no_uploads "
        "no_upload_behavior assume assume_all_flags required"
    ),
    "The hub filters no flag or comment by path. A flag counts every file that its reports name.": "paths ignore",
    "Codecov expects this in another form or place, so it is left out.": (
        "codecov coverage status project patch changes target threshold informational comment flags"
    ),
    "Every flag counts in the total.": "joined",
    "The hub names a status after its flag, or its component's id.": "name name_prefix",
    "The hub has no such option for what it posts.": "github_checks notify_error",
    "The hub does not have this feature.": (
        "bundle_analysis require_bundle_changes bundle_change_threshold ai_pr_review profiling"
    ),
    "The hub reads any test results that it is sent, and has no options for them.": "test_analytics",
    "Codecov's CLI reads this itself. Keep it in the old file if you still upload with that.": "cli",
}

REASONS = {key: reason for reason, keys in _KEYS_BY_REASON.items() for key in keys.split()}
