"""Kinds of run whose facts no single variable holds."""

from __future__ import annotations

from collections.abc import Mapping

Variables = Mapping[str, str]


def corrections(service: str, variables: Variables) -> dict[str, str]:
    """The facts that replace those from the table in `ci`."""
    correct = {"gitlab-ci": _gitlab, "github-actions": _workflow_run}.get(service)
    return correct(variables) if correct else {}


def _gitlab(variables: Variables) -> dict[str, str]:
    facts = {}
    if variables.get("CI_PIPELINE_SOURCE") == "parent_pipeline" and "CI_UPSTREAM_PIPELINE_ID" in variables:
        facts["run"] = variables["CI_UPSTREAM_PIPELINE_ID"]
    if number := _open_merge_request(variables):
        facts["pull_request"] = number
    return facts


def _open_merge_request(variables: Variables) -> str | None:
    """The merge request of a branch pipeline. A long-lived branch stays a branch, as others need its builds."""
    branch = variables.get("CI_COMMIT_BRANCH")
    lasting = branch == variables.get("CI_DEFAULT_BRANCH") or variables.get("CI_COMMIT_REF_PROTECTED") == "true"
    if not branch or lasting or "CI_MERGE_REQUEST_IID" in variables:
        return None
    listed = (each.rpartition("!") for each in variables.get("CI_OPEN_MERGE_REQUESTS", "").split(","))
    own = [number for project, _, number in listed if project == variables.get("CI_PROJECT_PATH") and number.isdigit()]
    return own[0] if len(own) == 1 else None


def _workflow_run(variables: Variables) -> dict[str, str]:
    """GitHub runs these on the default branch, whatever the run that set them off had tested."""
    run = {name.removeprefix("event.workflow_run."): variables[name] for name in variables if ".workflow_run." in name}
    source, branch = run.get("head_repository.full_name"), run.get("head_branch")
    if source and branch and source != run.get("repository.full_name", variables.get("GITHUB_REPOSITORY")):
        return {"branch": f"{source.partition('/')[0]}:{branch}"}  # No branch of ours can have a colon in its name.
    if run.get("event") == "pull_request" and "pull_requests.0.number" in run and "pull_requests.1.number" not in run:
        named = {"pull_request": "pull_requests.0.number", "target": "pull_requests.0.base.ref", "head": "head_sha"}
        return {fact: run[name] for fact, name in named.items() if name in run}
    return {}
