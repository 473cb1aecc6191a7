"""`.coveralls.yml`. It holds only a client's settings, so the gate comes from Coveralls' defaults."""

from coverage_hub.configuring.draft import Draft
from coverage_hub.configuring.settings import Setting

_TOKEN = "A secret, which is not copied. Give the client the hub's token in COVERALLS_REPO_TOKEN, and delete this one."
_ADDRESS = "The client still reads it. Set it to the hub's address."
_OF_A_CLIENT = (
    "The hub has no equivalent. Keep it in the old file for as long as you upload with a client that reads it."
)
_REPORT = "Coveralls' client still reads it. `coverage-hub upload` takes reports as arguments, or finds them."
_CI = "Coveralls' client still reads it. `coverage-hub upload` detects the CI service."

REASONS = {
    **dict.fromkeys(("repo_token", "repo_secret_token"), _TOKEN),
    **dict.fromkeys(("endpoint", "entry_point", "coveralls_host"), _ADDRESS),
    **dict.fromkeys(("coverage_clover", "json_path"), _REPORT),
    **dict.fromkeys(("service_name", "service_job_id", "service_number"), _CI),
    **dict.fromkeys(("src_dir", "base_dir"), "The hub matches a report's paths against the commit's files."),
    "parallel": "Coveralls' client still reads it. `coverage-hub upload` takes --parallel.",
    "flag_name": "Coveralls' client still reads it. `coverage-hub upload` takes --flag.",
}


def convert(root: Setting) -> str:
    root.entries()
    draft = Draft()
    draft.comment(
        "Converted from Coveralls' configuration. Coveralls keeps its thresholds on its own settings page and not in "
        "that file, so the values below are its defaults. Compare them with that page."
    )
    draft.gap()
    draft.set("count_branches", True, "Coveralls counts branches with the lines.")
    draft.set("comment", "always", 'The hub\'s default, "changes", comments only when there is something to act on.')
    draft.table("gate")
    draft.set(
        "max_drop",
        0,
        "With no threshold, Coveralls fails any fall of the total. Put its decrease threshold here, and its minimum "
        "threshold in `minimum`.",
    )
    draft.set("patch", 0, "Coveralls has none of the next three rules. Delete a line to get the hub's default.")
    draft.set("lost_lines", "off")
    draft.set("unreported_files", "ignore")
    draft.notes(root.notes(REASONS, _OF_A_CLIENT))
    return draft.text()
