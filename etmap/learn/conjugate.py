"""Two conjugate-gradient minimisers with one interface."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from etmap.learn.predictors.frame import Array

Objective = Callable[[Array], tuple[float, Array]]
"""The value and the gradient at a point."""

_FLAT = 1e-7  # the size of a gradient at which to stop


def traditional(objective: Objective, start: Array, iterations: int) -> Array:
    """Polak and Ribière's method, with a line search along each direction."""
    options = {"maxiter": iterations, "gtol": _FLAT}
    return np.asarray(minimize(objective, start, jac=True, method="CG", options=options).x)


def scaled(objective: Objective, start: Array, iterations: int) -> Array:
    """Møller's method, which takes each step's length from a damped estimate of the curvature."""
    point, damping = start, 1e-6
    value, gradient = objective(point)
    direction = -gradient
    for iteration in range(1, iterations + 1):
        if np.linalg.norm(gradient) < _FLAT:
            break
        if direction @ gradient >= 0:
            direction = -gradient
        slope, length = float(direction @ gradient), float(direction @ direction)
        nudge = 1e-4 / np.sqrt(length)
        nearby = objective(point + nudge * direction)[1]
        curvature = float(direction @ (nearby - gradient) / nudge)
        step = -slope / (abs(curvature) + damping * length)

        new_value, new_gradient = objective(point + step * direction)
        agreement = 2 * (new_value - value) / (step * slope)  # 1 where the surface is a parabola
        if agreement < 0.25:
            damping = min(max(4 * damping, abs(curvature) / length), 1e12)
        elif agreement > 0.75:
            damping = max(damping / 4, 1e-12)
        if agreement > 0:
            restart = iteration % len(point) == 0
            memory = 0.0 if restart else new_gradient @ (gradient - new_gradient) / slope
            point, value, gradient = point + step * direction, new_value, new_gradient
            direction = memory * direction - gradient
    return point


SOLVERS = {"scaled": scaled, "traditional": traditional}
