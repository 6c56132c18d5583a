"""Lists the jobs that the page may ask for, by method and address. The stage imports this, and none of the jobs."""

from sideman.realtime.workshop import chart_routes
from sideman.realtime.workshop.jobs import Job

ROUTES = {
    "GET example.json": Job("example.messages"),
    **chart_routes.ROUTES,
}
