"""Offers the page FluidSynth's sampled instruments."""

from sideman.realtime.workshop.jobs import Job

ROUTES = {
    "GET api/samples/font": Job("samples.font"),
    "GET api/samples/instrument": Job("samples.instrument", is_slow=True),
}
