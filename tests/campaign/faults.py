"""What goes wrong, at seeded random times."""

import signal
import threading
import time
from collections import Counter
from contextlib import suppress

import redis

LEASE_SECONDS = 20
SECONDS_LATE = 15
# By the number that ends a job's folder: the first call either works but says that it failed, or arrives very late.
UNRELIABLE_SBATCH = """#!/bin/bash
case $PWD:${*: -1} in
*[13]3:*/job.1) /usr/bin/sbatch "$@" >/dev/null ;;
*[13]7:*/job.1) (sleep %s; /usr/bin/sbatch "$@") >/dev/null 2>&1 & ;;
*) exec /usr/bin/sbatch "$@" ;;
esac
echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2
exit 1
"""


class Faults:
    def __init__(self, random, pace, relay, web, workers=(), beat=None, gateway=None, database=None, broker=None):
        self.random, self.relay, self.workers, self.broker, self.database = random, relay, workers, broker, database
        self.processes = [process for process in (database, broker, gateway, web, *workers, beat) if process]
        self.done, self._pace = Counter(), pace
        self._thaws = []
        self._kinds = {"web killed": web.kill, "SSH cut": relay.cut, "SSH stalled": self._stall}
        if workers:
            self._kinds |= {
                "worker killed": lambda: random.choice(workers).kill(),
                "worker frozen": self._freeze,
                "gateway killed": gateway.kill,
                "beat killed": beat.kill,
                "Redis emptied": self._empty_redis,
                "Redis stopped": broker.kill,
                "PostgreSQL restarted": self._stop_postgres,
            }

    def inflict_until(self, is_over):
        """Every kind comes once before any comes again."""
        while not is_over():
            for kind in self.random.sample(sorted(self._kinds), len(self._kinds)):
                self._pause(0.5, 5)
                self._kinds[kind]()
                self.done[kind] += 1
                self._pause(0, 2)
                self.restart_the_dead()
        for thaw in self._thaws:
            thaw.join()

    def restart_the_dead(self):
        """As systemd or Docker would."""
        for process in self.processes:
            if process.popen.poll() is not None:
                process.kill()
                process.start()

    def _pause(self, least, most):
        time.sleep(self.random.uniform(least, most) / self._pace)

    def _stall(self):
        self.relay.flowing.clear()
        self._pause(1, 12)
        if self.random.random() < 0.5:
            self.relay.cut()
        self.relay.flowing.set()

    def _freeze(self):
        worker = self.random.choice(self.workers)
        worker.signal(signal.SIGSTOP)
        self._thaws.append(threading.Timer(1.25 * LEASE_SECONDS / self._pace, worker.signal, [signal.SIGCONT]))
        self._thaws[-1].start()

    def _empty_redis(self):
        with suppress(redis.ConnectionError), redis.from_url(self.broker.url) as client:
            client.flushall()

    def _stop_postgres(self):
        self.database.popen.send_signal(signal.SIGQUIT)  # No checkpoint: it has to recover, as after a crash.
        self.database.popen.wait()
