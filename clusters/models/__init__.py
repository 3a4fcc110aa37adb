from clusters.models.cluster import Cluster, ClusterStatus, PortalHost, SchedulerCall
from clusters.models.parameters import Parameter
from clusters.models.queues import LIMIT_FIELDS, LIMITED, Application, Limits, Queue
from clusters.models.registration import Identity, KeyStatus, Registration

__all__ = [
    "LIMITED",
    "LIMIT_FIELDS",
    "Application",
    "Cluster",
    "ClusterStatus",
    "Identity",
    "KeyStatus",
    "Limits",
    "Parameter",
    "PortalHost",
    "Queue",
    "Registration",
    "SchedulerCall",
]
