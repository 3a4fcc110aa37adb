from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.lookups import signed_in
from clusters import access
from clusters.access import calls, ways
from clusters.auth.forms import SetupLinesForm
from clusters.info import overview
from clusters.lookups import own_registration
from clusters.models import Cluster, Registration
from clusters.problems import ClusterProblem

MAX_NODES_SHOWN = 200
MAX_QUEUE_BYTES = 2**20


def cluster_list(request: HttpRequest) -> HttpResponse:
    registrations = {each.cluster_id: each for each in Registration.objects.active().filter(user=signed_in(request))}
    cards = []
    for cluster in Cluster.objects.prefetch_related("queues"):
        card: dict[str, object] = {"cluster": cluster, "queues": [{"queue": queue} for queue in cluster.queues.all()]}
        if registration := registrations.get(cluster.pk):
            card |= {
                "registration": registration,
                "way": ways.of(registration),
                "can_connect": access.can_connect(registration),
                "setup_form": SetupLinesForm(instance=registration, auto_id=f"{cluster.name}_%s"),
            }
        cards.append(card)
    return render(request, "clusters/list.html", {"cards": cards})


def load(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    status = overview.current_status(registration)
    counts = {queue["name"]: queue for queue in status.overview.get("queues", ())}
    nodes = status.overview.get("nodes", [])
    context = {
        "cluster": registration.cluster,
        "status": status,
        "problem": ClusterProblem.noted_on(status, registration.cluster),
        "queues": [
            {"queue": queue, "counts": counts.get(queue.name), "is_barred": not queue.admits(registration.groups)}
            for queue in registration.cluster.queues.all()
        ],
        "nodes": nodes[:MAX_NODES_SHOWN],
        "more_nodes": len(nodes[MAX_NODES_SHOWN:]),
        "total": {
            key: sum(node[key] for node in nodes if node["is_up"]) for key in ("cpus", "cpus_used", "gpus", "gpus_used")
        },
    }
    return render(request, "clusters/_load.html", context)


def whole_queue(request: HttpRequest, cluster: str) -> HttpResponse:
    registration = own_registration(request, cluster)
    command = registration.cluster.adapter.whole_queue_command()
    with access.connect(registration) as connection:
        [reply] = calls.ask(connection, registration, [f"{{ {command}\n}} | head -c {MAX_QUEUE_BYTES}"])
    context = {"command": command, "text": reply.text + reply.error, "is_cut": len(reply.stdout) >= MAX_QUEUE_BYTES}
    return render(request, "clusters/_whole_queue.html", context)
