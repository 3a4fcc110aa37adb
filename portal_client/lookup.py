"""Jobs by either of their ids, and pipelines by their ids or names."""

import re

from portal_client.api import Api, Json
from portal_client.errors import Failure, Refused

PORTAL_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def shown_id(job: Json) -> str:
    return str(job["scheduler_id"] or job["id"])


def find_job(api: Api, text: str, cluster: str | None) -> Json | None:
    """The newest, where a scheduler has used an id twice."""
    if not (text.strip() and text.isprintable() and len(text) <= 200):
        return None
    listed = api.each("jobs/", starts=text, cluster=None if PORTAL_ID.fullmatch(text) else cluster)
    jobs = [job for job in listed if job["id"] == text.lower() or job["scheduler_id"] == text]
    if len(clusters := sorted({job["cluster"] for job in jobs})) > 1:
        raise Failure(f"You have a job {text} on each of {', '.join(clusters)}. Choose with --cluster.")
    return jobs[0] if jobs else None


def job_by_id(api: Api, text: str, cluster: str | None) -> Json:
    if job := find_job(api, text, cluster):
        return job
    raise Failure(f"You have no job {text}. `hpcportal jobs` lists yours.")


def find_pipeline(api: Api, text: str) -> Json | None:
    """The newest, where several have that name."""
    if not PORTAL_ID.fullmatch(text):
        return next((each for each in api.each("pipelines/", 100) if each["name"] == text), None)
    try:
        return dict(api.get(f"pipelines/{text.lower()}/"))
    except Refused as error:
        if error.status != 404:
            raise
    return None


def pipeline_by_id(api: Api, text: str) -> Json:
    if pipeline := find_pipeline(api, text):
        return pipeline
    raise Failure(f"You have no pipeline {text}. `hpcportal pipelines` lists yours.")


def job_or_pipeline(api: Api, text: str, cluster: str | None) -> Json:
    if found := find_job(api, text, cluster) or find_pipeline(api, text):
        return found
    raise Failure(f"You have no job {text}, and no such pipeline. `hpcportal jobs` lists yours.")


def is_pipeline(found: Json) -> bool:
    return "steps" in found
