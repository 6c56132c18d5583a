"""Lists the jobs that the page may ask for, by method and address. The stage imports this, and none of the jobs.

Those that concern the band's song go by way of `stage.charts` instead.
"""

from sideman.realtime.workshop.jobs import Job

ROUTES = {
    "GET example.json": Job("example.messages"),
    "GET api/songs": Job("songs.search"),
    "GET api/songs/removed": Job("songs.removed"),
    "GET api/songs/download": Job("songs.download", is_slow=True),
    "POST api/songs/add-files": Job("songs.add_files", is_slow=True, takes_upload=True),
    "POST api/songs/add-link": Job("songs.add_link", is_slow=True, takes_upload=True),
    "POST api/songs/rename": Job("songs.rename"),
    "POST api/songs/remove": Job("songs.remove"),
    "POST api/songs/bring-back": Job("songs.bring_back"),
    "POST api/songs/remember": Job("songs.remember"),
    "GET api/sets": Job("sets.listing"),
    "GET api/sets/songs": Job("sets.read"),
    "POST api/sets/save": Job("sets.save"),
    "POST api/sets/rename": Job("sets.rename"),
    "GET api/takes": Job("takes.listing"),
    "GET api/takes/deleted": Job("takes.deleted"),
    "GET api/takes/messages": Job("takes.messages"),
    "GET api/takes/download": Job("takes.download", is_slow=True),
    "POST api/takes/keep": Job("takes.keep", is_slow=True),
    "POST api/takes/delete": Job("takes.delete"),
    "POST api/takes/bring-back": Job("takes.bring_back"),
    "POST api/typed/check": Job("chart_typing.check"),
    "POST api/songs/typed": Job("chart_typing.add"),
}
