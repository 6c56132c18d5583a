"""Lists the jobs that the page's chart may ask for. Those that concern the band's song go by way of `stage.charts`."""

from sideman.realtime.workshop.jobs import Job

ROUTES = {"POST api/typed/check": Job("chart_typing.check"), "POST api/songs/typed": Job("chart_typing.add")}
