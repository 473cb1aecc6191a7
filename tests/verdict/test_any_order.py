"""The same uploads end in the same builds, bases and verdicts, however they arrive."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from coverage_hub.work import lanes
from tests.support.client import sha
from tests.support.clones import lcov
from tests.support.hubs import LiveHub, migrated_database
from tests.support.project import hit
from tests.support.servers import eventually
from tests.verdict.weeks import outcome, week

EXAMPLES = int(os.environ.get("TEST_EXAMPLES", 4))


class Arrivals(RuleBasedStateMachine):
    """One week's calls, shuffled and repeated, while the worker lags. It must end as the week did in order."""

    slugs = (f"github/acme/week-{number}" for number in count())

    def __init__(self, hub):
        super().__init__()
        self.hub, self.calls = hub, []

    @initialize(seed=st.integers(0, 10_000), shuffle=st.integers(0, 10_000))
    def plan(self, seed, shuffle):
        self.calls, self.repo = week(seed), self.hub.add_repo(next(self.slugs))
        self.unsent = Random(shuffle).sample(self.calls, len(self.calls))

    @rule(worker_keeps_up=st.booleans())
    def send_the_next(self, worker_keeps_up):
        if self.unsent:
            self.unsent.pop()(self.repo)
        if worker_keeps_up:
            self.hub.settle()

    @rule(index=st.integers(0, 100))
    def send_any_perhaps_again(self, index):
        self.calls[index % len(self.calls)](self.repo)

    @rule()
    def work_a_little(self):
        lanes.step("builds")

    def teardown(self):
        if self.calls:
            in_order = self.hub.add_repo(next(self.slugs))
            for repo, calls in (self.repo, self.unsent), (in_order, self.calls):
                for call in calls:
                    call(repo)
                    self.hub.settle()
            assert outcome(self.repo) == outcome(in_order)


@pytest.mark.first_pass_only
def test_in_any_order_with_duplicates_and_a_worker_that_lags(hub):
    hub.working = False
    quick = settings(max_examples=EXAMPLES, stateful_step_count=25, deadline=None, database=None, derandomize=True)
    no_shrinking = settings(quick, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Arrivals(hub), settings=no_shrinking)


@pytest.mark.second_pass_only
def test_with_two_real_workers_on_postgresql(hub, postgres, redis, tmp_path):
    calls = week(seed=4, commits=12)
    expected = hub.add_repo()
    for call in calls:
        call(expected)

    with LiveHub(tmp_path, {"DATABASE_URL": migrated_database(postgres), "REDIS_URL": redis.url}) as live:
        live.serve()
        live.start_worker()
        live.start_worker()
        repo, sharded = live.add_repo(), live.add_repo("github/acme/sharded")

        def send_shard(shard):
            report = lcov({"a.py": hit(40, (shard, shard))})
            sharded.post("uploads", report, commit=sha(1), branch="main", run=1, flag="unit", parallel=True)

        with ThreadPoolExecutor(6) as clients:
            list(clients.map(lambda call: call(repo), Random(0).sample(calls * 2, len(calls) * 2)))
            list(clients.map(send_shard, [*range(1, 41)] * 2))

        build = sharded.judged(*sharded.finish(1))
        assert (len(build["jobs"]), build["totals"]["covered_lines"], build["totals"]["hits"]) == (40, 40, 40)
        wanted = outcome(expected)
        eventually(lambda: outcome(repo) == wanted)
