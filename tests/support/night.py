from funding import rounds
from sandbox.demo import history
from settlement import night
from settlement.batches import planner
from tests.support.roles import as_role


class Night:
    def __init__(self, clock):
        self.clock = clock

    @as_role("till_night")
    def tick(self):
        planner.plan(now=self.clock.now())
        self._until_idle(*night.STEPS)

    def _until_idle(self, *steps):
        while sum(step(now=self.clock.now()) for step in steps):
            pass

    def funds(self):
        """Disputes, deposits and payouts, with time for the banks to answer."""
        for _ in range(2):
            with as_role("till_staff"):
                self._until_idle(*history.DISPUTE_STEPS)
            with as_role("till_night"):
                rounds.work_out(now=self.clock.now())
                self._until_idle(*history.PAYOUT_STEPS)
                rounds.reconcile(now=self.clock.now())
            self.clock.advance(seconds=10)

    def work(self, ticks=4):
        """Enough ticks for whatever is due to be filed, sent and answered."""
        for _ in range(ticks):
            self.tick()
            self.clock.advance(seconds=10)

    def passes(self):
        self.clock.advance(days=1)
        self.work()
