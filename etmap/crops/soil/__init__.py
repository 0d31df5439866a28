"""The water in the soil: its daily balance, and the schedules and needs that follow from it."""
