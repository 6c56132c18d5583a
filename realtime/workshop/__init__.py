"""Does the jobs that the page and the commands share: those of the songbook, the takes and the chart."""
