"""One complete answer for a table that cannot be read, with a reading that has been tried.

Values only propose. Nothing here changes how a table is read until the user gives the options.

- `samples`: a station's first rows, with the climate that their place should have.
- `keys` and `shapes`: what the values say of times, stations and position, and of the weather.
- `units`: the unit that is proposed for a column.
- `columns`: what each column of one table is taken for.
- `labels`: a wide table with unknown labels, as a long one.
- `preview`: the same for all the input, and the options that say so.
- `trial`: the reading that those options give, and the questions that remain.
- `answer`: the error that shows all this.
"""
