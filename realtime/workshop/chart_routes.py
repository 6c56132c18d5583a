"""Lists the jobs that the page's chart may ask for."""

from sideman.realtime.workshop.jobs import Job

ROUTES: dict[str, Job] = {}
