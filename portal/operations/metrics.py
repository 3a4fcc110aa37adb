"""Prometheus metrics. They come from the database, so any web process gives the whole site's."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count
from django.utils import timezone
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from clusters.access import calls
from jobs import kinds
from jobs.models import Job, Worker
from jobs.states import State
from portal.operations import health

LATENCY_WINDOW = timedelta(hours=1)
QUANTILES = (0.5, 0.95, 1.0)


class SiteCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        jobs = GaugeMetricFamily("hpcportal_jobs", "Jobs by state.", labels=["cluster", "state"])
        up = GaugeMetricFamily("hpcportal_cluster_up", "1 unless a problem is known.", labels=["cluster"])
        poll_age = GaugeMetricFamily(
            "hpcportal_poll_age_seconds", "Since the longest-unchecked active job was checked.", labels=["cluster"]
        )
        latency = GaugeMetricFamily(
            "hpcportal_submit_latency_seconds",
            "From a job's creation to its scheduler's id, over the last hour.",
            labels=["cluster", "quantile"],
        )
        failures = CounterMetricFamily("hpcportal_ssh_failures", "Connections that failed.", labels=["cluster", "kind"])
        asked = GaugeMetricFamily("hpcportal_scheduler_calls", "Questions in the last minute.", labels=["cluster"])
        for each in health.of_clusters():
            name, own_jobs = each.cluster.name, Job.objects.filter(cluster=each.cluster).order_by()
            counts = dict(own_jobs.values_list("state").annotate(Count("pk")))
            for state in State.values:
                jobs.add_metric([name, state], counts.get(state, 0))
            up.add_metric([name], each.problem is None)
            poll_age.add_metric([name], each.poll_age_seconds)
            asked.add_metric([name], calls.in_the_last_minute(each.cluster))
            failures.add_metric([name, "connection"], each.status.failed_connections)
            failures.add_metric([name, "login"], each.status.failed_logins)
            recent = own_jobs.filter(kind__in=kinds.SENT_BY_A_WORKER, submitted_at__gt=timezone.now() - LATENCY_WINDOW)
            waits = sorted(sent - made for made, sent in recent.values_list("created_at", "submitted_at") if sent)
            for quantile in QUANTILES if waits else ():
                latency.add_metric([name, str(quantile)], waits[round(quantile * (len(waits) - 1))].total_seconds())
        gateways = GaugeMetricFamily("hpcportal_gateway_up", "1 if it answers this process.", labels=["address"])
        for address, answers in health.of_gateways().items():
            gateways.add_metric([address], answers)
        yield from (jobs, up, poll_age, asked, latency, failures, gateways)
        yield GaugeMetricFamily("hpcportal_workers", "Workers that beat has woken lately.", Worker.alive().count())
