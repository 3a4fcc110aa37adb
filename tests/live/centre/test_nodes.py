"""The compute nodes, which only the login node can reach."""

import json
import subprocess
from ipaddress import ip_address, ip_network

from tests.support import centre, lab
from tests.support.processes import Portal
from tests.support.terminal import Page, signed_in_browser, start_job
from tests.support.waiting import until


def test_no_route_leads_from_the_portals_host_to_a_node_or_out_of_the_centre():
    """Read from the routing tables, since a packet sent to such an address would leave the machine."""
    own = json.loads(subprocess.check_output(["ip", "-4", "-json", "route", "show", "table", "all"]))
    networks = [ip_network(route["dst"]) for route in own if route["dst"] != "default"]
    addresses = set()
    for node in ("login", *centre.COMPUTE_NODES):
        (route,) = json.loads(centre.run(node, "ip", "-json", "route"))
        assert "gateway" not in route and not any(ip_address(route["prefsrc"]) in each for each in networks)
        addresses.add(route["prefsrc"])
    assert len(addresses) == 4


def test_an_interactive_jobs_terminal_is_on_a_compute_node_which_only_its_owner_can_enter(tmp_path):
    with Portal(tmp_path) as portal:
        portal.import_site(lab.site(**centre.settings()))
        portal.serve()
        api, browser = portal.api(lab.ALICE), signed_in_browser(portal)
        job_id = start_job(browser, nodes=2, cpus=2)
        page = Page.of_job(browser, job_id)
        node, number = page.asks("echo $HOSTNAME $SLURM_JOB_ID").split()
        assert node in centre.COMPUTE_NODES
        assert page.asks("srun hostname | sort -u | wc -l") == "2"

        enter = f"ssh -o BatchMode=yes {node} hostname"
        overlap = f"srun --overlap --jobid={number} -N1 -n1 -w {node} hostname"
        assert centre.run_as(lab.ALICE, f"{enter}; {overlap}").split() == [node, node]
        assert "Access denied" in centre.run_as(lab.BOB, f"{enter} 2>&1 || true")

        page.types("exit\r")
        assert page.ends() == "The shell has ended."
        until(lambda: api.post("jobs/reload/") and api.get(f"jobs/{job_id}/").json()["state"] == "completed")
    assert "Traceback" not in portal.logs(), portal.logs()
