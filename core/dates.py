"""Which dates Till takes from outside."""

# Till adds days to a date and moves a time between zones, which fails near the calendar's ends.
YEARS = range(2000, 3000)
