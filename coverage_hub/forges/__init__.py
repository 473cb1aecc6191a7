"""GitHub, GitLab and Gitea: fetching facts from them, and posting results to them."""
