"""What squeue's reasons mean. Those for limits are made of a scope and a resource, as in `QOSMaxCpuPerUserLimit`."""

from clusters.schedulers.reports import Wait
from clusters.schedulers.waiting import Rules, explain

RULES: Rules = (
    ("Resources$|BurstBufferResources|MpiPortsBusy|NvidiaImexChannels|MaxPoweredUpNodes", "resources"),
    ("Priority$", "priority"),
    ("DependencyNeverSatisfied", "dependency_failed"),
    ("Dependency$", "dependency"),
    ("BeginTime", "start_time"),
    ("JobArrayTaskLimit", "array_throttle"),
    ("Licenses", "licences"),
    ("Prolog|Cleaning|SchedDefer|FedJobLock|BurstBufferStageIn", "preparing"),
    ("JobHeldUser", "held"),
    ("JobHeldAdmin", "held_by_admin"),
    ("JobHoldMaxRequeue|.*requeued.(in.)?(held|special.exit)", "held_after_failure"),
    ("Reservation$", "reservation"),
    ("Reservation(Deleted|Invalid| .* was deleted)", "reservation_gone"),
    ("ReqNodeNotAvail, Reserved for maintenance", "reserved"),
    ("ReqNodeNotAvail, May be reserved", "resources"),
    ("ReqNodeNotAvail|NodeDown|Nodes required for job are DOWN", "nodes_unavailable"),
    ("Partition(Down|Inactive)", "queue_stopped"),
    ("PartitionNodeLimit|PartitionConfig|Constraints", "no_nodes_now"),  # Also when nodes are only down.
    ("BadConstraints", "impossible"),
    ("InvalidAccount|AccountNotAllowed", "bad_account"),
    ("InvalidQOS|QOSNotAllowed", "bad_qos"),
    ("DeadLine", "deadline"),
    # Limits on one job.
    ("PartitionTimeLimit|(QOS|Assoc)MaxWallDurationPerJob", "over_time"),
    ("(QOS|Assoc)MaxCpuPer(Job|Node)", "over_cpus"),
    ("(QOS|Assoc)MaxGRESPer(Job|Node)", "over_gpus"),
    ("(QOS|Assoc)MaxMem(ory)?Per(Job|Node)|MaxMemPerLimit", "over_memory"),
    ("(QOS|Assoc)MaxNodePerJob", "over_nodes"),
    (r"(QOS|Assoc)Max\w+Per(Job|Node)", "over_limit"),
    ("QOSMin", "under_minimum"),
    # Limits on several jobs together.
    (r"(QOS|Assoc)Grp(\w+(?<!Run)Minutes|Wall)|QOSUsageThreshold", "allowance"),
    (r"(QOS|Assoc)Grp|Max\w+PerAccount", "shared_limit"),
    ("QOSMax(Jobs|SubmitJob)PerUser|AssocMax(Jobs|SubmitJob)Limit", "user_jobs"),
    ("QOSMaxCpuPerUser", "user_cpus"),
    ("QOSMaxGRESPerUser", "user_gpus"),
    ("QOSMaxMemoryPerUser", "user_memory"),
    ("QOSMaxNodePerUser", "user_nodes"),
    (r"(QOS)?Max\w+PerUser", "user_limit"),
    ("(QOS|Association)(Job|Resource|Time)Limit|AccountingPolicy", "limit"),
)


def why_waiting(reason: str) -> Wait | None:
    return explain(reason, RULES)
