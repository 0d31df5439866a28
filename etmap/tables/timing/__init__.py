"""When each row is: dates as they are written, the columns of the calendar, and hours as days."""
